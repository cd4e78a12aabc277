#pragma once

#include <mutex>

#include "core/detector/inspection/signature_preview.h"
#include "core/detector/inspection/window_inspector.h"
#include "core/report/report_data.h"
#include "core/report/score_plot_data.h"
#include "core/timeseries/quality.h"

namespace mscred::ui {

// Each of these types is constructed on a worker thread, and is immutable once the UI thread has
// received it.

/// An imported series, with the quality statistics and the pyramids that plotting requires.
struct Dataset {
    Dataset(const std::vector<std::filesystem::path>& paths, ImportOptions options,
            const JobControl& job);
    Dataset(const Dataset&) = delete;

    std::vector<std::filesystem::path> getPaths() const;

    ImportOptions options;
    double loadSeconds = 0;
    Series series;
    std::vector<DataFile> files;
    DataQuality quality;
    Timeline timeline;
    std::vector<Curve> curves;  ///< One per element of Series::sensors.
    std::vector<RowRange> labelledRanges;
};

/// Row counts per score bin. The bins have equal widths on the linear or logarithmic score axis.
struct Histogram {
    std::vector<double> binCentres;
    std::vector<double> trainingRowCounts;
    std::vector<double> otherRowCounts;
};

struct Scores {
    Scores(const Dataset& dataset, Detection scoredDetection);
    Scores(const Scores&) = delete;

    /// Returns callback(inspector) under a mutex, because WindowInspector is not thread-safe.
    template <typename Callback>
    auto callWithInspector(const Callback& callback) const {
        const std::lock_guard lock(mutex_);
        return callback(inspector_);
    }

    Detection detection;
    ScorePlotData plotData;
    std::vector<Curve> scaleErrorCurves;
    std::vector<SensorView> modelledSensors;  ///< As listModelledSensors() returns them.
    std::vector<SensorView> calculatedSensors;
    std::vector<Curve> calculatedCurves;
    /// For each of the model's sensors, its index for Document::getSensor(), or -1 if it is
    /// missing.
    std::vector<int> seriesSensorIndices;
    Histogram linearHistogram;
    Histogram logHistogram;
    double averagePrecision = NAN;

private:
    mutable std::mutex mutex_;
    mutable WindowInspector inspector_;
};

/// The events and the detection metrics at one threshold.
struct Alarms {
    Alarms() = default;
    Alarms(const Dataset& dataset, const Detection& detection, const ThresholdRule& rule);

    std::vector<Event> events;
    ConcurrentEvents concurrentEvents;
    std::vector<RowRange> eventRanges;  ///< Disjoint, so they do not correspond to `events`.
    double scoredFraction = 0;          ///< The fraction of the scored rows that lie in an event.
    std::optional<DetectionMetrics> metrics;
};

/// PCA's T-squared and Q statistics, each divided by its control limit.
struct PcaScores {
    PcaScores(const Dataset& dataset, const Detection& detection,
              std::span<const RowRange> normalRows, const JobControl& job);

    int componentCount = 0;
    std::vector<Curve> curves;  ///< T-squared, then Q.
    std::vector<RowRange> alarmRanges;
    std::optional<DetectionMetrics> metrics;
    double averagePrecision = NAN;
};

}  // namespace mscred::ui
