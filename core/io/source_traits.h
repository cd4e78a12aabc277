#pragma once

namespace mscred {

/// Properties of the data files that affect how models of formats 1 and 2 apply to them.
struct SourceTraits {
    bool hasUnnamedMatrix = false;  ///< The sensors are the numbered columns of an HDF5 matrix.
    bool hasPercentCells = false;   ///< Workbook cells were multiplied by 100 for their format.
};

}  // namespace mscred
