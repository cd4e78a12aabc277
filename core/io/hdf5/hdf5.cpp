#include "core/io/hdf5/hdf5.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <format>
#include <mutex>

#include "core/base/errors.h"

namespace mscred::hdf5 {
namespace {

// A std::recursive_mutex records its owner's thread ID, so a forked child could not unlock it.
std::mutex libraryMutex;
thread_local int lockDepth = 0;

std::string getInnermostErrorMessage() {
    std::string cause = "the HDF5 library reported no cause";
    const auto captureInnermostError = [](unsigned depth, const H5E_error2_t* error, void* text) {
        if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
        return herr_t{0};
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, captureInnermostError, &cause);
    return cause;
}

bool isAttribute(hid_t source) {
    return H5Iget_type(source) == H5I_ATTR;
}

Handle getDataspace(hid_t source) {
    return {isAttribute(source) ? H5Aget_space(source) : H5Dget_space(source),
            "read an HDF5 dataspace"};
}

Handle createStringType(size_t length) {
    Handle type(H5Tcopy(H5T_C_S1), "create an HDF5 string datatype");
    checkStatus(H5Tset_size(type, std::max<size_t>(length, 1)), "create an HDF5 string datatype");
    H5Tset_strpad(type, H5T_STR_NULLPAD);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return type;
}

/// Disables object timestamps, so that equal content produces byte-identical files.
Handle createPropertyListWithoutTimestamps(hid_t listClass) {
    Handle propertyList(H5Pcreate(listClass), "create an HDF5 property list");
    H5Pset_obj_track_times(propertyList, false);
    return propertyList;
}

Handle createLocalLinkAccessList() {
    Handle accessProperties(H5Pcreate(H5P_LINK_ACCESS), "create an HDF5 property list");
    H5Pset_elink_cb(
        accessProperties,
        [](const char*, const char*, const char*, const char*, unsigned*, hid_t, void*) {
            return herr_t{-1};
        },
        nullptr);
    return accessProperties;
}

}  // namespace

LibraryLock::LibraryLock() {
    if (lockDepth++ > 0) return;
    libraryMutex.lock();
    // Automatic error printing is a per-thread setting.
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

LibraryLock::~LibraryLock() {
    if (--lockDepth == 0) libraryMutex.unlock();
}

Handle::Handle(hid_t id, std::string_view action) : id_(id) {
    checkStatus(id < 0 ? -1 : 0, action);
}

Handle::~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
}

void checkStatus(herr_t status, std::string_view action) {
    if (status < 0)
        throw InputError(std::format("Cannot {}: {}.", action, getInnermostErrorMessage()));
}

bool isHdf5File(const std::filesystem::path& path) {
    const LibraryLock lock;
    return H5Fis_hdf5(path.c_str()) > 0;
}

Handle openFile(const std::filesystem::path& path) {
    const LibraryLock lock;
    return {H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT),
            "open the HDF5 file, which is truncated, damaged or being written"};
}

Handle createMemoryFile() {
    static std::atomic<uint64_t> fileCount;  // Open files need unique names, even in memory.
    const LibraryLock lock;
    const Handle accessProperties(H5Pcreate(H5P_FILE_ACCESS), "create an HDF5 property list");
    H5Pset_fapl_core(accessProperties, size_t{1} << 20, false);
    const std::string name = std::format("/dev/null/mscred-{}", ++fileCount);
    return {H5Fcreate(name.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, accessProperties),
            "create an HDF5 file"};
}

std::string getFileImage(hid_t file) {
    checkStatus(H5Fflush(file, H5F_SCOPE_GLOBAL), "serialise the HDF5 file");
    std::string image(std::max<ssize_t>(H5Fget_file_image(file, nullptr, 0), 1), '\0');
    checkStatus(H5Fget_file_image(file, image.data(), image.size()) < 0 ? -1 : 0,
                "serialise the HDF5 file");
    return image;
}

Handle createGroup(hid_t parent, const std::string& name) {
    const Handle creationProperties = createPropertyListWithoutTimestamps(H5P_GROUP_CREATE);
    return {H5Gcreate2(parent, name.c_str(), H5P_DEFAULT, creationProperties, H5P_DEFAULT),
            "create " + name};
}

Handle openObject(hid_t parent, const std::string& name) {
    const Handle accessProperties = createLocalLinkAccessList();
    Handle object(H5Oopen(parent, name.c_str(), accessProperties), "open " + name);
    if (H5Iget_type(object) == H5I_DATASET) {
        const Handle creationProperties(H5Dget_create_plist(object), "open " + name);
        if (H5Pget_external_count(creationProperties) > 0 ||
            H5Pget_layout(creationProperties) == H5D_VIRTUAL) {
            throw InputError(
                std::format("Cannot open {}: the dataset is virtual or uses external storage, "
                            "which is not supported.",
                            name));
        }
    }
    return object;
}

bool hasChild(hid_t parent, const std::string& name) {
    return H5Lexists(parent, name.c_str(), createLocalLinkAccessList()) > 0;
}

bool hasAttribute(hid_t object, const std::string& name) {
    return H5Aexists(object, name.c_str()) > 0;
}

std::vector<hsize_t> getShape(hid_t source) {
    const Handle dataspace = getDataspace(source);
    std::vector<hsize_t> shape(std::max(H5Sget_simple_extent_ndims(dataspace), 0));
    checkStatus(H5Sget_simple_extent_dims(dataspace, shape.data(), nullptr),
                "read an HDF5 dataspace");
    return shape;
}

Handle getDatatype(hid_t source) {
    return {isAttribute(source) ? H5Aget_type(source) : H5Dget_type(source),
            "read an HDF5 datatype"};
}

Handle openAttribute(hid_t object, const std::string& name) {
    return {H5Aopen(object, name.c_str(), H5P_DEFAULT), "open the attribute " + name};
}

size_t getElementCount(hid_t source, size_t maxElementCount) {
    if (H5Sget_simple_extent_type(getDataspace(source)) == H5S_NULL) return 0;
    double elementCount = 1;
    for (const hsize_t extent : getShape(source)) elementCount *= static_cast<double>(extent);
    if (elementCount > static_cast<double>(maxElementCount)) {
        throw InputError(std::format(
            "An HDF5 dataset or attribute declares {:.0f} elements; expected at most {}.",
            elementCount, maxElementCount));
    }
    return static_cast<size_t>(elementCount);
}

void readAllElements(hid_t source, hid_t memoryType, void* values) {
    checkStatus(isAttribute(source)
                    ? H5Aread(source, memoryType, values)
                    : H5Dread(source, memoryType, H5S_ALL, H5S_ALL, H5P_DEFAULT, values),
                "read values");
}

std::vector<std::string> readStrings(hid_t source, size_t maxElementCount) {
    const Handle type = getDatatype(source);
    if (H5Tget_class(type) != H5T_STRING)
        throw InputError(
            "An HDF5 dataset or attribute has a non-string datatype; expected strings.");
    const size_t elementCount = getElementCount(source, maxElementCount);
    const size_t elementBytes = H5Tget_size(type);
    if (elementCount == 0) return {};
    if (elementBytes * elementCount > 4096 * maxElementCount &&
        elementBytes * elementCount > size_t{1} << 24) {
        throw InputError(
            std::format("An HDF5 dataset or attribute declares {} strings of {} bytes each, which "
                        "exceeds the size limit.",
                        elementCount, elementBytes));
    }
    std::vector<char> bytes(elementCount * elementBytes);
    readAllElements(source, type, bytes.data());
    std::vector<std::string> strings(elementCount);
    for (size_t i = 0; i < elementCount; ++i)
        strings[i] = extractString(type, &bytes[i * elementBytes]);
    return strings;
}

std::string extractString(hid_t type, const char* element) {
    if (H5Tis_variable_str(type) <= 0) return {element, strnlen(element, H5Tget_size(type))};
    char* text = nullptr;
    std::memcpy(static_cast<void*>(&text), element, sizeof text);
    std::string copy = text != nullptr ? text : "";
    H5free_memory(text);
    return copy;
}

Handle writeDataset(hid_t parent, const std::string& name, hid_t type,
                    std::span<const hsize_t> shape, const void* values) {
    const Handle dataspace(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr),
                           "write " + name);
    const Handle creationProperties = createPropertyListWithoutTimestamps(H5P_DATASET_CREATE);
    Handle dataset(H5Dcreate2(parent, name.c_str(), type, dataspace, H5P_DEFAULT,
                              creationProperties, H5P_DEFAULT),
                   "write " + name);
    if (values != nullptr)
        checkStatus(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values),
                    "write " + name);
    return dataset;
}

void writeAttribute(hid_t object, const std::string& name, hid_t type, const void* value) {
    const Handle dataspace(H5Screate(H5S_SCALAR), "write " + name);
    const Handle attribute(
        H5Acreate2(object, name.c_str(), type, dataspace, H5P_DEFAULT, H5P_DEFAULT),
        "write " + name);
    checkStatus(H5Awrite(attribute, type, value), "write " + name);
}

Handle writeStrings(hid_t parent, const std::string& name, std::span<const std::string> strings) {
    size_t length = 1;
    for (const std::string& text : strings) length = std::max(length, text.size());
    std::string bytes(length * strings.size(), '\0');
    for (size_t i = 0; i < strings.size(); ++i) std::ranges::copy(strings[i], &bytes[i * length]);
    const hsize_t elementCount = strings.size();
    return writeDataset(parent, name, createStringType(length), {&elementCount, 1}, bytes.data());
}

void writeStringAttribute(hid_t object, const std::string& name, const std::string& text) {
    writeAttribute(object, name, createStringType(text.size()), text.c_str());
}

}  // namespace mscred::hdf5
