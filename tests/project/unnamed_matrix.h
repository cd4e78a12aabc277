#pragma once

#include "core/base/atomic_file.h"
#include "core/io/hdf5/hdf5.h"
#include "core/io/series.h"

namespace mscred::testing {

/// Writes the values of `series` as the matrix /data without column names, beside /time and /label.
/// Release 0.2.0 called its first column "column 3".
inline void writeUnnamedMatrix(const Series& series, const std::filesystem::path& path) {
    std::vector<double> values;
    std::vector<double> unixSeconds;
    for (int64_t row = 0; row < series.getRowCount(); ++row) {
        unixSeconds.push_back(1.7e9 + 60.0 * static_cast<double>(row));
        for (const Sensor& sensor : series.sensors) values.push_back(sensor.values[row]);
    }
    const hdf5::Handle file = hdf5::createMemoryFile();
    const std::vector<hsize_t> shape{unixSeconds.size(), series.sensors.size()};
    hdf5::writeDataset(file, "data", H5T_NATIVE_DOUBLE, shape, values.data());
    hdf5::writeNumbers<double>(file, "time", unixSeconds);
    hdf5::writeNumbers<double>(file, "label", std::vector<double>(unixSeconds.size()));
    writeFileAtomically(path, hdf5::getFileImage(file));
}

}  // namespace mscred::testing
