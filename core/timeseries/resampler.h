#pragma once

#include <cmath>

#include "core/base/job_control.h"
#include "core/base/thread_pool.h"
#include "core/timeseries/operating_mode.h"
#include "core/timeseries/resampling_config.h"
#include "core/timeseries/step_batch.h"
#include "core/timeseries/units.h"

namespace mscred {

/// What a Resampler has changed so far.
struct ResamplingCounts {
    struct SensorCounts {
        std::string name;  ///< Empty for an absent sensor.
        int64_t filledStepCount = 0;
        int64_t missingStepCount = 0;
        int64_t undersampledValueCount = 0;
    };

    int64_t stepCount = 0;
    int64_t segmentCount = 0;
    int64_t emptyRowCount = 0;
    int64_t oversampledRowCount = 0;
    int64_t undersampledRowCount = 0;
    std::vector<SensorCounts> sensors;

    bool hasUndersampledValues() const;
};

/// The pipeline stage that turns rows into evenly spaced steps, by forward fill.
///
/// State: a few values for each sensor. Look-ahead: none at the nominal rate; an oversampled step
/// and the first step of a segment are complete once the next row has arrived.
class Resampler {
public:
    static constexpr int64_t kMaxLeadingRowCount = 1024;

    /// `leadingRows` are the first rows to be pushed, with the modelled sensors in the model's
    /// order. A config without a sampling interval takes that of up to 1,024 of them. `conversions`
    /// is empty, or has one entry for each sensor.
    Resampler(const ResamplingConfig& config, const SeriesView& leadingRows,
              std::span<const UnitConversion> conversions = {});

    /// `modes` is empty, or has one entry for each row. Only running rows get a step, and a row
    /// that is off or settling ends the segment, so that no value is filled across it.
    StepBatch push(const SeriesView& rows, ThreadPool& pool, const JobControl& job,
                   std::span<const OperatingMode> modes = {});
    /// As push(), for the last rows, of which there may be none. An incomplete last step is
    /// dropped, since it would change if the data went on.
    StepBatch finish(const SeriesView& rows, ThreadPool& pool, const JobControl& job,
                     std::span<const OperatingMode> modes = {});

    Duration getSamplingInterval() const { return samplingInterval_; }
    const ResamplingCounts& getCounts() const { return counts_; }
    /// What has been assumed, resampled, filled, split or found missing so far.
    std::vector<Diagnostic> listNotices() const;

private:
    struct SensorState {
        UnitConversion conversion;
        int holdLimit = 0;
        UndersamplingMonitor undersampling;
        ValueFormat format;
        RoundingMonitor rounding;
        double openValue = NAN;  ///< The latest value within the open step.
        double heldValue = NAN;
        StepIndex heldStep;  ///< Where heldValue was observed.
    };

    StepBatch resampleRows(const SeriesView& rows, std::span<const OperatingMode> modes,
                           bool isLast, ThreadPool& pool, const JobControl& job);
    void placeRows(const SeriesView& rows, std::span<const OperatingMode> modes, StepBatch& batch);
    void assignSegments(StepBatch& batch);
    bool tryBorrowColumn(const SeriesView& rows, int sensor, StepBatch& batch);
    void sampleColumn(const SeriesView& rows, int sensor, StepBatch& batch);
    void fillColumn(int sensor, StepBatch& batch);
    void monitorRounding(int sensor, StepBatch& batch);

    bool modelHasTimes_;
    bool dataHasTimes_;
    Duration samplingInterval_;
    int fillLimit_;
    RowPlacer placer_;
    std::vector<SensorState> sensors_;
    std::vector<SegmentStart> pendingSegmentStarts_;
    StepIndex segmentFirstStep_;
    int64_t rowCount_ = 0;
    ResamplingCounts counts_;
};

}  // namespace mscred
