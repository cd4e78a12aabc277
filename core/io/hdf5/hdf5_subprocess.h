#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <optional>
#include <type_traits>

#include <vector>
#include "core/base/diagnostic.h"
#include "core/base/job_control.h"

namespace mscred::hdf5 {

/// A bidirectional serialisation archive over a pipe from a child process to its parent. Both
/// processes make the same transfer calls, so the wire format is defined once.
class PipeArchive {
public:
    PipeArchive(std::FILE* pipe, bool isSender) : pipe_(pipe), isSender_(isSender) {}

    /// Transfers trivially copyable values, Diagnostics, and arbitrarily nested strings and vectors
    /// of them. The sender's containers are cleared.
    template <typename... Values>
    void transfer(Values&... values) {
        (transferValue(values), ...);
    }

    /// Transfers a vector or an optional of records; transferFields(record) transfers the fields of
    /// one record.
    template <typename Item>
    void transferEach(std::vector<Item>& items, const auto& transferFields) {
        transferSize(items);
        for (Item& item : items) transferFields(item);
    }
    template <typename Item>
    void transferEach(std::optional<Item>& item, const auto& transferFields) {
        bool hasValue = item.has_value();
        transferValue(hasValue);
        if (hasValue) transferFields(item ? *item : item.emplace(Item()));
    }

private:
    void transferBytes(void* bytes, size_t byteCount);

    void transferSize(auto& items) {
        size_t size = items.size();
        transferValue(size);
        items.resize(size);
    }

    void transferValue(Diagnostic& diagnostic);

    template <typename Value>
    void transferValue(Value& value) {
        if constexpr (std::is_trivially_copyable_v<Value>) {
            transferBytes(&value, sizeof value);
        } else {
            using Item = typename Value::value_type;
            transferSize(value);
            if constexpr (std::is_trivially_copyable_v<Item>) {
                transferBytes(value.data(), value.size() * sizeof(Item));
            } else {
                for (Item& item : value) transferValue(item);
            }
            if (isSender_) value = Value();  // Avoids two copies of a large table.
        }
    }

    std::FILE* pipe_;
    bool isSender_;
};

/// Runs `readFile` in a child process, and then `transferResult` in both processes. The HDF5
/// library does not validate the sizes and addresses in a file, so one flipped bit can cause a
/// crash or an infinite loop; both become an InputError. An exception from `readFile` is rethrown
/// in the parent as std::bad_alloc or as an InputError with its code and fields.
void readInSubprocess(const std::filesystem::path& file, const JobControl& job,
                      const std::function<void(const JobControl&)>& readFile,
                      const std::function<void(PipeArchive&)>& transferResult);

}  // namespace mscred::hdf5
