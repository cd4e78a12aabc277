#pragma once

#include "core/base/atomic_file.h"
#include "core/report/report_data.h"

namespace mscred {

// The leading bytes by which an earlier export is recognised. When one changes, keep recognising
// the value that earlier releases wrote.
inline constexpr std::string_view kScoresCsvHeader =
    "row,time,score,threshold,anomaly,signature_score,deviation_score,state";
inline constexpr std::string_view kEarlierScoresCsvHeader = "row,time,score,threshold,anomaly";
inline constexpr std::string_view kExpectedCsvPrologue = "row,time,";
inline constexpr std::string_view kBandSuffix = " band";
inline constexpr std::string_view kTermsCsvHeader = "row,time,distance_score,residual_score";
inline constexpr std::string_view kEventsCsvHeader =
    "first_row,last_row,start,end,peak,severity,sensors,shares,verdict,note,"
    "kind,observed,expected,deviation,unit,ongoing";
inline constexpr std::string_view kEarlierEventsCsvHeader =
    "first_row,last_row,start,end,peak,severity,sensors,shares,verdict,note";
inline constexpr std::string_view kJsonPrologue = R"({"format":1,"files":[)";
inline constexpr std::string_view kHtmlPrologue = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>)";
inline constexpr std::string_view kReportTitle = "Anomaly report";

// Each serialiser writes to `file` without committing it. It throws as AtomicFile does, and
// CancelledError.

/// Writes one line for each loaded row.
void serialiseScoresCsv(const ReportData& reportData, AtomicFile& file, const JobControl& job);

/// Writes one line for each loaded row: each sensor's expected value, then the half-width of each
/// sensor's normal band.
void serialiseExpectedCsv(const ReportData& reportData, AtomicFile& file, const JobControl& job);

/// Writes one line for each loaded row. The detection needs DetectionOptions::separatesTerms.
void serialiseTermsCsv(const ReportData& reportData, AtomicFile& file, const JobControl& job);

/// Writes one line for each event.
void serialiseEventsCsv(const ReportData& reportData, AtomicFile& file, const JobControl& job);

/// Writes the data and model hashes, the threshold, the metrics, the events and every row's score.
void serialiseJson(const ReportData& reportData, AtomicFile& file, const JobControl& job);

/// Writes a self-contained HTML page, with styles and images inlined.
void serialiseHtmlReport(const ReportData& reportData, AtomicFile& file, const JobControl& job);

// Each of these serialises one export and commits it to `path`.
void writeScoresCsv(const ReportData& reportData, const std::filesystem::path& path,
                    const JobControl& job = {});
void writeEventsCsv(const ReportData& reportData, const std::filesystem::path& path,
                    const JobControl& job = {});
void writeJsonExport(const ReportData& reportData, const std::filesystem::path& path,
                     const JobControl& job = {});
void writeHtmlReport(const ReportData& reportData, const std::filesystem::path& path,
                     const JobControl& job = {});

}  // namespace mscred
