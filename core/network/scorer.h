#pragma once

#include "core/network/device_series.h"

namespace mscred {

/// The host-memory counterpart of CellErrorSpec. An empty array selects the default for every cell:
/// cellMean = 0, inverseVariance = 1 and residualInverseVariance = 0.
struct ErrorStandardisation {
    std::vector<float> cellMean;
    std::vector<float> inverseVariance;
    std::vector<float> residualInverseVariance;
    ErrorTerms terms;
};

struct ScoredWindow {
    size_t requestIndex;                  ///< The index in `windowEndRows`.
    std::span<const SensorError> errors;  ///< [sensors, scales]
};

/// Reconstructs windows in batches. Windows whose end rows are frameStride apart share their
/// frames. The result for a window does not depend on which other windows are requested.
class Scorer {
public:
    /// Receives the results of one batch for one error term. The order of the windows is
    /// unspecified.
    using ErrorSink = std::function<void(std::span<const ScoredWindow> scoredWindows, int term)>;
    /// `requestIndex` is the index in `windowEndRows`. `observed` and `reconstructed` have the
    /// shape [sensors, sensors, scales].
    using MatrixSink = std::function<void(size_t requestIndex, std::span<const float> observed,
                                          std::span<const float> reconstructed)>;

    /// Returns a batch size for a request of `windowCount` windows that saturates the backend and,
    /// unless it is 1, needs at most half of its available memory.
    static int chooseBatchSize(Backend& backend, const ModelShape& shape, int64_t windowCount);

    /// Uses the device memory `externalWorkspace` if it is large enough, and allocates memory
    /// otherwise. After other code has written to that workspace, setParameters() and
    /// setErrorStandardisation() must be called again. Each of the `termCount` error terms reduces
    /// the same reconstruction with its own ErrorStandardisation.
    Scorer(Backend& backend, const ModelShape& shape, const DeviceSeries& series, int batchSize,
           std::span<std::byte> externalWorkspace = {}, int termCount = 1);
    ~Scorer();

    void setParameters(std::span<const float> parameters);
    void setErrorStandardisation(const ErrorStandardisation& standardisation, int term = 0);
    /// Selects the series for subsequent requests. Graphs are cached for each series, so switching
    /// back to an earlier one records nothing.
    void setSeries(const DeviceSeries& series);

    /// `windowEndRows` must be in ascending order. `sink` runs on the calling thread and may throw
    /// to abort the request.
    void scoreWindows(std::span<const int32_t> windowEndRows, const ErrorSink& sink);
    void reconstructWindows(std::span<const int32_t> windowEndRows, const MatrixSink& sink);

private:
    struct Impl;
    std::unique_ptr<Impl> impl_;
};

}  // namespace mscred
