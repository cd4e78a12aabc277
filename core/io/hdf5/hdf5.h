#pragma once

#include <hdf5.h>

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

/// An RAII wrapper for the HDF5 C API. Failures throw InputError with the innermost message of the
/// library's error stack; the caller adds the file name. Users of this header must link HDF5::HDF5.
namespace mscred::hdf5 {

/// A scoped, recursive lock on the HDF5 library, which serialises its calls in any case. Every
/// Handle holds one, so no other thread is inside the library while this thread holds the lock.
class LibraryLock {
public:
    LibraryLock();
    ~LibraryLock();
    LibraryLock(const LibraryLock&) = delete;
};

/// Owns an HDF5 identifier of any type, and releases it on destruction.
class Handle {
public:
    /// Throws "Cannot <action>: <cause>" for a negative `id`.
    Handle(hid_t id, std::string_view action);
    Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
    Handle& operator=(Handle&& other) noexcept {
        std::swap(id_, other.id_);
        return *this;
    }
    ~Handle();

    operator hid_t() const { return id_; }

private:
    LibraryLock lock_;
    hid_t id_;
};

/// Throws InputError "Cannot <action>: <cause>" if `status` is negative.
void checkStatus(herr_t status, std::string_view action);

bool isHdf5File(const std::filesystem::path& path);
/// Opens `path` read-only. Call it inside readInSubprocess(), because a corrupt file can crash the
/// library.
Handle openFile(const std::filesystem::path& path);

/// Creates an in-memory file. HDF5 writes are not crash-safe, so callers build the file in memory
/// and write the bytes from getFileImage() atomically.
Handle createMemoryFile();
std::string getFileImage(hid_t file);

Handle createGroup(hid_t parent, const std::string& name);

/// Opens the group or dataset `name`. Links to external files are not followed.
Handle openObject(hid_t parent, const std::string& name);
bool hasChild(hid_t parent, const std::string& name);
bool hasAttribute(hid_t object, const std::string& name);

/// Returns the extents of the dataset or attribute `source`; the result is empty for a scalar.
std::vector<hsize_t> getShape(hid_t source);
Handle getDatatype(hid_t source);

template <typename T>
hid_t getNativeType() {
    if constexpr (std::is_same_v<T, float>)
        return H5T_NATIVE_FLOAT;
    else if constexpr (std::is_same_v<T, double>)
        return H5T_NATIVE_DOUBLE;
    else if constexpr (std::is_same_v<T, uint8_t>)
        return H5T_NATIVE_UINT8;
    else if constexpr (std::is_same_v<T, int32_t>)
        return H5T_NATIVE_INT32;
    else if constexpr (std::is_same_v<T, int64_t>)
        return H5T_NATIVE_INT64;
    else
        static_assert(sizeof(T) == 0, "No HDF5 type");
}

Handle openAttribute(hid_t object, const std::string& name);

/// Returns the element count of the dataset or attribute `source`. Throws InputError if it exceeds
/// `maxElementCount`, so that callers can check it before they allocate.
size_t getElementCount(hid_t source, size_t maxElementCount);
void readAllElements(hid_t source, hid_t memoryType, void* values);

/// Reads all elements of the dataset or attribute `source`, converted to T.
template <typename T>
std::vector<T> readNumbers(hid_t source, size_t maxElementCount) {
    std::vector<T> values(getElementCount(source, maxElementCount));
    if (!values.empty()) readAllElements(source, getNativeType<T>(), values.data());
    return values;
}

/// Reads fixed-length or variable-length strings from the dataset or attribute `source`.
std::vector<std::string> readStrings(hid_t source, size_t maxElementCount);

/// Returns the string in `element`, which was read with the datatype `type`. Frees the library's
/// buffer if the string has variable length.
std::string extractString(hid_t type, const char* element);

Handle writeDataset(hid_t parent, const std::string& name, hid_t type,
                    std::span<const hsize_t> shape, const void* values);
void writeAttribute(hid_t object, const std::string& name, hid_t type, const void* value);

template <typename T>
Handle writeNumbers(hid_t parent, const std::string& name, std::span<const T> values) {
    const hsize_t elementCount = values.size();
    return writeDataset(parent, name, getNativeType<T>(), {&elementCount, 1}, values.data());
}

template <typename T>
void writeNumberAttribute(hid_t object, const std::string& name, T value) {
    writeAttribute(object, name, getNativeType<T>(), &value);
}

/// Writes fixed-length UTF-8 strings, which HDF5 does not store in the file's global heaps.
Handle writeStrings(hid_t parent, const std::string& name, std::span<const std::string> strings);
void writeStringAttribute(hid_t object, const std::string& name, const std::string& text);

}  // namespace mscred::hdf5
