#include "core/base/stage_times.h"

#include <numeric>

namespace mscred {

StageTimes& StageTimes::operator+=(const StageTimes& other) {
    for (const Stage stage : kStages) (*this)[stage] += other[stage];
    return *this;
}

StageTimes StageTimes::operator*(double factor) const {
    StageTimes scaled = *this;
    for (double& value : scaled.seconds) value *= factor;
    return scaled;
}

double StageTimes::getTotalSeconds() const {
    return std::accumulate(seconds.begin(), seconds.end(), 0.0);
}

}  // namespace mscred
