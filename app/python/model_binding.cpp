// The C interface to the reader of model files. It follows the conventions of binding.cpp.

#include "app/python/error_capture.h"
#include "core/io/model/model_file.h"
#include "core/io/model/weights_file.h"

namespace mscred::binding {

/// A StoredNetwork as C types. mscred/files.py mirrors it.
struct NetworkView {
    int32_t sequenceLength, width, hasSeluOutput, frameStride, isCorrelation, scaleCount;
    const int32_t* scaleLengths;
    const float* parameters;
    int64_t parameterCount;
};

#pragma GCC visibility push(default)
extern "C" {

/// Parses the bytes of a model or weights file. The view is valid only during `receiveNetwork`.
const char* mscredReadNetwork(const char* image, size_t byteCount, const char* fileName,
                              void (*receiveNetwork)(const NetworkView*)) {
    return captureErrorMessage([&] {
        const auto [shape, parameters] = deserialiseNetwork({image, byteCount}, fileName);
        const NetworkView view{.sequenceLength = shape.network.sequenceLength,
                               .width = shape.network.width,
                               .hasSeluOutput = shape.network.hasSeluOutput,
                               .frameStride = shape.frameStride,
                               .isCorrelation = shape.signature.kind == SignatureKind::Correlation,
                               .scaleCount = shape.signature.scaleCount,
                               .scaleLengths = shape.signature.scaleLengths,
                               .parameters = parameters.data(),
                               .parameterCount = std::ssize(parameters)};
        receiveNetwork(&view);
    });
}

const char* mscredIsModelFile(const char* path, bool* isModel) {
    return captureErrorMessage([&] { *isModel = isModelFile(path); });
}
}
#pragma GCC visibility pop

}  // namespace mscred::binding
