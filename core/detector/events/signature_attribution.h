#pragma once

#include "core/detector/detection.h"

namespace mscred {

/// Returns, for each sensor, the sum over the steps of `rows` of its contribution to the signature
/// score minus its baseline contribution before them. By the contribution itself, a sensor that
/// shifted permanently long ago would lead every later event.
std::vector<double> computeContributionIncreases(const Detection& detection, const RowRange& rows,
                                                 float threshold);

}  // namespace mscred
