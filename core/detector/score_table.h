#pragma once

#include <vector>

namespace mscred {

/// The final results of consecutive steps or rows.
struct ScoreTable {
    std::vector<float> scores;  ///< Not negative; NaN where there is no score.
    /// [count, scales], shortest first, each on the scale of the score and its threshold.
    std::vector<float> scaleErrors;
    /// [count, sensors]: each sensor's part of the score; 0 where there is no score.
    std::vector<float> contributions;
};

/// Appends `values` to `destination`, without a copy where that is empty.
inline void appendValues(std::vector<float>& destination, std::vector<float> values) {
    if (destination.empty())
        destination = std::move(values);
    else
        destination.insert(destination.end(), values.begin(), values.end());
}

}  // namespace mscred
