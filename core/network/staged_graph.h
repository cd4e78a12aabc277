#pragma once

#include <array>

#include "core/compute/backend.h"

namespace mscred {

/// A recorded graph with its own staging buffers. Two instances alternate (double buffering), so
/// that the host writes or reads the buffers of one while the backend executes the other.
struct StagedGraph {
    Buffer input;
    Buffer output;
    std::unique_ptr<CommandGraph> graph;
};

using DoubleBufferedGraphs = std::array<StagedGraph, 2>;

}  // namespace mscred
