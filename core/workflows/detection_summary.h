#pragma once

#include "core/report/report_data.h"
#include "core/workflows/pca_comparison.h"

// Plain-text summaries of several lines, without a final newline. If the data has labels, each ends
// with the metrics against them.

namespace mscred {

/// Lists the first 20 events, each with its three largest contributors.
std::string describeDetection(const ReportData& reportData);

std::string describePcaComparison(const PcaComparison& comparison);

}  // namespace mscred
