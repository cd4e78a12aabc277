#include "core/project/data_file.h"

#include <xxhash.h>

#include <format>
#include <fstream>
#include <memory>

#include "core/base/errors.h"

namespace mscred {
namespace {

DataFile identifyFile(const std::filesystem::path& path, const JobControl& job) {
    DataFile file{path};
    if (!std::filesystem::is_regular_file(path)) return file;
    std::ifstream stream(path, std::ios::binary);
    const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> hashState(XXH3_createState(),
                                                                             XXH3_freeState);
    XXH3_64bits_reset(hashState.get());
    std::vector<char> buffer(size_t{1} << 20);
    while (stream) {
        job.throwIfCancelled();
        stream.read(buffer.data(), std::ssize(buffer));
        XXH3_64bits_update(hashState.get(), buffer.data(), stream.gcount());
        file.byteCount += stream.gcount();
    }
    if (!stream.eof())
        throw InputError("Cannot read " + path.string() + " to compute its content hash.");
    file.contentHash = std::format("{:016x}", XXH3_64bits_digest(hashState.get()));
    return file;
}

}  // namespace

std::vector<DataFile> identifyFiles(const std::vector<std::filesystem::path>& paths,
                                    const JobControl& job) {
    std::vector<DataFile> files;
    files.reserve(paths.size());
    for (const auto& path : paths) files.push_back(identifyFile(path, job));
    return files;
}

}  // namespace mscred
