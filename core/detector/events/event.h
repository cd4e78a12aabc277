#pragma once

#include <cmath>
#include <string_view>
#include <vector>

#include "core/timeseries/row_range.h"

namespace mscred {

/// The classes of ScoringConfig::SeverityRule.
enum class Severity { Low, Medium, High };

/// Deviation where a sensor left its normal band, whether or not the signature score rose too.
enum class EventKind { Signature, Deviation };

/// Returns "low", "medium" or "high".
std::string_view getSeverityName(Severity severity);
/// Returns "signature" or "deviation".
std::string_view getEventKindName(EventKind kind);

struct Contributor {
    int sensor = 0;  ///< Into Model::sensorNames.
    /// The sensor's fraction of the score's increase over its baseline before the event.
    float relativeContribution = 0;
};

struct Event {
    RowRange rows;
    int64_t peakRow = 0;
    float peakScore = 0;
    Severity severity = Severity::Low;
    /// Every sensor: first those that left their normal band, in the order in which they did, and
    /// then the others, largest contribution first.
    std::vector<Contributor> contributors;

    EventKind kind = EventKind::Signature;
    /// The sum over its time steps of sqrt(score / threshold), which grows with size and duration.
    double magnitude = 0;
    bool isOngoing = false;  ///< It includes the last scored row.
    /// Of the first contributor, in the data's unit: the median value, the median of observed minus
    /// expected, and their difference. NaN where the model has no expected values.
    double observed = NAN;
    double deviation = NAN;
    double expected = NAN;
};

}  // namespace mscred
