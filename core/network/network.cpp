#include "core/network/network.h"

#include <algorithm>
#include <format>
#include <stdexcept>

namespace mscred {
namespace {

// The encoder and decoder layers depend on each other sequentially and run on the main queue. The
// ConvLSTMs are mutually independent, so each has its own queue.
constexpr int kMainQueue = 0;
static_assert(Network::kWeightGradientQueue < kQueueCount);

constexpr int getConvLstmQueue(int level) {
    return level + 1;
}

void planTensor(Tensor& tensor, ElementType type, int imageCount, FeatureMapShape shape,
                MemoryPlan& plan) {
    tensor = {nullptr,           type, imageCount, shape.height, shape.width, shape.channelCount,
              shape.channelCount};
    plan.reserveBuffer(tensor.data, tensor.getByteCount());
}

int64_t findParameterOffset(std::span<const ParameterBlock> blocks, std::string_view moduleName,
                            int level) {
    const std::string prefix = std::format("{}.{}.", moduleName, level);
    return std::ranges::find_if(
               blocks, [&](const ParameterBlock& block) { return block.name.starts_with(prefix); })
        ->offset;
}

}  // namespace

Network::Network(Backend& backend, const NetworkConfig& config, int windowCount, Mode mode,
                 MemoryPlan& plan)
    : backend_(backend),
      isTraining_(mode == Mode::Training),
      parameterBlocks_(listParameterBlocks(config)),
      parameterCount_(countParameters(config)) {
    const int framesPerStep = isTraining_ ? windowCount : 1;
    const FeatureMapShape frameShape = config.getEncoderGeometry(0).convInput;
    const size_t parameterBytes = parameterCount_ * sizeof(float);
    plan.reserveBuffer(parameters_, parameterBytes);
    const LstmSpec sequenceSpec{frameShape, windowCount, config.sequenceLength, framesPerStep};
    planTensor(frames_, ElementType::Float32, sequenceSpec.getFrameCount(), frameShape, plan);
    planTensor(output_, ElementType::Float32, windowCount, frameShape, plan);
    if (isTraining_) {
        plan.reserveBuffer(gradients_, parameterBytes);
        planTensor(dOutput_, ElementType::Float32, windowCount, frameShape, plan);
    }
    for (int level = 0; level < kLevelCount; ++level) planLevel(level, config, framesPerStep, plan);
    for (int queueIndex = 0; queueIndex < kQueueCount; ++queueIndex)
        plan.reserveBuffer(scratch_[queueIndex], scratchBytes_[queueIndex]);
}

void Network::planLevel(int level, const NetworkConfig& config, int framesPerStep,
                        MemoryPlan& plan) {
    Level& currentLevel = levels_[level];
    const ElementType type = backend_.getActivationType();
    const ElementType previousLevelType = level == 0 ? ElementType::Float32 : type;
    const ConvGeometry encoderGeometry = config.getEncoderGeometry(level);
    const ConvGeometry decoderGeometry = config.getDecoderGeometry(level);
    const int windowCount = output_.imageCount;

    const auto bindLayer = [&](auto& boundLayer, auto layer, const char* moduleName,
                               int queueIndex) {
        const LayerMemorySizes memorySizes = layer->getMemorySizes();
        boundLayer.layer = std::move(layer);
        boundLayer.parameterOffset = findParameterOffset(parameterBlocks_, moduleName, level);
        plan.reserveBuffer(boundLayer.packed, memorySizes.packedBytes);
        plan.reserveBuffer(boundLayer.saved, memorySizes.savedBytes);
        scratchBytes_[queueIndex] = std::max(scratchBytes_[queueIndex], memorySizes.scratchBytes);
        scratchBytes_[kWeightGradientQueue] = scratchBytes_[kMainQueue];
    };
    bindLayer(currentLevel.encoder,
              backend_.makeConvLayer(
                  {.geometry = encoderGeometry,
                   .imageCount = frames_.imageCount,
                   .hasSelu = true,
                   .seluInputChannelCount = level == 0 ? 0 : encoderGeometry.convInput.channelCount,
                   .isTraining = isTraining_,
                   .inputType = previousLevelType,
                   .outputType = type}),
              "encoder", kMainQueue);
    bindLayer(currentLevel.convLstm,
              backend_.makeLstmLayer({.shape = encoderGeometry.convOutput,
                                      .windowCount = windowCount,
                                      .sequenceLength = config.sequenceLength,
                                      .framesPerStep = framesPerStep,
                                      .hasSeluInput = true,
                                      .isTraining = isTraining_,
                                      .type = type}),
              "memory", getConvLstmQueue(level));
    bindLayer(
        currentLevel.decoder,
        backend_.makeConvLayer({.geometry = decoderGeometry,
                                .imageCount = windowCount,
                                .isTransposed = true,
                                .hasSelu = level > 0 || config.hasSeluOutput,
                                .seluInputChannelCount = decoderGeometry.convOutput.channelCount -
                                                         encoderGeometry.convOutput.channelCount,
                                .isTraining = isTraining_,
                                .inputType = type,
                                .outputType = previousLevelType}),
        "decoder", kMainQueue);

    planTensor(currentLevel.encoded, type, frames_.imageCount, encoderGeometry.convOutput, plan);
    planTensor(currentLevel.concatenated, type, windowCount, decoderGeometry.convOutput, plan);
    if (isTraining_) {
        planTensor(currentLevel.dEncoded, type, frames_.imageCount, encoderGeometry.convOutput,
                   plan);
        planTensor(currentLevel.dConcatenated, type, windowCount, decoderGeometry.convOutput, plan);
    }
}

void Network::uploadParameterArray(float* destination, std::span<const float> values) const {
    if (values.size() != parameterCount_) {
        throw std::invalid_argument(std::format("values.size() is {}; expected parameterCount = {}",
                                                values.size(), parameterCount_));
    }
    backend_.copyToDevice(destination, values.data(), values.size_bytes());
}

Tensor Network::getTarget() const {
    return frames_.sliceImages(frames_.imageCount - output_.imageCount, output_.imageCount);
}

const Tensor& Network::getEncoderInput(int level) const {
    return level == 0 ? frames_ : levels_[level - 1].encoded;
}

Tensor Network::getDecoderOutput(int level, Tensor Level::* concatenated) const {
    if (level == 0) return concatenated == &Level::concatenated ? output_ : dOutput_;
    const Level& previousLevel = levels_[level - 1];
    return (previousLevel.*concatenated).sliceChannels(0, previousLevel.encoded.channelCount);
}

Tensor Network::getAttentionOutput(int level, Tensor Level::* concatenated) const {
    const Tensor& tensor = levels_[level].*concatenated;
    const int channelCount = levels_[level].encoded.channelCount;
    return tensor.sliceChannels(tensor.channelCount - channelCount, channelCount);
}

template <typename LayerType>
LayerBuffers Network::bindLayerToQueue(int queueIndex, const BoundLayer<LayerType>& boundLayer) {
    backend_.selectQueue(queueIndex);
    return {parameters_ + boundLayer.parameterOffset, boundLayer.packed, boundLayer.saved,
            scratch_[queueIndex]};
}

void Network::addQueueDependency(int producerQueue, int consumerQueue) {
    backend_.selectQueue(consumerQueue);
    backend_.waitForQueue(producerQueue);
}

// Each layer packs its weights on a queue that runForward() waits for before it runs that layer.
void Network::packWeights() {
    for (int level = 0; level < kLevelCount; ++level)
        addQueueDependency(kMainQueue, getConvLstmQueue(level));
    for (int level = 0; level < kLevelCount; ++level) {
        const Level& currentLevel = levels_[level];
        currentLevel.encoder.layer->packWeights(
            bindLayerToQueue(getConvLstmQueue(level), currentLevel.encoder));
        addQueueDependency(getConvLstmQueue(level), kMainQueue);
        currentLevel.convLstm.layer->packWeights(
            bindLayerToQueue(getConvLstmQueue(level), currentLevel.convLstm));
        currentLevel.decoder.layer->packWeights(
            bindLayerToQueue(getConvLstmQueue(level), currentLevel.decoder));
    }
    backend_.selectQueue(kMainQueue);
    if (isTraining_) return;
    for (int level = 0; level < kLevelCount; ++level)
        backend_.waitForQueue(getConvLstmQueue(level));
}

void Network::runForward() {
    for (int level = 0; level < kLevelCount; ++level) {
        const Level& currentLevel = levels_[level];
        backend_.beginStage(Stage::Encoder);
        currentLevel.encoder.layer->runForward(bindLayerToQueue(kMainQueue, currentLevel.encoder),
                                               getEncoderInput(level), currentLevel.encoded);
        addQueueDependency(kMainQueue, getConvLstmQueue(level));
        backend_.beginStage(Stage::ConvLstm);
        currentLevel.convLstm.layer->runForward(
            bindLayerToQueue(getConvLstmQueue(level), currentLevel.convLstm), currentLevel.encoded,
            getAttentionOutput(level, &Level::concatenated));
    }
    backend_.beginStage(Stage::Decoder);
    for (int level = kLevelCount - 1; level >= 0; --level) {
        const Level& currentLevel = levels_[level];
        addQueueDependency(getConvLstmQueue(level), kMainQueue);
        currentLevel.decoder.layer->runForward(bindLayerToQueue(kMainQueue, currentLevel.decoder),
                                               currentLevel.concatenated,
                                               getDecoderOutput(level, &Level::concatenated));
    }
}

void Network::runBackward() {
    backend_.beginStage(Stage::Backward);
    backpropagateDecoder();
    backpropagateEncoder();
    for (int queueIndex = 1; queueIndex < kQueueCount; ++queueIndex)
        addQueueDependency(queueIndex, kMainQueue);
}

void Network::computeFrameGradient(const Tensor& dFrames) {
    const Level& firstLevel = levels_[0];
    firstLevel.encoder.layer->computeInputGradient(bindLayerToQueue(kMainQueue, firstLevel.encoder),
                                                   frames_, firstLevel.dEncoded, dFrames, false);
}

void Network::backpropagateDecoder() {
    for (int level = 0; level < kLevelCount; ++level) {
        const Level& currentLevel = levels_[level];
        const Tensor dy = getDecoderOutput(level, &Level::dConcatenated);
        addQueueDependency(kMainQueue, kWeightGradientQueue);
        currentLevel.decoder.layer->computeInputGradient(
            bindLayerToQueue(kMainQueue, currentLevel.decoder), currentLevel.concatenated, dy,
            currentLevel.dConcatenated, false);
        currentLevel.decoder.layer->computeWeightGradient(
            bindLayerToQueue(kWeightGradientQueue, currentLevel.decoder), currentLevel.concatenated,
            dy, gradients_ + currentLevel.decoder.parameterOffset);
        addQueueDependency(kMainQueue, getConvLstmQueue(level));
        currentLevel.convLstm.layer->computeInputGradient(
            bindLayerToQueue(getConvLstmQueue(level), currentLevel.convLstm), currentLevel.encoded,
            getAttentionOutput(level, &Level::dConcatenated), currentLevel.dEncoded);
    }
}

void Network::backpropagateEncoder() {
    for (int level = kLevelCount - 1; level >= 0; --level) {
        const Level& currentLevel = levels_[level];
        addQueueDependency(getConvLstmQueue(level), kMainQueue);
        currentLevel.convLstm.layer->computeWeightGradient(
            bindLayerToQueue(getConvLstmQueue(level), currentLevel.convLstm), currentLevel.encoded,
            gradients_ + currentLevel.convLstm.parameterOffset);
        if (level + 1 < kLevelCount) {
            const Level& nextLevel = levels_[level + 1];
            nextLevel.encoder.layer->computeInputGradient(
                bindLayerToQueue(kMainQueue, nextLevel.encoder), currentLevel.encoded,
                nextLevel.dEncoded, currentLevel.dEncoded, true);
        }
        // The weight gradient of level 0 is the last operation and has nothing to overlap with, so
        // it runs on the main queue instead of waiting behind the other weight gradients.
        const int queueIndex = level == 0 ? kMainQueue : kWeightGradientQueue;
        if (queueIndex != kMainQueue) addQueueDependency(kMainQueue, queueIndex);
        currentLevel.encoder.layer->computeWeightGradient(
            bindLayerToQueue(queueIndex, currentLevel.encoder), getEncoderInput(level),
            currentLevel.dEncoded, gradients_ + currentLevel.encoder.parameterOffset);
    }
}

}  // namespace mscred
