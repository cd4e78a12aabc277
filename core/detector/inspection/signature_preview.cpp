#include "core/detector/inspection/signature_preview.h"

#include "core/detector/batch_detection.h"
#include "core/detector/training/training_data.h"

namespace mscred {

SignaturePreview::SignaturePreview(const SeriesView& series, const TrainingSettings& settings,
                                   const JobControl& job) {
    const Model model = makeTrainingData(series, settings, 0, job).model;
    sensorNames_ = model.sensorNames;
    spec_ = model.config.shape.signature;
    std::vector<Diagnostic> ignoredNotices;
    input_ = computeNetworkInput(series, model, ignoredNotices, job);
}

std::optional<SignatureFrame> SignaturePreview::computeFrame(int64_t row) const {
    const PreprocessedSeries& series = input_.preprocessed;
    return input_.findPosition(row, spec_.getMaxScaleLength()).transform([&](BufferIndex position) {
        return computeSignatureFrame(spec_, series.getValuesUpTo(position), series.sensorCount);
    });
}

}  // namespace mscred
