#pragma once

#include <optional>

#include "core/detector/detection.h"
#include "core/evaluation/metrics.h"
#include "core/io/series.h"

// Both functions evaluate the rows of `series` outside Detection::trainedRows against its labels.

namespace mscred {

/// Returns std::nullopt if `series` has no labels, or if every row was trained on.
std::optional<DetectionMetrics> computeLabelMetrics(const Series& series,
                                                    const Detection& detection,
                                                    std::span<const RowRange> alarmRanges);

/// `scores` has one element for each row. Returns NaN if `series` has no labels.
double computeLabelAveragePrecision(const Series& series, const Detection& detection,
                                    std::span<const float> scores);

}  // namespace mscred
