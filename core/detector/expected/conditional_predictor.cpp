#include "core/detector/expected/conditional_predictor.h"

#include <Eigen/Cholesky>
#include <algorithm>

namespace mscred {

ConditionalPredictor::ConditionalPredictor(const GaussianMixture& mixture, int sensorCount)
    : mixture_(mixture),
      sensorCount_(sensorCount),
      hasLags_(mixture.getFeatureCount() > sensorCount),
      modeMeans_(sensorCount, mixture.getModeCount()),
      modeVariances_(sensorCount, mixture.getModeCount()),
      modeWeights_(sensorCount, mixture.getModeCount()) {}

Eigen::Map<const Eigen::MatrixXf> ConditionalPredictor::getPrecision(int mode) const {
    const Eigen::Index size = mixture_.getFeatureCount();
    return {&mixture_.precisions[mode * size * size], size, size};
}

ConditionalPredictor::ModeFactors ConditionalPredictor::computeModeFactors(
    int mode, const std::vector<int>& maskedFeatures) const {
    const auto precision = getPrecision(mode);
    const Eigen::MatrixXd columns = precision(Eigen::all, maskedFeatures).cast<double>();
    const Eigen::LLT<Eigen::MatrixXd> cholesky(
        Eigen::MatrixXd(columns(maskedFeatures, Eigen::all)));
    const Eigen::MatrixXd covariance =
        cholesky.solve(Eigen::MatrixXd::Identity(columns.cols(), columns.cols()));
    const Eigen::MatrixXd regression = columns * covariance;
    const double logNormaliser =
        mixture_.logWeights[mode] - cholesky.matrixLLT().diagonal().array().log().sum();
    // The Schur complement of P_MM is the precision of the unmasked features.
    const auto getMarginalPrecision = [&](int first, int second) {
        return precision(first, second) - regression.row(first).dot(columns.row(second));
    };

    const Eigen::ArrayXf zeros = Eigen::ArrayXf::Zero(sensorCount_);
    ModeFactors factors{
        covariance.cast<float>(), columns.cast<float>(), zeros, zeros, zeros, zeros};
    for (int sensor = 0; sensor < sensorCount_; ++sensor) {
        const auto masked = std::ranges::lower_bound(maskedFeatures, sensor);
        if (masked != maskedFeatures.end() && *masked == sensor) {
            const Eigen::Index index = masked - maskedFeatures.begin();
            factors.valueVariances[sensor] = covariance(index, index);
            factors.logNormalisers[sensor] = logNormaliser;
            continue;
        }
        constexpr double kMinPrecision = 1e-6;  // Guards against cancellation.
        const int lag = sensorCount_ + sensor;
        const double value = std::max(getMarginalPrecision(sensor, sensor), kMinPrecision);
        const double cross = hasLags_ ? getMarginalPrecision(sensor, lag) : 0;
        const double lagged =
            hasLags_ ? std::max(getMarginalPrecision(lag, lag), kMinPrecision) : 1;
        const double determinant = std::max(value * lagged - cross * cross, 1e-6 * value * lagged);
        factors.valueVariances[sensor] = lagged / determinant;
        factors.crossCovariances[sensor] = -cross / determinant;
        factors.lagVariances[sensor] = value / determinant;
        factors.logNormalisers[sensor] = logNormaliser - std::log(determinant) / 2;
    }
    return factors;
}

const ConditionalPredictor::MaskFactors& ConditionalPredictor::getMaskFactors(
    const std::vector<int>& maskedSensors) {
    if (const auto entry = factorCache_.find(maskedSensors); entry != factorCache_.end())
        return entry->second;
    // An entry can be as large as the mixture, so wide models keep few.
    constexpr size_t kMaxCachedValueCount = 1 << 22;
    if (factorCache_.size() >
        std::clamp<size_t>(kMaxCachedValueCount / mixture_.precisions.size(), 4, 256))
        factorCache_.clear();
    MaskFactors mask{maskedSensors};
    if (hasLags_)
        for (const int sensor : maskedSensors) mask.maskedFeatures.push_back(sensorCount_ + sensor);
    for (int mode = 0; mode < mixture_.getModeCount(); ++mode)
        mask.modes.push_back(computeModeFactors(mode, mask.maskedFeatures));
    return factorCache_.emplace(maskedSensors, std::move(mask)).first->second;
}

void ConditionalPredictor::predictInMode(int mode, const Eigen::VectorXf& features,
                                         const MaskFactors& mask) {
    const ModeFactors& factors = mask.modes[mode];
    const std::vector<int>& masked = mask.maskedFeatures;
    const auto mean =
        Eigen::VectorXf::Map(&mixture_.means[mode * features.size()], features.size());
    centred_ = features - mean;
    for (const int feature : masked) centred_[feature] = 0;
    gradient_.noalias() = getPrecision(mode) * centred_;
    if (!masked.empty()) {
        maskedGradient_.resize(std::ssize(masked));
        for (size_t i = 0; i < masked.size(); ++i) maskedGradient_[i] = gradient_[masked[i]];
        maskedShift_.noalias() = factors.maskedCovariance * maskedGradient_;
        gradient_.noalias() -= factors.maskedColumns * maskedShift_;
        for (const int feature : masked) gradient_[feature] = 0;
    }
    const float squaredDistance = gradient_.dot(centred_);

    // Without lags both spans are the values, and the lag terms are multiplied by zero or omitted.
    const auto valueGradient = gradient_.head(sensorCount_).array();
    const auto lagGradient = gradient_.tail(sensorCount_).array();
    const auto residuals =
        factors.valueVariances * valueGradient + factors.crossCovariances * lagGradient;
    modeMeans_.col(mode) = features.head(sensorCount_).array() - residuals;
    modeVariances_.col(mode) = factors.valueVariances;
    modeWeights_.col(mode) =
        factors.logNormalisers - (squaredDistance - residuals * valueGradient) / 2;
    if (hasLags_) {
        modeWeights_.col(mode) +=
            (factors.crossCovariances * valueGradient + factors.lagVariances * lagGradient) *
            lagGradient / 2;
    }
    for (size_t i = 0; i < masked.size() && masked[i] < sensorCount_; ++i)
        modeMeans_(masked[i], mode) = mean[masked[i]] - maskedShift_[i];
}

void ConditionalPredictor::predictSensors(const Eigen::VectorXf& features,
                                          const std::vector<int>& maskedSensors,
                                          Prediction& prediction) {
    const MaskFactors& mask = getMaskFactors(maskedSensors);
    for (int mode = 0; mode < mixture_.getModeCount(); ++mode) predictInMode(mode, features, mask);

    auto& [means, standardDeviations, peerLogDensities] = prediction;
    peerLogDensities = modeWeights_.rowwise().maxCoeff();
    modeWeights_.colwise() -= peerLogDensities;
    modeWeights_ = modeWeights_.max(-40).exp();         // The limit avoids slow subnormal numbers.
    standardDeviations = modeWeights_.rowwise().sum();  // Here the sum of the weights.
    modeWeights_.colwise() /= standardDeviations;
    peerLogDensities += standardDeviations.log();
    means = (modeWeights_ * modeMeans_).rowwise().sum();
    // The law of total variance: the band widens where the other sensors fit several modes.
    modeMeans_.colwise() -= means;
    standardDeviations =
        (modeWeights_ * (modeVariances_ + modeMeans_.square())).rowwise().sum().sqrt();
}

void ConditionalPredictor::isolateFaults(const Eigen::VectorXf& features,
                                         std::vector<int> maskedSensors, Prediction& prediction) {
    constexpr float kOutlierStandardDeviations = 3;
    constexpr int kMaxIsolatedCount = 4;
    // The sensors that are trusted must remain a majority.
    const int maxCount =
        std::min<int>(kMaxIsolatedCount, (sensorCount_ - std::ssize(maskedSensors) - 1) / 2);
    for (int count = 0; count < maxCount; ++count) {
        int faultySensor = -1;
        for (int sensor = 0; sensor < sensorCount_; ++sensor) {
            const bool isOutlier =
                std::abs(features[sensor] - prediction.means[sensor]) >
                kOutlierStandardDeviations * prediction.standardDeviations[sensor];
            if (isOutlier && !std::ranges::binary_search(maskedSensors, sensor) &&
                (faultySensor < 0 ||
                 prediction.peerLogDensities[sensor] > prediction.peerLogDensities[faultySensor]))
                faultySensor = sensor;
        }
        if (faultySensor < 0) return;
        maskedSensors.insert(std::ranges::lower_bound(maskedSensors, faultySensor), faultySensor);
        predictSensors(features, maskedSensors, prediction);
    }
}

}  // namespace mscred
