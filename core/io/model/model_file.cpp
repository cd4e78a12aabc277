#include "core/io/model/model_file.h"

#include "core/base/atomic_file.h"
#include "core/io/model/checksummed_file.h"
#include "core/io/model/hdf5_fields.h"
#include "core/io/model/model_layout.h"

namespace mscred {
namespace {

constexpr FileFormat kModelFormat{"mscred-model", "model", 3};
constexpr FileFormat kCheckpointFormat{"mscred-checkpoint", "checkpoint", 3};

template <typename Fields>
void visitOptimiser(hid_t root, auto& optimiser, int64_t& jobHash, hsize_t parameterCount) {
    Fields group(root, "learner");
    group.visitNumber("job", jobHash);
    group.visitNumber("steps", optimiser.iterationCount);
    group.visitArray("parameters", optimiser.parameters, {parameterCount});
    group.visitArray("first_moments", optimiser.firstMoments, {parameterCount});
    group.visitArray("second_moments", optimiser.secondMoments, {parameterCount});
}

}  // namespace

std::string serialiseModel(const Model& model) {
    return serialiseWithChecksum(kModelFormat, [&](hid_t root) { writeModelGroups(root, model); });
}

Model deserialiseModel(std::string_view image, std::string_view fileName) {
    Model model;
    deserialiseWithChecksum(kModelFormat, image, fileName,
                            [&](hid_t root) { model = readModelGroups(root); });
    return model;
}

void saveModel(const Model& model, const std::filesystem::path& path) {
    writeFileAtomically(path, serialiseModel(model));
}

Model loadModel(const std::filesystem::path& path) {
    return deserialiseModel(readFileBytes(path), path.string());
}

bool isModelFile(const std::filesystem::path& path) {
    return isFileOfFormat(path, kModelFormat);
}

bool isModelImage(std::string_view image) {
    return hasFormatIdentifier(image, kModelFormat);
}

bool isCheckpointFile(const std::filesystem::path& path) {
    return isFileOfFormat(path, kCheckpointFormat);
}

void saveCheckpoint(const Checkpoint& checkpoint, const std::filesystem::path& path) {
    const auto writeContent = [&](hid_t root) {
        auto jobHash = static_cast<int64_t>(checkpoint.jobHash);
        writeModelGroups(root, checkpoint.bestModel);
        visitOptimiser<FieldWriter>(root, checkpoint.optimiser, jobHash,
                                    checkpoint.bestModel.parameters.size());
    };
    writeFileAtomically(path, serialiseWithChecksum(kCheckpointFormat, writeContent));
}

Checkpoint loadCheckpoint(const std::filesystem::path& path) {
    Checkpoint checkpoint;
    deserialiseWithChecksum(kCheckpointFormat, readFileBytes(path), path.string(), [&](hid_t root) {
        int64_t jobHash = 0;
        checkpoint.bestModel = readModelGroups(root);
        visitOptimiser<FieldReader>(root, checkpoint.optimiser, jobHash,
                                    checkpoint.bestModel.parameters.size());
        checkpoint.jobHash = jobHash;
    });
    return checkpoint;
}

}  // namespace mscred
