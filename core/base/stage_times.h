#pragma once

#include <array>
#include <chrono>
#include <string_view>

namespace mscred {

enum class Stage {
    Load,
    Signatures,
    Encoder,
    ConvLstm,
    Attention,
    Decoder,
    Backward,
    Optimiser,
    Scoring,
    Transfers,
};

/// The lower-case names that identify the stages in JSON output, in the order of the enumerators.
inline constexpr std::array kStageNames{"load",      "signatures", "encoder",  "convlstm",
                                        "attention", "decoder",    "backward", "optimiser",
                                        "scoring",   "transfers"};

inline constexpr auto kStages = [] {
    std::array<Stage, kStageNames.size()> stages{};
    for (size_t index = 0; index < stages.size(); ++index)
        stages[index] = static_cast<Stage>(index);
    return stages;
}();

constexpr std::string_view getStageName(Stage stage) {
    return kStageNames[static_cast<size_t>(stage)];
}

/// The elapsed time of each stage, in seconds.
struct StageTimes {
    std::array<double, kStages.size()> seconds{};

    double& operator[](Stage stage) { return seconds[static_cast<size_t>(stage)]; }
    double operator[](Stage stage) const { return seconds[static_cast<size_t>(stage)]; }
    StageTimes& operator+=(const StageTimes& other);
    StageTimes operator*(double factor) const;
    double getTotalSeconds() const;
};

class Stopwatch {
public:
    double getElapsedSeconds() const {
        return std::chrono::duration<double>(Clock::now() - startTime_).count();
    }

private:
    using Clock = std::chrono::steady_clock;
    Clock::time_point startTime_ = Clock::now();
};

}  // namespace mscred
