#pragma once

#include <string>
#include <vector>

#include "core/base/job_control.h"
#include "core/io/series.h"

namespace mscred {

/// The series of one tag, dataset or file, with its rows in time order.
struct SeriesPart {
    std::string name;
    Series series;
    /// joinParts() gives this name to a single sensor that is only called "value".
    std::string defaultSensorName = {};
};

/// Computes the outer join on time of parts with different sensors: the result has one row for each
/// time that occurs in any part.
Series mergeSensors(std::vector<SeriesPart> parts, const ImportOptions& options,
                    const JobControl& job);

/// Concatenates parts with the same sensors in time order, or calls mergeSensors() if the parts
/// have no sensor in common.
Series joinParts(std::vector<SeriesPart> parts, const ImportOptions& options,
                 const JobControl& job);

}  // namespace mscred
