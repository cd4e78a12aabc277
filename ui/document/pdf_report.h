#pragma once

#include "core/report/report_data.h"

namespace mscred::ui {

/// Writes the HTML report's content as A4 pages, atomically. It can be called from any thread.
void writePdfReport(const ReportData& reportData, const std::filesystem::path& path,
                    const JobControl& job);

}  // namespace mscred::ui
