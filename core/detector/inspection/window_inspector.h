#pragma once

#include "core/detector/events/events.h"
#include "core/detector/signature/signature_frame.h"

namespace mscred {

struct Reconstruction {
    SignatureFrame observed;
    SignatureFrame reconstructed;
    SignatureFrame residual;  ///< Observed minus reconstructed.
};

/// Two different sensors, as indices into Model::sensorNames, and their cell at one scale.
struct ChangedPair {
    int firstSensor = 0;
    int secondSensor = 0;
    int scale = 0;
    float observed = 0;
    float expected = 0;
    float error = 0;  ///< The cell error, by which pairs are ranked.
};

/// Runs the network on single windows, on one CPU thread. It is not thread-safe.
class WindowInspector {
public:
    WindowInspector(std::shared_ptr<const Model> model, std::shared_ptr<const NetworkInput> input);
    /// Shares the model and the input, so `detection` need not outlive it.
    explicit WindowInspector(const Detection& detection)
        : WindowInspector(detection.model, detection.input) {}

    /// Returns nothing where no window ends at `row`. It takes about a millisecond at the default
    /// width and 30 sensors.
    std::optional<Reconstruction> reconstructWindow(int64_t row);

    /// Returns the row whose window overlaps the event most, within the look-ahead of its peak.
    int64_t selectRepresentativeRow(const Event& event) const;
    /// Returns the `maxCount` pairs with the largest errors at that row, largest first.
    std::vector<ChangedPair> rankChangedPairs(const Event& event, int maxCount = 5);

private:
    std::shared_ptr<const Model> model_;
    std::shared_ptr<const NetworkInput> input_;
    std::unique_ptr<Backend> backend_;
    DeviceSeries window_;  ///< The steps of one window, overwritten at each call.
    Scorer scorer_;
};

}  // namespace mscred
