#pragma once

#include <cmath>
#include <numbers>
#include <random>

namespace mscred {

/// The C++ standard specifies the output of its engines but not of its distributions. These are
/// therefore implemented here, so that a seed gives the same result with any standard library.
class RandomGenerator {
public:
    RandomGenerator(uint64_t seed, uint32_t stream) {
        std::seed_seq words{static_cast<uint32_t>(seed), static_cast<uint32_t>(seed >> 32), stream};
        engine_.seed(words);
    }

    /// Uniform in [0, count).
    size_t sampleIndex(size_t count) { return engine_() % count; }
    /// Uniform in (0, 1).
    double sampleUniform() { return ((engine_() >> 12) + 0.5) * 0x1p-52; }
    /// Standard normal, by the Box-Muller transform.
    double sampleNormal() {
        const double radius = std::sqrt(-2 * std::log(sampleUniform()));
        return radius * std::cos(2 * std::numbers::pi * sampleUniform());
    }

private:
    std::mt19937_64 engine_;
};

}  // namespace mscred
