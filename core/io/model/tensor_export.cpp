#include "core/io/model/tensor_export.h"

#include <format>

#include "core/detector/inspection/window_inspector.h"
#include "core/io/hdf5/hdf5_subprocess.h"
#include "core/io/model/hdf5_fields.h"

namespace mscred {

void serialiseTensors(const std::shared_ptr<const Model>& model,
                      const std::shared_ptr<const NetworkInput>& input, int64_t rowCount,
                      std::optional<int64_t> row, AtomicFile& output) {
    WindowInspector inspector(model, input);
    int64_t endRow = row.value_or(rowCount - 1);
    std::optional<Reconstruction> frames;
    if (endRow >= 0 && endRow < rowCount) frames = inspector.reconstructWindow(endRow);
    while (!frames && !row && endRow > 0) frames = inspector.reconstructWindow(--endRow);
    if (!frames) throw InputError(std::format("No whole window ends at row {}.", endRow));

    const PreprocessedSeries& series = input->preprocessed;
    std::vector<int64_t> segmentBounds;
    for (const auto& [begin, end] : series.segments)
        segmentBounds.insert(segmentBounds.end(), {begin.getValue(), end.getValue()});

    const hdf5::Handle file = hdf5::createMemoryFile();
    const auto writeArray = [&]<typename T>(const char* name, const std::vector<T>& values,
                                            const ArrayShape& shape) {
        hdf5::writeDataset(file, name, hdf5::getNativeType<T>(), shape, values.data());
    };
    const hsize_t sensorCount = series.sensorCount;
    const ArrayShape frameShape{sensorCount, sensorCount,
                                static_cast<hsize_t>(frames->observed.scaleCount)};
    writeArray("prepared", series.values, {static_cast<hsize_t>(series.getLength()), sensorCount});
    writeArray("segments", segmentBounds, {series.segments.size(), 2});
    writeArray("observed", frames->observed.cells, frameShape);
    writeArray("reconstructed", frames->reconstructed.cells, frameShape);
    hdf5::writeStrings(file, "sensors", model->sensorNames);
    hdf5::writeNumberAttribute(file, "window_end", input->stepAxis.getStep(endRow).getValue());
    output.writeBytes(hdf5::getFileImage(file));
}

bool isTensorFile(const std::filesystem::path& path) {
    constexpr std::array kDatasetNames{"prepared", "segments", "observed", "reconstructed",
                                       "sensors"};
    if (!hdf5::isHdf5File(path)) return false;
    bool matches = false;
    const auto inspectRoot = [&](const JobControl&) {
        const hdf5::Handle file = hdf5::openFile(path);
        H5G_info_t root{};
        hdf5::checkStatus(H5Gget_info(file, &root), "list the root group");
        matches = root.nlinks == kDatasetNames.size() && hdf5::hasAttribute(file, "window_end") &&
                  std::ranges::all_of(kDatasetNames,
                                      [&](const char* name) { return hdf5::hasChild(file, name); });
    };
    try {
        hdf5::readInSubprocess(path, {}, inspectRoot,
                               [&](hdf5::PipeArchive& archive) { archive.transfer(matches); });
    } catch (const InputError&) {
        return false;
    }
    return matches;
}

}  // namespace mscred
