#pragma once

#include "core/network/device_series.h"

namespace mscred {

/// The parameters and the Adam state, from which training resumes with bit-identical results.
struct OptimiserState {
    std::vector<float> parameters;
    /// Both moment arrays are empty before the first iteration.
    std::vector<float> firstMoments;
    std::vector<float> secondMoments;
    int64_t iterationCount = 0;
};

/// One injected fault for each window of a batch.
struct FaultBatch {
    std::vector<FaultInterval> intervals;
    std::vector<AffinePerturbation> perturbations;  ///< [windows, sensors]
};

/// Minimises the mean squared reconstruction error of each window's last frame with Adam.
class NetworkOptimiser {
public:
    /// FaultInjected selects the denoising objective: the input is the perturbed window, and the
    /// target is its unperturbed last frame.
    enum class InputMode { Unperturbed, FaultInjected };

    /// Throws BackendError, which states the required amount, if the backend has insufficient
    /// memory.
    NetworkOptimiser(Backend& backend, const ModelShape& shape, const DeviceSeries& series,
                     int batchSize, const OptimiserState& state,
                     InputMode inputMode = InputMode::Unperturbed);
    ~NetworkOptimiser();

    /// Enqueues one Adam iteration on exactly `batchSize` windows, and may return before it has
    /// completed.
    void runIteration(std::span<const int32_t> windowEndRows, float learningRate,
                      const FaultBatch& faults = {});

    /// Returns the mean loss of the iterations since the previous call. Each loss is measured
    /// before the parameter update of its iteration.
    double collectMeanLoss();
    std::vector<float> downloadParameters() const;
    /// Returns the gradient of the latest iteration's mean loss, which tests compare with the
    /// float64 reference.
    std::vector<float> downloadGradients() const;
    OptimiserState downloadState() const;
    /// Returns device memory that other code may overwrite between two iterations. It contains the
    /// gradients, so overwriting it invalidates downloadGradients().
    std::span<std::byte> getSharedWorkspace() const;

private:
    struct Impl;
    std::unique_ptr<Impl> impl_;
};

}  // namespace mscred
