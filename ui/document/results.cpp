#include "ui/document/results.h"

#include <algorithm>
#include <ranges>

#include "core/detector/sensor_binding.h"
#include "core/io/import.h"
#include "core/workflows/pca_comparison.h"

namespace mscred::ui {
namespace {

Histogram computeHistogram(const Detection& detection, AxisInterval range, bool isLogarithmic) {
    constexpr int kBinCount = 60;
    const auto transformScore = [&](double value) {
        return isLogarithmic ? std::log(value) : value;
    };
    const double low = transformScore(range.from);
    const double binWidth = (transformScore(range.to) - low) / kBinCount;
    Histogram histogram{{}, std::vector<double>(kBinCount), std::vector<double>(kBinCount)};
    for (int bin = 0; bin < kBinCount; ++bin) {
        const double centre = low + (bin + 0.5) * binWidth;
        histogram.binCentres.push_back(isLogarithmic ? std::exp(centre) : centre);
    }
    const std::vector<uint8_t> trainingFlags =
        makeRowMask(detection.trainedRows, detection.getRowCount());
    for (int64_t row = 0; row < detection.getRowCount(); ++row) {
        const double bin = (transformScore(detection.scores[row]) - low) / binWidth;
        if (std::isnan(bin)) continue;
        auto& counts =
            trainingFlags[row] != 0 ? histogram.trainingRowCounts : histogram.otherRowCounts;
        ++counts[static_cast<size_t>(std::clamp(bin, 0.0, kBinCount - 1.0))];
    }
    return histogram;
}

Series importWithTiming(const std::vector<std::filesystem::path>& paths,
                        const ImportOptions& options, const JobControl& job, double& seconds) {
    const Stopwatch stopwatch;
    Series series = importSeries(paths, options, job);
    seconds = stopwatch.getElapsedSeconds();
    return series;
}

}  // namespace

Dataset::Dataset(const std::vector<std::filesystem::path>& paths, ImportOptions options,
                 const JobControl& job)
    : options(std::move(options)),
      series(importWithTiming(paths, this->options, job, loadSeconds)),
      files(identifyFiles(paths, job)),
      quality(assessQuality(series, job)),
      timeline(series, quality.samplingInterval),
      labelledRanges(findMaskedRanges(series.labels)) {
    for (DataFile& file : files) file.path = std::filesystem::absolute(file.path);
    curves.reserve(series.sensors.size());
    for (const Sensor& sensor : series.sensors) {
        job.reportProgress("Indexing", static_cast<double>(curves.size()) / series.sensors.size());
        curves.emplace_back(sensor.values);
    }
}

std::vector<std::filesystem::path> Dataset::getPaths() const {
    return files | std::views::transform(&DataFile::path) | std::ranges::to<std::vector>();
}

Scores::Scores(const Dataset& dataset, Detection scoredDetection)
    : detection(std::move(scoredDetection)),
      plotData(detection),
      modelledSensors(listModelledSensors(dataset.series, detection)),
      seriesSensorIndices(matchSensors(dataset.series, *detection.model)),
      averagePrecision(computeLabelAveragePrecision(dataset.series, detection, detection.scores)),
      inspector_(detection) {
    for (int sensor = 0; sensor < detection.getSensorCount(); ++sensor) {
        if (!detection.model->findDefinition(sensor)) continue;
        seriesSensorIndices[sensor] =
            std::ssize(dataset.series.sensors) + std::ssize(calculatedSensors);
        calculatedCurves.emplace_back(
            calculatedSensors.emplace_back(modelledSensors[sensor]).values);
    }
    for (int scale = 0; scale < detection.getScaleCount(); ++scale)
        scaleErrorCurves.emplace_back(detection.scaleErrors, scale, detection.getScaleCount());

    const double threshold = detection.model->calibration.threshold;
    linearHistogram =
        computeHistogram(detection, plotData.computeAxisRange(threshold, false), false);
    logHistogram = computeHistogram(detection, plotData.computeAxisRange(threshold, true), true);
}

Alarms::Alarms(const Dataset& dataset, const Detection& detection, const ThresholdRule& rule)
    : events(findEvents(detection, computeThreshold(detection.model->calibration, rule))),
      concurrentEvents(events),
      eventRanges(listAlarmRanges(detection, events)),
      scoredFraction(computeScoredFraction(detection, eventRanges)),
      metrics(computeLabelMetrics(dataset.series, detection, eventRanges)) {}

PcaScores::PcaScores(const Dataset& dataset, const Detection& detection,
                     std::span<const RowRange> normalRows, const JobControl& job) {
    PcaComparison comparison = compareWithPca(dataset.series, detection, normalRows, job);
    PcaStatistics& pca = comparison.statistics;
    componentCount = pca.componentCount;
    alarmRanges = std::move(comparison.alarmRanges);
    metrics = comparison.metrics;
    averagePrecision = comparison.averagePrecision;
    for (auto [values, limit] : {std::pair(&pca.t2, pca.t2Limit), std::pair(&pca.q, pca.qLimit)}) {
        for (float& value : *values) value = limit > 0 ? value / limit : NAN;
        curves.emplace_back(*values, 0, 1);
    }
}

}  // namespace mscred::ui
