#pragma once

#include <optional>

#include "core/base/job_control.h"
#include "core/base/thread_pool.h"
#include "core/detector/compute_options.h"
#include "core/detector/model.h"
#include "core/detector/preprocess/preprocessed_series.h"

namespace mscred {

/// For each step, the errors of the window that ends there.
struct WindowErrors {
    /// [steps, scales], without Model::scaleFactors. NaN where no window with an observed sensor
    /// ends.
    std::vector<float> scaleErrors;
    std::vector<float> contributions;  ///< [steps, sensors], not normalised.
};

/// The pipeline stage that runs the network on every window.
///
/// State: the preprocessed values of one window. Look-ahead: none. The backend starts at the first
/// window, so a device that is initialising does not delay the earlier stages.
class WindowScorer {
public:
    /// Scores the first `termCount` of kScoreTerms. `model` must outlive it.
    WindowScorer(const Model& model, ComputeOptions compute, int termCount);

    /// Returns one WindowErrors for each term. Throws BackendError and CancelledError.
    std::vector<WindowErrors> push(const PreprocessedSeries& batch, ThreadPool& pool,
                                   const JobControl& job);

    int64_t getWindowCount() const { return windowCount_; }
    /// Null before the first window.
    Backend* getBackend() const { return backend_.get(); }

private:
    void reserveDeviceMemory(int64_t batchLength, int64_t windowCount, const JobControl& job);
    void scoreWindows(const PreprocessedSeries& batch, std::vector<int32_t> windowEnds,
                      std::span<WindowErrors> termErrors, ThreadPool& pool, const JobControl& job);

    const Model& model_;
    ComputeOptions compute_;
    int termCount_;
    int64_t contextLength_;       ///< One step less than a window.
    std::vector<float> context_;  ///< [contextLength_, sensors]: the steps before the next batch.
    int64_t windowCount_ = 0;
    std::unique_ptr<Backend> backend_;
    std::unique_ptr<DeviceSeries> deviceSeries_;  ///< The context, followed by one batch.
    std::unique_ptr<Scorer> scorer_;
};

}  // namespace mscred
