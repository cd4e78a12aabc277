#pragma once

#include <string>

#include "core/base/atomic_file.h"
#include "core/base/job_control.h"

namespace mscred {

/// Writes the text that appendRow(text, row) produces for each row in [0, rowCount), in row order.
/// `appendRow` is called concurrently from several threads.
void writeRows(AtomicFile& file, int64_t rowCount, const JobControl& job,
               const std::function<void(std::string& text, int64_t row)>& appendRow);

}  // namespace mscred
