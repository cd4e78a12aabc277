#pragma once

#include <cmath>
#include <span>

#include "core/timeseries/row_range.h"
#include "core/timeseries/time.h"

namespace mscred {

/// Alarms compared with labels. A ratio whose denominator is zero, such as the recall on data
/// without a fault, is NaN.
struct DetectionMetrics {
    /// From the counts of true positives (TP), false positives (FP) and false negatives (FN).
    struct PrecisionRecall {
        double precision = 0;  ///< TP / (TP + FP).
        double recall = 0;     ///< TP / (TP + FN).
        double f1 = 0;         ///< 2 TP / (2 TP + FP + FN).
    };

    int64_t rowCount = 0;  ///< The number of evaluated rows.
    PrecisionRecall byRow;
    double falseAlarmRate = 0;  ///< The fraction of normal rows that are in alarm.

    /// A fault is a maximal run of anomalous rows. It is a true positive if an alarm overlaps it,
    /// and an alarm that overlaps no fault is a false positive.
    PrecisionRecall byEvent;
    int64_t faultCount = 0;
    int64_t detectedFaultCount = 0;
    int64_t falseEventCount = 0;
    double meanDelayRows = 0;  ///< From a detected fault's first row to its first row in alarm.
    double meanDelaySeconds = NAN;  ///< The same delay in seconds; NaN if `times` is empty.
};

/// Evaluates every row outside `trainedRows`, in linear time and without point adjustment.
/// `labels` holds 1 for an anomalous row and 0 for a normal one.
DetectionMetrics computeDetectionMetrics(std::span<const uint8_t> labels,
                                         std::span<const RowRange> alarms,
                                         std::span<const RowRange> trainedRows,
                                         std::span<const Time> times = {});

/// Returns AP = sum over k of (R_k - R_{k-1}) P_k on the rows outside `trainedRows`, where P_k and
/// R_k are the precision and recall with the k-th largest distinct score as the threshold. NaN
/// scores rank last.
double computeAveragePrecision(std::span<const uint8_t> labels, std::span<const float> scores,
                               std::span<const RowRange> trainedRows);

}  // namespace mscred
