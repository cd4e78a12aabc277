#pragma once

#include "core/detector/sensor_binding.h"
#include "core/timeseries/resampler.h"

namespace mscred {

struct InputBatch {
    OperatingBatch operating;
    StepBatch steps;  ///< It may borrow the columns of `operating`, as well as those of the rows.
};

/// The stages from loaded rows to a model's time steps: it matches the sensors, applies the
/// model's OperatingRules and resamples the running rows.
class InputStage {
public:
    /// `leadingRows` are the first rows to be pushed; all later rows must have the same sensors.
    /// `model` must outlive the stage. Throws InputError where the sensors do not fit the model.
    InputStage(const Model& model, const SeriesView& leadingRows, MissingSensors missingSensors);

    InputBatch push(const SeriesView& rows, ThreadPool& pool, const JobControl& job);
    /// As push(), for the last rows, of which there may be none.
    InputBatch finish(const SeriesView& rows, ThreadPool& pool, const JobControl& job);

    const SensorBinding& getBinding() const { return binding_; }
    const OperatingStage& getOperatingStage() const { return operatingStage_; }
    const Resampler& getResampler() const { return resampler_; }
    std::vector<Diagnostic> listNotices() const;

    /// Returns the model's sensors, in the data's units. `operating` is the result for `rows`.
    SeriesView selectModelledRows(const SeriesView& rows, const OperatingBatch& operating) const;

private:
    Resampler makeResampler(const SeriesView& leadingRows) const;

    const Model& model_;
    SensorBinding binding_;
    OperatingStage operatingStage_;
    Resampler resampler_;
};

}  // namespace mscred
