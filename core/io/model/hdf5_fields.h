#pragma once

#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>
#include <utility>

#include "core/base/errors.h"
#include "core/io/hdf5/hdf5.h"

namespace mscred {

// FieldWriter and FieldReader have one interface, so that a layout is written once for both
// directions. A scalar is an attribute of the group, and an array is a dataset in it.

using ArrayShape = std::vector<hsize_t>;
using EnumeratorNames = std::initializer_list<std::string_view>;

inline size_t countElements(const ArrayShape& shape) {
    return std::accumulate(shape.begin(), shape.end(), size_t{1}, std::multiplies());
}

class FieldWriter {
public:
    FieldWriter(hid_t parent, const std::string& name) : group_(hdf5::createGroup(parent, name)) {}

    template <typename T>
    void visitNumber(const std::string& name, T value) {
        hdf5::writeNumberAttribute(group_, name, value);
    }
    void visitFlag(const std::string& name, bool value) { visitNumber(name, int32_t{value}); }
    void visitText(const std::string& name, const std::string& value) {
        hdf5::writeStringAttribute(group_, name, value);
    }
    template <typename Enum>
    void visitEnum(const std::string& name, Enum value, EnumeratorNames names) {
        visitText(name, std::string(names.begin()[std::to_underlying(value)]));
    }
    void visitTexts(const std::string& name, const std::vector<std::string>& values,
                    size_t /*maxCount*/) {
        hdf5::writeStrings(group_, name, values);
    }
    template <typename T>
    void visitArray(const std::string& name, const std::vector<T>& values,
                    const ArrayShape& shape) {
        if (values.size() != countElements(shape)) {
            throw std::logic_error(std::format("Array {} has {} elements; expected {}", name,
                                               values.size(), countElements(shape)));
        }
        hdf5::writeDataset(group_, name, hdf5::getNativeType<T>(), shape, values.data());
    }
    /// Writes an array whose first dimension has any size.
    template <typename T>
    void visitList(const std::string& name, const std::vector<T>& values, hsize_t columnCount = 1) {
        visitArray(name, values,
                   columnCount == 1 ? ArrayShape{values.size()}
                                    : ArrayShape{values.size() / columnCount, columnCount});
    }

private:
    hdf5::Handle group_;
};

class FieldReader {
public:
    FieldReader(hid_t parent, const std::string& name) : group_(hdf5::openObject(parent, name)) {}

    static void requireValid(bool isValid, std::string_view name) {
        if (!isValid)
            throw InputError(std::format("Its \"{}\" has an invalid size or value.", name));
    }

    template <typename T>
    void visitNumber(const std::string& name, T& value) {
        const std::vector<T> values =
            readFiniteNumbers<T>(hdf5::openAttribute(group_, name), name, 1);
        requireValid(values.size() == 1, name);
        value = values[0];
    }
    void visitFlag(const std::string& name, bool& value) {
        int32_t number = 0;
        visitNumber(name, number);
        value = number != 0;
    }
    void visitText(const std::string& name, std::string& value) {
        const auto values = hdf5::readStrings(hdf5::openAttribute(group_, name), 1);
        requireValid(values.size() == 1, name);
        value = values[0];
    }
    template <typename Enum>
    void visitEnum(const std::string& name, Enum& value, EnumeratorNames names) {
        std::string text;
        visitText(name, text);
        const auto match = std::ranges::find(names, text);
        requireValid(match != names.end(), name);
        value = static_cast<Enum>(match - names.begin());
    }
    void visitTexts(const std::string& name, std::vector<std::string>& values, size_t maxCount) {
        values = hdf5::readStrings(hdf5::openObject(group_, name), maxCount);
    }
    template <typename T>
    void visitArray(const std::string& name, std::vector<T>& values, const ArrayShape& shape) {
        const hdf5::Handle dataset = hdf5::openObject(group_, name);
        requireValid(hdf5::getShape(dataset) == shape, name);
        values = readFiniteNumbers<T>(dataset, name, countElements(shape));
    }
    template <typename T>
    void visitList(const std::string& name, std::vector<T>& values, hsize_t columnCount = 1) {
        constexpr size_t kMaxListLength = 1 << 22;
        values = readFiniteNumbers<T>(hdf5::openObject(group_, name), name, kMaxListLength);
        requireValid(values.size() % columnCount == 0, name);
    }

private:
    template <typename T>
    static std::vector<T> readFiniteNumbers(hid_t source, std::string_view name, size_t maxCount) {
        std::vector<T> values = hdf5::readNumbers<T>(source, maxCount);
        requireValid(std::ranges::all_of(values, [](T value) { return std::isfinite(value); }),
                     name);
        return values;
    }

    hdf5::Handle group_;
};

}  // namespace mscred
