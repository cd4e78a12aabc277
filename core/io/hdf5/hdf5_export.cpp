#include <ranges>

#include "core/io/hdf5/hdf5.h"
#include "core/io/hdf5/hdf5_table.h"
#include "core/timeseries/limits.h"

namespace mscred {
namespace {

void writeTimes(hid_t file, const Series& series) {
    std::vector<int64_t> nanoseconds;
    nanoseconds.reserve(series.times.size());
    for (const Time time : series.times)
        nanoseconds.push_back(series.toClockTime(time).time_since_epoch().count());
    const std::string origin =
        series.timeKind == TimeKind::Elapsed ? "the start" : formatTime(Time(), series.timeKind);
    hdf5::writeStringAttribute(hdf5::writeNumbers<int64_t>(file, "time", nanoseconds), "units",
                               "nanoseconds since " + origin);
}

void writeMatrix(hid_t file, const Series& series, const JobControl& job) {
    const hsize_t shape[]{static_cast<hsize_t>(series.getRowCount()), series.sensors.size()};
    const hdf5::Handle matrix = hdf5::writeDataset(file, "data", H5T_NATIVE_DOUBLE, shape, nullptr);
    const hdf5::Handle fileSpace(H5Dget_space(matrix), "write data");
    const hsize_t tileRowCount = 1 + (hsize_t{1} << 17) / shape[1];
    std::vector<double> tile(tileRowCount * shape[1]);
    for (hsize_t firstRow = 0; firstRow < shape[0]; firstRow += tileRowCount) {
        job.reportProgress("Writing",
                           static_cast<double>(firstRow) / static_cast<double>(shape[0]));
        const hsize_t start[]{firstRow, 0};
        const hsize_t count[]{std::min(tileRowCount, shape[0] - firstRow), shape[1]};
        for (hsize_t column = 0; column < shape[1]; ++column) {
            for (hsize_t row = 0; row < count[0]; ++row)
                tile[row * shape[1] + column] = series.sensors[column].values[firstRow + row];
        }
        H5Sselect_hyperslab(fileSpace, H5S_SELECT_SET, start, nullptr, count, nullptr);
        const hdf5::Handle memorySpace(H5Screate_simple(2, count, nullptr), "write data");
        hdf5::checkStatus(
            H5Dwrite(matrix, H5T_NATIVE_DOUBLE, memorySpace, fileSpace, H5P_DEFAULT, tile.data()),
            "write data");
    }
}

}  // namespace

std::string serialiseSeriesToHdf5(const Series& series, const JobControl& job) {
    // The factor 2 covers the in-memory file and its serialised copy.
    checkFreeMemory(series.getRowCount(), 2 * series.sensors.size());
    const hdf5::Handle file = hdf5::createMemoryFile();
    const std::vector<std::string> units(std::from_range,
                                         series.sensors | std::views::transform(&Sensor::unit));
    hdf5::writeStrings(file, "columns", series.getSensorNames());
    hdf5::writeStrings(file, "units", units);
    if (series.hasTimes()) writeTimes(file, series);
    if (!series.labels.empty()) hdf5::writeNumbers<uint8_t>(file, "label", series.labels);
    writeMatrix(file, series, job);
    return hdf5::getFileImage(file);
}

}  // namespace mscred
