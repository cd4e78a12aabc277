#pragma once

#include "core/base/job_control.h"
#include "core/detector/detection.h"
#include "core/detector/signature/signature_frame.h"
#include "core/detector/training_settings.h"

namespace mscred {

/// Signature frames without a network, for inspecting data before training.
class SignaturePreview {
public:
    /// Fits and applies the preprocessing as training would, so construct it on a worker thread. It
    /// does not refer to `series` afterwards. Throws InputError and CancelledError.
    SignaturePreview(const SeriesView& series, const TrainingSettings& settings,
                     const JobControl& job = {});

    const std::vector<std::string>& getSensorNames() const { return sensorNames_; }
    const SignatureSpec& getSpec() const { return spec_; }
    const StepAxis& getStepAxis() const { return input_.stepAxis; }

    /// Returns the frame that ends at `row`, or nothing where too few steps precede it. It takes
    /// microseconds, and is thread-safe.
    std::optional<SignatureFrame> computeFrame(int64_t row) const;

private:
    std::vector<std::string> sensorNames_;
    SignatureSpec spec_;
    NetworkInput input_;
};

}  // namespace mscred
