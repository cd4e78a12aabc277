#pragma once

#include <string>
#include <vector>

#include "core/io/hdf5/hdf5.h"
#include "core/io/table/raw_table.h"

namespace mscred {

/// Reads HDF5 datasets as columns, after validating their declared sizes and filters.
class Hdf5ColumnReader {
public:
    Hdf5ColumnReader(const ReadRequest& request, uint64_t fileBytes)
        : request_(request), fileBytes_(fileBytes) {}

    /// Reads a one-dimensional dataset: one column for numbers or strings, or one column per field
    /// for a compound datatype.
    std::vector<RawColumn> readVector(hid_t dataset, const std::string& name);

    /// Reads a two-dimensional dataset as unnamed columns. If `isTransposed`, each row of the
    /// dataset is a sensor.
    std::vector<RawColumn> readMatrix(hid_t dataset, const std::string& name, bool isTransposed);

    bool isComplete() const { return isComplete_; }
    const std::vector<Diagnostic>& getNotices() const { return notices_; }

private:
    /// Checks the dataset against the size limits and the available filters, and returns the number
    /// of rows to read.
    hsize_t validateDataset(hid_t dataset, const std::string& name, hsize_t rowCount,
                            hsize_t columnCount);
    std::vector<RawColumn> readFields(hid_t dataset, const std::string& name,
                                      std::vector<RawColumn> columns,
                                      const std::vector<hdf5::Handle>& types, bool isCompound);

    const ReadRequest& request_;
    uint64_t fileBytes_;
    double declaredBytes_ = 0;
    uint64_t declaredColumnCount_ = 0;
    bool isComplete_ = true;
    std::vector<Diagnostic> notices_;
};

bool isNumericType(hid_t type);

/// The result is empty if the attribute is absent or is not a string.
std::vector<std::string> readStringListAttribute(hid_t object, const std::string& name);
std::string readStringAttribute(hid_t object, const std::string& name);

}  // namespace mscred
