#pragma once

#include <QString>

namespace mscred::ui {

/// The first argument with which the test program runs annotateUntilKilled() instead of the suites.
inline constexpr char kAnnotateUntilKilledOption[] = "--annotate-until-killed";

/// Trains on `dataPath` and annotates the first event. Once that is autosaved, it prints the
/// model's identity and runs the event loop until the process is killed.
int annotateUntilKilled(const QString& dataPath);

}  // namespace mscred::ui
