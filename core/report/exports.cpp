#include "core/report/exports.h"

namespace mscred {
namespace {

void commitExport(decltype(serialiseJson)& serialise, const ReportData& reportData,
                  const std::filesystem::path& path, const JobControl& job) {
    AtomicFile file(path);
    serialise(reportData, file, job);
    file.commitWrites();
}

}  // namespace

void writeScoresCsv(const ReportData& reportData, const std::filesystem::path& path,
                    const JobControl& job) {
    commitExport(serialiseScoresCsv, reportData, path, job);
}

void writeEventsCsv(const ReportData& reportData, const std::filesystem::path& path,
                    const JobControl& job) {
    commitExport(serialiseEventsCsv, reportData, path, job);
}

void writeJsonExport(const ReportData& reportData, const std::filesystem::path& path,
                     const JobControl& job) {
    commitExport(serialiseJson, reportData, path, job);
}

void writeHtmlReport(const ReportData& reportData, const std::filesystem::path& path,
                     const JobControl& job) {
    commitExport(serialiseHtmlReport, reportData, path, job);
}

}  // namespace mscred
