#pragma once

#include "core/io/series.h"
#include "core/report/text_formatting.h"
#include "core/timeseries/quality.h"

// Descriptions of an imported series and of its quality, for the front ends and the reports.

namespace mscred {

/// Returns, for example, "10,080 rows of 18 sensors, one every 1 min".
std::string describeDataSize(const Series& series, const DataQuality& quality);

/// Returns, for example, "2 gaps, 1 duplicate", or an empty string if `series` has no times.
std::string describeTimeDefects(const Series& series, const DataQuality& quality);

/// Returns, for example, "A gap of 2 h ends at 2024-03-05 14:20.".
std::string describeGap(const Series& series, const DataQuality& quality, const Gap& gap);

/// Lists the size, period, sampling interval, gaps, duplicates and labels. Each of the five longest
/// gaps has an item with an empty label.
std::vector<LabelledValue> listDataProperties(const Series& series, const DataQuality& quality);

/// Returns the applicable flags of "constant", "stuck" and "12% missing", or an empty string.
std::string formatQualityFlags(const SensorQuality& quality);

/// Returns the message of each notice.
std::vector<std::string> listMessages(std::span<const Diagnostic> notices);

/// Returns the messages of the import, of training and of detection, in that order and each once.
/// `detection` is null if the series has not been scored.
std::vector<std::string> mergeNotices(const Series& series,
                                      std::span<const Diagnostic> trainingNotices,
                                      const Detection* detection);

}  // namespace mscred
