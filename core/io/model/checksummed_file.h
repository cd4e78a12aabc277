#pragma once

#include <filesystem>
#include <functional>

#include "core/io/hdf5/hdf5.h"

namespace mscred {

/// A format of HDF5 file that this program writes. The root attributes `format` and
/// `format_version` identify it, and a trailer contains the CRC-32 of all preceding bytes, so that
/// a corrupt file is rejected before the HDF5 library parses it.
struct FileFormat {
    std::string_view name;         ///< The value of the attribute `format`.
    std::string_view displayName;  ///< For error messages, such as "model".
    int32_t version = 0;  ///< The version that is written, which is also the newest that is read.
};

/// Returns the bytes of a file whose content, apart from the format attributes, `writeContent`
/// writes.
std::string serialiseWithChecksum(const FileFormat& format,
                                  const std::function<void(hid_t root)>& writeContent);

/// Validates the checksum, format and version of the file `image`, and then calls `readContent`.
/// Every InputError, including those from `readContent`, gets a prefix with `fileName`.
void deserialiseWithChecksum(const FileFormat& format, std::string_view image,
                             std::string_view fileName,
                             const std::function<void(hid_t root)>& readContent);

/// Whether `image` starts like an HDF5 file of this format. It may be truncated or corrupt, since
/// the HDF5 library does not parse it.
bool hasFormatIdentifier(std::string_view image, const FileFormat& format);
/// Applies hasFormatIdentifier() to a regular file.
bool isFileOfFormat(const std::filesystem::path& path, const FileFormat& format);

/// Opens the HDF5 file whose bytes are `image`, in this process and without validation.
hdf5::Handle openFileImage(std::string_view image);

int32_t readFormatVersion(hid_t root);

/// Throws InputError if the file cannot be read or exceeds 2 GiB.
std::string readFileBytes(const std::filesystem::path& path);

}  // namespace mscred
