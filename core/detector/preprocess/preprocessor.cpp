#include "core/detector/preprocess/preprocessor.h"

#include <algorithm>
#include <mutex>
#include <optional>

#include "core/base/host_memory.h"
#include "core/detector/preprocess/missing_value_imputer.h"
#include "core/detector/preprocess/rounding_compensator.h"
#include "core/detector/preprocess/sensor_block.h"
#include "core/timeseries/limits.h"

namespace mscred {
namespace {

/// One thread's working memory for preprocessing blocks.
class BlockWorkspace {
public:
    SensorBlock sensors;
    Eigen::MatrixXf values;  ///< [kBlockLength, sensors], with 0 where a value is missing.
    MissingMask missing;     ///< Valid only where combineSensors() returned true.

    /// Computes `values` from `sensors`. Returns whether any value is missing.
    bool combineSensors(const PreprocessingParameters& parameters) {
        const bool isFiltered = parameters.hasInnovationFilter();
        Eigen::MatrixXf& inputs = isFiltered ? sensors.innovations : sensors.standardisedValues;
        const bool hasMissingValues = std::isnan(inputs.sum());
        if (hasMissingValues) {
            missing = inputs.array().isNaN();
            inputs = missing.select(0.0F, inputs);
            sensors.standardisedValues =
                missing.select(isFiltered ? NAN : 0.0F, sensors.standardisedValues);
        }
        const bool isRounded = sensors.roundingErrors.size() > 0;
        if (isRounded) {
            if (!compensator_) compensator_.emplace(parameters);
            compensator_->shrinkInnovations(sensors);
        }
        if (isFiltered)
            whitenValues(parameters, hasMissingValues);
        else
            values = sensors.standardisedValues;
        values = values.cwiseMax(-kMaxSeriesMagnitude).cwiseMin(kMaxSeriesMagnitude);
        if (!isRounded) return hasMissingValues;
        if (!hasMissingValues) missing.setConstant(values.rows(), values.cols(), false);
        RoundingCompensator::maskCoarseValues(sensors, missing);
        return missing.any();
    }

private:
    MissingValueImputer& getImputer(const PreprocessingParameters& parameters) {
        return imputer_ ? *imputer_ : imputer_.emplace(parameters);
    }

    void whitenValues(const PreprocessingParameters& parameters, bool hasMissingValues) {
        const int sensorCount = sensors.innovations.cols();
        values.noalias() =
            sensors.innovations * mapSquareMatrix(parameters.innovationWhitening, sensorCount);
        if (hasMissingValues) getImputer(parameters).rescaleInnovationVariance(values, missing);
        Eigen::MatrixXf& standardised = sensors.standardisedValues;
        if (std::isnan(standardised.sum())) {
            const MissingMask unknown = standardised.array().isNaN();
            standardised = unknown.select(0.0F, standardised);
            getImputer(parameters).imputeConditionalMeans(standardised, unknown);
        }
        const auto whitening = mapSquareMatrix(parameters.valueWhitening, sensorCount);
        exceedances_.noalias() = standardised * whitening;
        for (int sensor = 0; sensor < sensorCount; ++sensor) {
            auto column = exceedances_.col(sensor);
            column -= column.cwiseMax(parameters.lowerControlLimit[sensor])
                          .cwiseMin(parameters.upperControlLimit[sensor]);
        }
        if (sensors.roundingErrors.size() > 0) {
            const Eigen::MatrixXf margins =
                (sensors.roundingErrors.cwiseAbs2() * whitening.cwiseAbs2()).cwiseSqrt();
            exceedances_ -= exceedances_.cwiseMax(-margins).cwiseMin(margins);
        }
        if (parameters.scalesExceedanceUniformly) {
            const Eigen::ArrayXf maxima = exceedances_.cwiseAbs().rowwise().maxCoeff();
            exceedances_.array().colwise() *= kExceedanceLimit / maxima.max(kExceedanceLimit);
        }
        values += exceedances_.cwiseMax(-kExceedanceLimit).cwiseMin(kExceedanceLimit);
        if (hasMissingValues) values = missing.select(0.0F, values);
    }

    Eigen::MatrixXf exceedances_;
    std::optional<MissingValueImputer> imputer_;
    std::optional<RoundingCompensator> compensator_;
};

PreprocessedSeries allocateSeries(const StepBatch& batch, bool bridgesGaps) {
    PreprocessedSeries series{.sensorCount = batch.getSensorCount()};
    for (const auto [first, end] : batch.segments) {
        const StepIndex batchFirst = std::max(first, batch.steps.first);
        const BufferIndex position(series.getLength());
        series.segments.push_back({position - (batchFirst - first), position + (end - batchFirst)});
    }
    if (bridgesGaps && !series.segments.empty())
        series.segments = {
            {BufferIndex(-batch.steps.first.getValue()), series.segments.back().end}};
    // A double for each cell covers these floats and the contributions that follow.
    checkFreeMemory(series.getLength(), series.sensorCount);
    resizeWithHugePages(series.values, series.getLength() * series.sensorCount, 0.0F);
    return series;
}

}  // namespace

Preprocessor::Preprocessor(const PreprocessingParameters& parameters, const DetectorConfig& config,
                           std::span<const OutlierBounds> outlierBounds)
    : parameters_(parameters),
      signature_(config.shape.signature),
      bridgesGaps_(config.bridgesGaps),
      outlierBounds_(outlierBounds),
      history_(parameters.offset.size()),
      missingValueAges_(parameters.offset.size(), signature_.getMaxScaleLength()) {}

Preprocessor::~Preprocessor() = default;

PreprocessedSeries Preprocessor::push(const StepBatch& batch, ThreadPool& pool,
                                      const JobControl& job) {
    PreprocessedSeries series = allocateSeries(batch, bridgesGaps_);
    const int sensorCount = series.sensorCount;
    const std::vector<StepBlock> blocks = splitIntoBlocks(batch.segments, batch.steps.first);
    std::vector<int64_t> cellOffsets{0};
    for (const StepBlock& block : blocks)
        cellOffsets.push_back(cellOffsets.back() + block.steps.getLength() * sensorCount);

    std::once_flag maskAllocation;
    const auto allocateMask = [&] { series.missingMask.resize(series.values.size()); };
    std::vector<BlockWorkspace> workspaces(pool.getWorkerCount());
    constexpr int64_t kBlocksPerTask = 16;
    pool.runTasks(ceilDiv(std::ssize(blocks), kBlocksPerTask), [&](int64_t task, int workerIndex) {
        BlockWorkspace& workspace = workspaces[workerIndex];
        const int64_t endBlock = std::min((task + 1) * kBlocksPerTask, std::ssize(blocks));
        for (int64_t block = task * kBlocksPerTask; block < endBlock; ++block) {
            job.throwIfCancelled();
            workspace.sensors.computeValues(batch, blocks[block], parameters_, outlierBounds_,
                                            history_);
            const bool hasMissingValues = workspace.combineSensors(parameters_);
            const int64_t length = blocks[block].steps.getLength();
            Eigen::Map<Eigen::MatrixXf>(&series.values[cellOffsets[block]], sensorCount, length) =
                workspace.values.topRows(length).transpose();
            if (!hasMissingValues) continue;
            std::call_once(maskAllocation, allocateMask);
            Eigen::Map<Eigen::ArrayXX<uint8_t>>(&series.missingMask[cellOffsets[block]],
                                                sensorCount, length) =
                workspace.missing.topRows(length).transpose().cast<uint8_t>();
        }
    });
    if (std::ranges::min(missingValueAges_) < signature_.getMaxScaleLength()) allocateMask();
    if (!series.missingMask.empty()) dilateMissingMask(series);
    for (int sensor = 0; sensor < sensorCount; ++sensor)
        history_[sensor].appendBatch(batch, sensor);
    return series;
}

/// Replaces the flag of each missing value by one bit for each scale, in every frame whose scale
/// contains that value.
void Preprocessor::dilateMissingMask(PreprocessedSeries& series) {
    const int maxAge = signature_.getMaxScaleLength();
    std::vector<uint8_t> scaleBitsByAge(maxAge + 1);
    for (int scale = 0; scale < signature_.scaleCount; ++scale)
        for (int age = 0; age < signature_.scaleLengths[scale]; ++age)
            scaleBitsByAge[age] |= 1 << scale;
    for (const auto [first, end] : series.segments) {
        if (first >= BufferIndex()) std::ranges::fill(missingValueAges_, maxAge);
        for (BufferIndex position = std::max(first, BufferIndex()); position < end; ++position) {
            uint8_t* flags = &series.missingMask[position.getValue() * series.sensorCount];
            for (int sensor = 0; sensor < series.sensorCount; ++sensor) {
                int& age = missingValueAges_[sensor];
                age = flags[sensor] != 0 ? 0 : std::min(age + 1, maxAge);
                flags[sensor] = scaleBitsByAge[age];
            }
        }
    }
}

}  // namespace mscred
