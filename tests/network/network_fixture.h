#pragma once

#include <QString>
#include <nlohmann/json.hpp>

#include "core/network/device_series.h"
#include "tests/reference/feature_maps.h"

namespace mscred::testing {

/// A small network with its inputs and the PyTorch results that tests/reference/make_fixtures.py
/// stored. An array is named "output", "losses", or after the parameter block whose gradient it is.
class NetworkFixture {
public:
    explicit NetworkFixture(const QString& name);

    /// Adds a Qt Test data row for each fixture, with its name in the column "name".
    static void addDataRows();

    /// Returns the error of `values` against PyTorch's float64 result: the relative error of the
    /// stored samples plus the relative error of the norm.
    double computeError(const std::string& arrayName, reference::ValueSpan values) const;
    /// Returns the relative error of PyTorch's bfloat16 result against its float64 result.
    double getBfloat16Error(const std::string& arrayName) const;

    ModelShape shape;
    std::vector<float> parameters;
    std::vector<float> series;
    /// The window end rows of each batch. The stored output and gradients belong to batches[0].
    std::vector<std::vector<int32_t>> batches;
    float learningRate = 0;

private:
    nlohmann::json document_;
};

inline reference::Values convertToDouble(std::span<const float> values) {
    return {values.begin(), values.end()};
}

}  // namespace mscred::testing
