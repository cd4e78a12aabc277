#include "core/io/model/checksummed_file.h"

#include <zlib.h>

#include <cstring>
#include <format>
#include <fstream>

#include "core/base/errors.h"

namespace mscred {
namespace {

constexpr std::string_view kHdf5Signature = "\x89HDF\r\n\x1a\n";
constexpr std::string_view kTrailerTag = "\nCRC-32 ";
constexpr size_t kTrailerBytes = kTrailerTag.size() + 8;
/// The root attributes are written first, so they are within this many bytes of the start.
constexpr size_t kIdentifierSearchBytes = 4096;

std::string computeTrailer(std::string_view content) {
    const auto* data = reinterpret_cast<const Bytef*>(content.data());
    return std::format("{}{:08x}", kTrailerTag, crc32_z(0, data, content.size()));
}

bool hasFormatAttribute(hid_t root, const FileFormat& format) {
    return hdf5::hasAttribute(root, "format") &&
           hdf5::readStrings(hdf5::openAttribute(root, "format"), 1) ==
               std::vector{std::string(format.name)};
}

hdf5::Handle openValidatedImage(const FileFormat& format, std::string_view image) {
    const size_t contentBytes = image.size() - std::min(image.size(), kTrailerBytes);
    const std::string_view trailer = image.substr(contentBytes);
    const bool hasTrailer = trailer.starts_with(kTrailerTag);
    if (hasTrailer && trailer != computeTrailer(image.substr(0, contentBytes)))
        throw InputError("It is damaged, or was edited: its checksum does not match.");
    const std::string wrongFormatMessage =
        std::format("It is not an MSCRED {}.", format.displayName);
    if (!image.starts_with(kHdf5Signature)) throw InputError(wrongFormatMessage);

    hdf5::Handle file = openFileImage(image);
    if (!hasFormatAttribute(file, format)) throw InputError(wrongFormatMessage);
    if (readFormatVersion(file) > format.version) {
        throw InputError(std::format(
            "It has a newer format than this program, which reads up to version {}. Update MSCRED.",
            format.version));
    }
    if (!hasTrailer) throw InputError("It is truncated, or was edited: its checksum is missing.");
    return file;
}

}  // namespace

std::string serialiseWithChecksum(const FileFormat& format,
                                  const std::function<void(hid_t root)>& writeContent) {
    std::string image;
    {
        const hdf5::Handle file = hdf5::createMemoryFile();
        hdf5::writeStringAttribute(file, "format", std::string(format.name));
        hdf5::writeNumberAttribute(file, "format_version", format.version);
        writeContent(file);
        image = hdf5::getFileImage(file);
    }
    // Appending reallocates `image`. The file is closed first, so that at most two copies exist.
    image += computeTrailer(image);
    return image;
}

void deserialiseWithChecksum(const FileFormat& format, std::string_view image,
                             std::string_view fileName,
                             const std::function<void(hid_t root)>& readContent) {
    try {
        readContent(openValidatedImage(format, image));
    } catch (const InputError& error) {
        throw prefixErrorMessage(std::format("Cannot load {}. ", fileName), error);
    }
}

bool hasFormatIdentifier(std::string_view image, const FileFormat& format) {
    return image.starts_with(kHdf5Signature) &&
           image.substr(0, kIdentifierSearchBytes).contains(format.name);
}

bool isFileOfFormat(const std::filesystem::path& path, const FileFormat& format) {
    if (std::error_code error; !std::filesystem::is_regular_file(path, error)) return false;
    std::string header(kIdentifierSearchBytes, '\0');
    std::ifstream(path, std::ios::binary).read(header.data(), std::ssize(header));
    return hasFormatIdentifier(header, format);
}

hdf5::Handle openFileImage(std::string_view image) {
    // Creating a file disables the library's error output, and its identifier gives a unique name.
    const hdf5::Handle placeholderFile = hdf5::createMemoryFile();
    const std::string uniqueName = std::format("image-{}", static_cast<hid_t>(placeholderFile));
    const hdf5::Handle accessProperties(H5Pcreate(H5P_FILE_ACCESS), "open it");
    hdf5::checkStatus(H5Pset_fapl_core(accessProperties, 1, false), "open it");
    hdf5::checkStatus(
        H5Pset_file_image(accessProperties, const_cast<char*>(image.data()), image.size()),
        "open it");
    return {H5Fopen(uniqueName.c_str(), H5F_ACC_RDONLY, accessProperties),
            "open it, as it is truncated or damaged"};
}

int32_t readFormatVersion(hid_t root) {
    const auto version = hdf5::readNumbers<int32_t>(hdf5::openAttribute(root, "format_version"), 1);
    if (version.empty()) throw InputError("It has no format version.");
    return version[0];
}

std::string readFileBytes(const std::filesystem::path& path) {
    constexpr uintmax_t kMaxFileBytes = uintmax_t{1} << 31;
    std::error_code error;
    const uintmax_t byteCount = std::filesystem::file_size(path, error);
    if (!error && byteCount > kMaxFileBytes)
        error = std::make_error_code(std::errc::file_too_large);
    if (error) throw InputError(std::format("Cannot load {}: {}.", path.string(), error.message()));
    std::string image(byteCount, '\0');
    if (!std::ifstream(path, std::ios::binary).read(image.data(), std::ssize(image)))
        throw InputError(std::format("Cannot load {}: {}.", path.string(), std::strerror(errno)));
    return image;
}

}  // namespace mscred
