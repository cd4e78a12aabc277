#pragma once

#include "core/report/data_summary.h"

// The per-sensor tables and the JSON documents that describe a data file or a model file.

namespace mscred {

/// Rows of equal length; the first is the header.
using TextTable = std::vector<std::vector<std::string>>;

/// Lists each sensor's unit, minimum, mean, maximum and quality flags.
TextTable makeSensorQualityTable(const Series& series, const DataQuality& quality);
/// Lists each sensor's normal range and unit.
TextTable makeNormalRangeTable(const Model& model);

std::string formatDataJson(const Series& series, const DataQuality& quality);
std::string formatModelJson(const Model& model);

}  // namespace mscred
