#include "tests/reference/network.h"

#include <cmath>
#include <utility>

#include "tests/reference/statistics.h"

namespace mscred::reference {
namespace {

size_t getLayerWeightCount(const ConvSpec& spec) {
    return spec.geometry.getWeightCount();
}

size_t getLayerWeightCount(const LstmSpec& spec) {
    return spec.getWeightCount();
}

FeatureMaps concatenateChannels(const FeatureMaps& a, const FeatureMaps& b) {
    FeatureMaps concatenated{
        a.imageCount, {a.shape.height, a.shape.width, a.shape.channelCount + b.shape.channelCount}};
    auto destination = concatenated.values.begin();
    for (size_t p = 0; p < a.getPixelCount(); ++p)
        for (const FeatureMaps* part : {&a, &b})
            destination = std::copy_n(&part->values[p * part->shape.channelCount],
                                      part->shape.channelCount, destination);
    return concatenated;
}

}  // namespace

template <typename Spec>
ValueSpan NetworkPass::getLayerWeights(const Spec& spec, size_t offset) const {
    return ValueSpan(parameters_).subspan(offset, getLayerWeightCount(spec));
}

void NetworkPass::planLevels(const NetworkConfig& config, int windowCount) {
    FeatureMapShape shape{config.sensorCount, config.sensorCount, config.scaleCount};
    for (int l = 0; l < kLevelCount; ++l) {
        const int channelCount = config.width << l;
        const int kernelSize = l < 2 ? 3 : 2;
        const int stride = l == 0 ? 1 : 2;
        const int upsampledChannelCount = l + 1 < kLevelCount ? channelCount : 0;
        Level& level = levels_[l];
        level.encoder = {
            .geometry = ConvGeometry::makeSamePadded(shape, channelCount, kernelSize, stride),
            .hasSelu = true,
            .seluInputChannelCount = l == 0 ? 0 : shape.channelCount};
        level.decoder = {.geometry = ConvGeometry::makeSamePadded(
                             shape, upsampledChannelCount + channelCount, kernelSize, stride),
                         .isTransposed = true,
                         .hasSelu = l > 0 || config.hasSeluOutput,
                         .seluInputChannelCount = upsampledChannelCount};
        shape = level.encoder.geometry.convOutput;
        level.convLstm = {shape, windowCount, config.sequenceLength, windowCount, true};
    }
    size_t nextOffset = 0;
    for (Level& l : levels_)
        l.encoderOffset = std::exchange(nextOffset, nextOffset + getLayerWeightCount(l.encoder));
    for (Level& l : levels_)
        l.convLstmOffset = std::exchange(nextOffset, nextOffset + getLayerWeightCount(l.convLstm));
    for (Level& l : levels_)
        l.decoderOffset = std::exchange(nextOffset, nextOffset + getLayerWeightCount(l.decoder));
}

NetworkPass::NetworkPass(const ModelShape& shape, Values parameters, ValueSpan series,
                         std::span<const int32_t> windowEndRows)
    : parameters_(std::move(parameters)) {
    const int windowCount = static_cast<int>(windowEndRows.size());
    planLevels(shape.network, windowCount);
    std::vector<int32_t> frameEndRows;
    for (int lag = shape.network.sequenceLength - 1; lag >= 0; --lag)
        for (const int32_t windowEndRow : windowEndRows)
            frameEndRows.push_back(windowEndRow - lag * shape.frameStride);

    FeatureMaps x =
        computeSignatures(shape.signature, series, shape.network.sensorCount, frameEndRows);
    target_ = x.sliceImages(x.imageCount - windowCount, windowCount);
    for (Level& level : levels_) {
        level.encoderInput = x;
        x = level.encoded =
            runForward(level.encoder, getLayerWeights(level.encoder, level.encoderOffset), x);
    }
    for (int l = kLevelCount - 1; l >= 0; --l) {
        Level& level = levels_[l];
        const FeatureMaps attentionOutput = runForward(
            level.convLstm, getLayerWeights(level.convLstm, level.convLstmOffset), level.encoded);
        level.decoderInput =
            l + 1 < kLevelCount ? concatenateChannels(output_, attentionOutput) : attentionOutput;
        output_ = runForward(level.decoder, getLayerWeights(level.decoder, level.decoderOffset),
                             level.decoderInput);
    }
}

double NetworkPass::computeLoss() const {
    double sum = 0;
    for (size_t e = 0; e < output_.values.size(); ++e)
        sum += std::pow(output_.values[e] - target_.values[e], 2);
    return sum / output_.values.size();
}

Values NetworkPass::computeGradients() const {
    Values parameterGradients(parameters_.size());
    const auto backpropagateLayer = [&](const auto& spec, size_t offset, const FeatureMaps& x,
                                        const FeatureMaps& dy) {
        const Gradients layerGradients = runBackward(spec, getLayerWeights(spec, offset), x, dy);
        std::ranges::copy(layerGradients.weights, &parameterGradients[offset]);
        return layerGradients.input;
    };

    FeatureMaps dy = output_;
    for (size_t e = 0; e < dy.values.size(); ++e)
        dy.values[e] = 2 * (output_.values[e] - target_.values[e]) / dy.values.size();
    if (levels_[0].decoder.hasSelu) applySeluDerivative(dy, output_, dy.shape.channelCount);

    std::vector<FeatureMaps> dEncoded;
    for (const Level& level : levels_) {
        const FeatureMaps dConcatenated =
            backpropagateLayer(level.decoder, level.decoderOffset, level.decoderInput, dy);
        const int upsampledChannelCount = level.decoder.seluInputChannelCount;
        const FeatureMaps dAttentionOutput =
            dConcatenated.sliceChannels(upsampledChannelCount, level.convLstm.shape.channelCount);
        dEncoded.push_back(backpropagateLayer(level.convLstm, level.convLstmOffset, level.encoded,
                                              dAttentionOutput));
        if (upsampledChannelCount > 0) dy = dConcatenated.sliceChannels(0, upsampledChannelCount);
    }
    for (int l = kLevelCount - 1; l >= 0; --l) {
        const Level& level = levels_[l];
        const FeatureMaps dx =
            backpropagateLayer(level.encoder, level.encoderOffset, level.encoderInput, dEncoded[l]);
        if (l > 0) addElementwise(dEncoded[l - 1].values, dx.values);
    }
    return parameterGradients;
}

}  // namespace mscred::reference
