#include "core/detector/expected/mixture_fit.h"

#include <Eigen/Cholesky>

#include "core/detector/random_generator.h"

namespace mscred {
namespace {

/// k-means++: each centre is a sample, chosen in proportion to its squared distance from the
/// others.
Eigen::MatrixXf chooseInitialCentres(const Eigen::MatrixXf& samples, int modeCount) {
    // The seed is fixed, so that the same data always gives the same expected values.
    RandomGenerator random(0, 1'000'000);
    Eigen::MatrixXf centres(samples.rows(), modeCount);
    Eigen::ArrayXd weights = Eigen::ArrayXd::Ones(samples.cols());
    for (int mode = 0; mode < modeCount; ++mode) {
        Eigen::Index sample = 0;
        for (double remainder = random.sampleUniform() * weights.sum();
             sample + 1 < samples.cols() && (remainder -= weights[sample]) > 0;)
            ++sample;
        centres.col(mode) = samples.col(sample);
        const Eigen::ArrayXd distances =
            (samples.colwise() - centres.col(mode)).colwise().squaredNorm().cast<double>();
        weights = mode == 0 ? distances : weights.min(distances).eval();
    }
    return centres;
}

/// Returns one-hot responsibilities.
Eigen::MatrixXf runKMeans(const Eigen::MatrixXf& samples, Eigen::MatrixXf centres) {
    constexpr int kIterationCount = 8;
    Eigen::MatrixXf responsibilities(centres.cols(), samples.cols());
    for (int iteration = 0; iteration < kIterationCount; ++iteration) {
        Eigen::MatrixXf closeness = centres.transpose() * samples;
        closeness.colwise() -= centres.colwise().squaredNorm().transpose() / 2;
        responsibilities.setZero();
        for (Eigen::Index sample = 0; sample < samples.cols(); ++sample) {
            Eigen::Index nearestMode = 0;
            closeness.col(sample).maxCoeff(&nearestMode);
            responsibilities(nearestMode, sample) = 1;
        }
        for (Eigen::Index mode = 0; mode < centres.cols(); ++mode) {
            if (const float count = responsibilities.row(mode).sum(); count > 0)
                centres.col(mode) = samples * responsibilities.row(mode).transpose() / count;
        }
    }
    return responsibilities;
}

/// The expectation step.
Eigen::MatrixXf computeResponsibilities(const Eigen::MatrixXf& samples,
                                        const GaussianMixture& mixture, ThreadPool& pool) {
    const Eigen::Index size = samples.rows();
    Eigen::MatrixXf logDensities(samples.cols(), mixture.getModeCount());
    pool.runTasks(mixture.getModeCount(), [&](int64_t mode, int) {
        const Eigen::MatrixXf centred =
            samples.colwise() - Eigen::VectorXf::Map(&mixture.means[mode * size], size);
        const Eigen::MatrixXf gradients =
            Eigen::MatrixXf::Map(&mixture.precisions[mode * size * size], size, size) * centred;
        logDensities.col(mode) =
            mixture.logWeights[mode] - gradients.cwiseProduct(centred).colwise().sum().array() / 2;
    });
    const Eigen::VectorXf maxima = logDensities.rowwise().maxCoeff();
    const Eigen::ArrayXXf densities = (logDensities.colwise() - maxima).array().max(-60).exp();
    return (densities.colwise() / densities.rowwise().sum()).transpose();
}

}  // namespace

GaussianMixture estimateMixture(const Eigen::MatrixXf& samples,
                                const Eigen::MatrixXf& responsibilities, ThreadPool& pool) {
    constexpr float kMinResponsibility = 1e-3F;  // Most samples belong to one mode alone.
    const Eigen::Index size = samples.rows();
    const Eigen::VectorXf counts = responsibilities.rowwise().sum();
    std::vector<int> modes;
    for (int mode = 0; mode < counts.size(); ++mode)
        if (counts[mode] > 2) modes.push_back(mode);

    GaussianMixture mixture{std::vector<float>(modes.size() * size),
                            std::vector<float>(modes.size() * size * size),
                            std::vector<float>(modes.size())};
    std::vector<Eigen::MatrixXd> scatters(modes.size());
    pool.runTasks(std::ssize(modes), [&](int64_t index, int) {
        const Eigen::VectorXf weights = responsibilities.row(modes[index]);
        const Eigen::VectorXf mean = samples * weights / counts[modes[index]];
        std::ranges::copy(mean, &mixture.means[index * size]);
        Eigen::MatrixXd weighted(size, (weights.array() > kMinResponsibility).count());
        for (Eigen::Index sample = 0, column = 0; sample < samples.cols(); ++sample) {
            if (weights[sample] <= kMinResponsibility) continue;
            weighted.col(column++) =
                ((samples.col(sample) - mean) * std::sqrt(weights[sample])).cast<double>();
        }
        scatters[index] = weighted * weighted.transpose();
    });

    Eigen::MatrixXd pooledCovariance = Eigen::MatrixXd::Zero(size, size);
    for (const Eigen::MatrixXd& scatter : scatters) pooledCovariance += scatter / counts.sum();
    pool.runTasks(std::ssize(modes), [&](int64_t index, int) {
        const double count = counts[modes[index]];
        Eigen::MatrixXd covariance = (scatters[index] + size * pooledCovariance) / (count + size);
        covariance.diagonal().array() += kFeatureVarianceFloor;
        const Eigen::LLT<Eigen::MatrixXd> cholesky(covariance);
        const Eigen::MatrixXd precision = cholesky.solve(Eigen::MatrixXd::Identity(size, size));
        Eigen::MatrixXf::Map(&mixture.precisions[index * size * size], size, size) =
            precision.cast<float>();
        mixture.logWeights[index] =
            std::log(count / counts.sum()) - cholesky.matrixLLT().diagonal().array().log().sum();
    });
    return mixture;
}

Eigen::MatrixXf assignModes(const Eigen::MatrixXf& samples, int maxModeCount, ThreadPool& pool,
                            const JobControl& job) {
    constexpr int kIterationCount = 10;
    if (maxModeCount == 1) return Eigen::MatrixXf::Ones(1, samples.cols());
    Eigen::MatrixXf responsibilities =
        runKMeans(samples, chooseInitialCentres(samples, maxModeCount));
    for (int iteration = 0; iteration < kIterationCount; ++iteration) {
        job.throwIfCancelled();
        responsibilities = computeResponsibilities(
            samples, estimateMixture(samples, responsibilities, pool), pool);
    }
    return responsibilities;
}

}  // namespace mscred
