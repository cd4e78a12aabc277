#include <cmath>

#include "core/io/hdf5/hdf5.h"
#include "core/io/model/column_migration.h"
#include "core/io/typed_time.h"
#include "tests/io/sample_files.h"

namespace mscred::testing {

class Hdf5Conventions : public QObject {
    Q_OBJECT

    using Names = std::vector<std::string>;
    using Values = std::vector<double>;
    using FileWriter = std::function<void(hid_t file)>;

    static std::filesystem::path writeFile(const FileWriter& write,
                                           std::string_view extension = ".h5") {
        const hdf5::Handle file = hdf5::createMemoryFile();
        write(file);
        return writeTemporaryFile(hdf5::getFileImage(file), extension);
    }

    template <typename T>
    static hdf5::Handle writeVector(hid_t group, const char* name, hid_t type,
                                    std::vector<T> values) {
        const hsize_t elementCount = values.size();
        return hdf5::writeDataset(group, name, type, {&elementCount, 1}, values.data());
    }

    static void writeValues(hid_t group, const char* name, const Values& values = {1.5, 3.5, 2.5}) {
        hdf5::writeNumbers<double>(group, name, values);
    }

    static void writeTimes(hid_t group, const char* name = "time") {
        writeValues(group, name, {1.7e9, 1.7e9 + 60, 1.7e9 + 120});
    }

    static void writeMatrix(hid_t group, double firstValue = 5.5) {
        const hsize_t shape[]{3, 2};
        const double values[]{firstValue, 7.5, firstValue + 60, 9.5, firstValue + 120, 8.5};
        hdf5::writeDataset(group, "data", H5T_NATIVE_DOUBLE, shape, values);
    }

    static void writePairAttribute(hid_t object, const char* name, hid_t type,
                                   std::array<double, 2> values) {
        const hsize_t count = 2;
        const hdf5::Handle space(H5Screate_simple(1, &count, nullptr), "create a space");
        const hdf5::Handle attribute(
            H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT), "create an attribute");
        H5Awrite(attribute, H5T_NATIVE_DOUBLE, values.data());
    }

    static void createSoftLink(hid_t group, const char* name, const char* target) {
        H5Lcreate_soft(target, group, name, H5P_DEFAULT, H5P_DEFAULT);
    }

    static void createExternalLink(hid_t group, const char* name) {
        H5Lcreate_external("other.h5", "/a", group, name, H5P_DEFAULT, H5P_DEFAULT);
    }

private slots:
    void masksDefaultFillOfEveryType() {
        const FileWriter write = [](hid_t file) {
            writeVector<float>(file, "f4", H5T_NATIVE_FLOAT, {1, 9.9692099683868690e+36F, 3});
            writeVector<double>(file, "f8", H5T_NATIVE_DOUBLE, {1, 9.9692099683868690e+36, 3});
            writeVector<int8_t>(file, "i1", H5T_NATIVE_INT8, {1, -127, 3});
            writeVector<int16_t>(file, "i2", H5T_NATIVE_INT16, {1, -32767, 3});
            writeVector<int32_t>(file, "i4", H5T_NATIVE_INT32, {1, -2147483647, 3});
            writeVector<int64_t>(file, "i8", H5T_NATIVE_INT64, {1, -9223372036854775806, 3});
            writeVector<uint8_t>(file, "u1", H5T_NATIVE_UINT8, {1, 255, 3});
            writeVector<uint16_t>(file, "u2", H5T_NATIVE_UINT16, {1, 65535, 3});
            writeVector<uint32_t>(file, "u4", H5T_NATIVE_UINT32, {1, 4294967295, 3});
            writeVector<uint64_t>(file, "u8", H5T_NATIVE_UINT64, {1, 18446744073709551614U, 3});
        };
        const auto netcdfPath = writeFile([&](hid_t file) {
            write(file);
            hdf5::writeStringAttribute(file, "_NCProperties", "version=2");
        });
        for (const auto& path : {netcdfPath, writeFile(write, ".nc")}) {
            const Series series = importSeries({path});
            QCOMPARE(series.sensors.size(), 10U);
            for (const Sensor& sensor : series.sensors)
                QVERIFY2(areValuesEqual(sensor.values, {1, NAN, 3}), sensor.name.c_str());
        }
        QCOMPARE(importSeries({netcdfPath}, {.missing = "none"}).sensors.at(6).values[1], 255);
        const Series plain = importSeries({writeFile(write)});
        QVERIFY(std::isnan(plain.sensors.at(0).values[1]));
        QCOMPARE(plain.sensors.at(7).values[1], 65535);
    }

    void masksBeforeUnpacking() {
        const Series series = importSeries({writeFile([](hid_t file) {
            const auto writePacked = [&](const char* name) {
                hdf5::Handle dataset =
                    writeVector<int16_t>(file, name, H5T_NATIVE_INT16, {-2, 0, 20, 22});
                hdf5::writeNumberAttribute(dataset, "scale_factor", 0.5);
                hdf5::writeNumberAttribute(dataset, "add_offset", 10.0);
                return dataset;
            };
            writePairAttribute(writePacked("a"), "missing_value", H5T_NATIVE_INT16, {-2, 22});
            writePairAttribute(writePacked("b"), "valid_range", H5T_NATIVE_INT16, {0, 20});
            writePairAttribute(writePacked("c"), "valid_range", H5T_NATIVE_FLOAT, {10, 20});
            const hdf5::Handle bounded = writePacked("d");
            hdf5::writeNumberAttribute(bounded, "valid_min", int32_t{0});
            hdf5::writeNumberAttribute(bounded, "valid_max", int32_t{20});
            const hdf5::Handle narrow =
                writeVector<float>(file, "e", H5T_NATIVE_FLOAT, {-0.1F, 10, 20, -0.1F});
            hdf5::writeNumberAttribute(narrow, "missing_value", -0.1);
            const hdf5::Handle bytes =
                writeVector<int8_t>(file, "f", H5T_NATIVE_INT8, {-1, -126, -116, -1});
            hdf5::writeStringAttribute(bytes, "_Unsigned", "true");
            hdf5::writeNumberAttribute(bytes, "_FillValue", int32_t{-1});
            hdf5::writeNumberAttribute(bytes, "add_offset", -120.0);
        })});
        QCOMPARE(series.sensors.size(), 6U);
        for (const Sensor& sensor : series.sensors)
            QVERIFY2(areValuesEqual(sensor.values, {NAN, 10, 20, NAN}), sensor.name.c_str());
    }

    void followsSoftLinksAndReadsEachObjectOnce() {
        const auto path = writeFile([](hid_t file) {
            const hdf5::Handle group = hdf5::createGroup(file, "pump");
            writeValues(group, "flow");
            writeTimes(group, "clock");
            writeValues(hdf5::createGroup(file, "raw"), "channel", {4.5, 6.5, 5.5});
            createSoftLink(group, "alias", "flow");
            createSoftLink(group, "speed", "/raw/channel");
            createSoftLink(group, "time", "clock");
            createSoftLink(group, "up", "/");
            H5Lcreate_hard(group, "flow", group, "second", H5P_DEFAULT, H5P_DEFAULT);
            createSoftLink(file, "latest", "/pump");
        });
        QCOMPARE(listDatasets(path), (Names{"/pump", "/raw"}));
        for (const char* dataset : {"pump", "latest"}) {
            const Series series = importSeries({path}, {.dataset = dataset});
            QCOMPARE(series.getSensorNames(), (Names{"flow", "speed"}));
            QCOMPARE(series.sensors[1].values[0], 4.5);
            QCOMPARE(series.timeKind, TimeKind::Utc);
            VERIFY_CONTAINS(joinNotices(series), "\"second\" is a link to the same object");
        }
    }

    void readsLinkedMatrixWithItsTimes() {
        for (const char* timePath : {"raw/time", "entry/time"}) {
            const auto path = writeFile([&](hid_t file) {
                writeMatrix(hdf5::createGroup(file, "raw"));
                createSoftLink(hdf5::createGroup(file, "entry"), "data", "/raw/data");
                writeTimes(file, timePath);
            });
            QVERIFY(importSeries({path}).hasTimes());
            QVERIFY(importSeries({path}, {.dataset = "entry/data"}).hasTimes());
        }
    }

    void reportsUnreadableLinks() {
        const Series series = importSeries({writeFile([](hid_t file) {
            writeValues(file, "flow");
            createSoftLink(file, "dangling", "/absent");
            createSoftLink(file, "cycle", "cycle");
            createExternalLink(file, "remote");
        })});
        const QString notices = QString::fromStdString(joinNotices(series));
        for (const char* name : {"dangling", "cycle", "remote"})
            QCOMPARE(notices.count(QString("\"%1\" was excluded").arg(name)), 1);

        const auto path = writeFile([](hid_t file) {
            writeMatrix(file);
            createExternalLink(file, "time");
        });
        const Diagnostic error = captureDiagnostic([&] { importSeries({path}); });
        VERIFY_CONTAINS(error.message, "other.h5");
        QCOMPARE(error.code, "unreadable-link");
        QCOMPARE(error.fields.at("option"), "ignore");
        QCOMPARE(importSeries({path}, {.ignore = "time"}).sensors.size(), 2U);
        const auto onlyLink = writeFile([](hid_t file) { createExternalLink(file, "data"); });
        VERIFY_CONTAINS(captureInputError([&] { importSeries({onlyLink}); }), "external link");
    }

    void numbersColumnsWithinMatrix() {
        for (const bool hasTime : {false, true}) {
            for (const bool hasLabel : {false, true}) {
                const Series series = importSeries({writeFile([&](hid_t file) {
                    writeMatrix(file);
                    if (hasTime) writeTimes(file);
                    if (hasLabel) writeValues(file, "label", {0, 1, 0});
                })});
                QCOMPARE(series.getSensorNames(), (Names{"column 1", "column 2"}));
                QCOMPARE(series.sensors[1].values[0], 7.5);
                QCOMPARE(series.hasTimes(), hasTime);
                QCOMPARE(series.labels.empty(), !hasLabel);
            }
        }
        const Series seriesWithTimesInMatrix = importSeries({writeFile([](hid_t file) {
            writeMatrix(file, 1.7e9);
            writeValues(file, "label", {0, 1, 0});
        })});
        QCOMPARE(seriesWithTimesInMatrix.getSensorNames(), Names{"column 2"});
    }

    void correctsColumnNumbersOfLegacyModels() {
        const Series series = importSeries({writeFile([](hid_t file) { writeMatrix(file); })});
        const auto migrateNames = [&](Names names, const char* trainingStart = "") {
            return migrateModelColumns(
                       std::make_shared<Model>(Model{.sensorNames = std::move(names),
                                                     .origin = {.start = trainingStart}}),
                       series)
                ->sensorNames;
        };
        QCOMPARE(migrateNames({"column 1"}), Names{"column 1"});
        QCOMPARE(migrateNames({"column 2", "column 3"}), (Names{"column 1", "column 2"}));
        QCOMPARE(migrateNames({"column 4", "column 3"}), (Names{"column 2", "column 1"}));
        VERIFY_CONTAINS(captureInputError([&] { migrateNames({"column 2"}); }),
                        "Train the model again");
        QCOMPARE(migrateNames({"column 2"}, "0"), Names{"column 2"});
    }

    void resolvesTypedTimeInPandasZone() {
        const Series series = importSeries({writeFile([](hid_t file) {
            writeValues(file, "flow");
            const hdf5::Handle times =
                writeVector<Time>(file, "time", H5T_NATIVE_INT64,
                                  {getSampleTime(0), getSampleTime(1), getSampleTime(2)});
            hdf5::writeStringAttribute(times, "kind", "datetime64");
            hdf5::writeStringAttribute(times, "tz", "Asia/Tokyo");
        })});
        QCOMPARE(resolveTypedTime(series, "2025-02-18T08:56"), getSampleTime(1));
    }
};

MSCRED_REGISTER_SUITE(Hdf5Conventions)

}  // namespace mscred::testing

#include "hdf5_conventions_test.moc"
