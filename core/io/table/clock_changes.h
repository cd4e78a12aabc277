#pragma once

#include <span>

#include "core/io/table/merge.h"

/// Daylight-saving time (DST) transitions in times without a time zone. They are detected from the
/// timestamps alone, so the result does not depend on the system's time zone.
namespace mscred {

/// Adds one hour to all times after each backward transition, so that the time axis keeps
/// increasing. The rows must be in file order.
void resolveRepeatedDstHours(Series& series);

/// Subtracts one hour from all times after each forward transition, which removes the gap. The
/// times must be increasing.
void removeSkippedDstHours(Series& series);

/// Returns the start, in clock time, of each repeated hour that lies between two of `parts` and
/// within none. The parts must have the same sensors in the same order.
std::vector<Time> findRepeatedHoursBetween(std::span<const SeriesPart> parts);

/// Shifts parts that contain different repeated hours to one time axis, and returns the changes of
/// that axis. `transitionTimes` is the result of findRepeatedHoursBetween(), or empty.
std::vector<ClockChange> unifyClockChanges(std::span<SeriesPart> parts,
                                           std::vector<Time> transitionTimes);

}  // namespace mscred
