#pragma once

#include <filesystem>
#include <string>

#include <map>
#include "core/io/import.h"
#include "tests/support/assertions.h"
#include "tests/support/suites.h"

namespace mscred::testing {

// The sample table contains a fan's speed and load at one-minute intervals across midnight.
inline constexpr int kSampleRowCount = 12;
Time getSampleTime(int row);
double getSampleSpeed(int row);
double getSampleLoad(int row);

/// Returns an empty string if `series` equals the sample table, and otherwise a description of the
/// first difference.
std::string diffAgainstSample(const Series& series, bool expectTimes = true,
                              bool expectNames = true);

/// Formats `pattern` once for each sample row from `firstRow` up to, but excluding, `endRow`. The
/// named arguments are {iso}, {day}, {hour}, {hour12}, {meridiem}, {minute}, {unix}, {serial},
/// {row}, {speed} and {load}.
std::string formatSampleLines(std::string_view pattern, int firstRow = 0,
                              int endRow = kSampleRowCount);

/// Writes `bytes` to a temporary file that is removed when the test program exits.
std::filesystem::path writeTemporaryFile(std::string_view bytes,
                                         std::string_view extension = ".csv");
std::filesystem::path getFixturePath(std::string_view name);

/// Parses import options of the form "key=value key=value".
ImportOptions parseOptionString(const QString& text);
Series importText(std::string_view text, const QString& options = {});

/// Returns a temporary copy of report.xlsx in which the zip entries `xmlByEntry` are replaced.
std::filesystem::path writeModifiedWorkbook(const std::map<std::string, std::string>& xmlByEntry);
inline constexpr const char* kDataSheetEntry = "xl/worksheets/sheet2.xml";

/// Returns one line "option=value (description)" for each choice that `error` offers.
std::string formatChoices(const Diagnostic& error);
std::string joinNotices(const Series& series);

/// Compares element-wise, treating NaN as equal to NaN.
bool areValuesEqual(std::span<const double> actual, const std::vector<double>& expected);

}  // namespace mscred::testing
