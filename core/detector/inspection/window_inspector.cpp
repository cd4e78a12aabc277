#include "core/detector/inspection/window_inspector.h"

#include "core/network/backends.h"

namespace mscred {

WindowInspector::WindowInspector(std::shared_ptr<const Model> model,
                                 std::shared_ptr<const NetworkInput> input)
    : model_(std::move(model)),
      input_(std::move(input)),
      backend_(makeBackend("cpu", {.threadCount = 1})),
      window_(*backend_, model_->config.shape.getWindowRowCount(),
              model_->config.shape.network.sensorCount),
      scorer_(*backend_, model_->config.shape, window_, 1) {
    scorer_.setParameters(model_->parameters);
}

std::optional<Reconstruction> WindowInspector::reconstructWindow(int64_t row) {
    const auto position = input_->findPosition(row, model_->config.getHistoryLength());
    if (!position) return std::nullopt;
    const ModelShape& shape = model_->config.shape;
    const size_t valueCount = size_t{1} * shape.getWindowRowCount() * shape.network.sensorCount;
    window_.writeRows(*backend_, 0, input_->preprocessed.getValuesUpTo(*position).last(valueCount));

    const SignatureFrame empty{shape.network.sensorCount, shape.signature.scaleCount};
    Reconstruction frames{empty, empty, empty};
    const int32_t windowEnd = shape.getWindowRowCount() - 1;
    scorer_.reconstructWindows({&windowEnd, 1}, [&](size_t, std::span<const float> observed,
                                                    std::span<const float> reconstructed) {
        frames.observed.cells.assign_range(observed);
        frames.reconstructed.cells.assign_range(reconstructed);
        frames.residual.cells.resize(observed.size());
        std::ranges::transform(observed, reconstructed, frames.residual.cells.begin(),
                               std::minus());
    });
    return frames;
}

int64_t WindowInspector::selectRepresentativeRow(const Event& event) const {
    const StepAxis& axis = input_->stepAxis;
    const StepIndex peakStep = axis.getStep(event.peakRow);
    // Smoothing extends an alarm past its cause by the radius.
    const StepIndex lastStep =
        axis.getStep(event.rows.last) - model_->config.scoring.smoothingRadius;
    return axis.findFirstRow(
        std::clamp(lastStep, peakStep, peakStep + model_->config.getLookAhead()));
}

std::vector<ChangedPair> WindowInspector::rankChangedPairs(const Event& event, int maxCount) {
    const int64_t row = selectRepresentativeRow(event);
    const std::optional<BufferIndex> position = input_->findPosition(row, 1);
    const std::optional<Reconstruction> frames = reconstructWindow(row);
    if (!position || !frames) return {};
    const ErrorStandardisation& standardisation = model_->errorStandardisation;
    const CellErrorSpec spec{standardisation.cellMean.data(),
                             standardisation.inverseVariance.data(),
                             standardisation.residualInverseVariance.data(), standardisation.terms};
    const bool isStandardised =
        model_->config.scoring.cellError == ScoringConfig::CellError::Standardised;
    const SignatureFrame& frame = frames->observed;

    std::vector<ChangedPair> pairs;
    for (int first = 0; first < frame.sensorCount; ++first) {
        for (int second = first + 1; second < frame.sensorCount; ++second) {
            const auto isObserved = [&](int scale) {
                return input_->preprocessed.isPairObserved(*position, first, second, scale);
            };
            if (!isObserved(0)) continue;
            ChangedPair pair{first, second};
            for (int scale = 0; scale < frame.scaleCount && isObserved(scale); ++scale) {
                const size_t cell = frame.getCellIndex(scale, first, second);
                const float observed = frame.cells[cell];
                const float expected = frames->reconstructed.cells[cell];
                const float residual = observed - expected;
                const float error = isStandardised
                                        ? computeCellError(spec, cell, observed, expected)
                                        : residual * residual;
                if (error >= pair.error) pair = {first, second, scale, observed, expected, error};
            }
            pairs.push_back(pair);
        }
    }
    const auto end = pairs.begin() + std::min<ptrdiff_t>(maxCount, std::ssize(pairs));
    std::ranges::partial_sort(pairs, end, std::greater(), &ChangedPair::error);
    return {pairs.begin(), end};
}

}  // namespace mscred
