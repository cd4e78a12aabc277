#include <fstream>

#include "core/io/export.h"
#include "core/io/units_file.h"
#include "tests/io/sample_files.h"

namespace mscred::testing {

class Conversion : public QObject {
    Q_OBJECT

    static std::filesystem::path convertSeries(const Series& series, std::string_view extension) {
        std::filesystem::path path = writeTemporaryFile("", extension);
        exportSeries(series, path);
        if (needsUnitsFile(series, path))
            std::ofstream(getUnitsFilePath(path)) << serialiseUnits(series, path);
        return path;
    }

    static Series importWithUnits() {
        return importText("time,=speed,load\n,\"1/min, °\",\n" +
                          formatSampleLines("{iso},{speed},{load}\n"));
    }

private slots:
    void preservesElapsedTime() {
        for (const char* text : {"Time (s),a\n0,1\n1,3\n2,2\n", "time [ms],a\n-250,1\n0,3\n250,2\n",
                                 "time,a\n12:00:00.5,1\n12:00:01,3\n12:00:01.5,2\n",
                                 "time (h),a\n100000,1\n100001,3\n100002,2\n"}) {
            const Series original = importText(text);
            for (const char* extension : {".csv", ".h5"}) {
                const Series converted = importSeries({convertSeries(original, extension)});
                QCOMPARE(converted.timeKind, TimeKind::Elapsed);
                QCOMPARE(converted.times, original.times);
            }
        }
    }

    void preservesUnits() {
        for (const char* extension : {".csv", ".h5"}) {
            const Series converted = importSeries({convertSeries(importWithUnits(), extension)});
            QCOMPARE(converted.sensors.at(0).unit, "1/min, °");
            QCOMPARE(converted.sensors.at(1).unit, "");
        }
    }

    void joinsFilesInCommonUnit() {
        const auto writeFile = [](const std::string& unit, int firstRow) {
            return writeTemporaryFile(
                "time,a,b\n," + unit + ",V\n" +
                formatSampleLines("{iso},2.5,{load}\n", firstRow, firstRow + 4));
        };
        const Series series =
            importSeries({writeFile("", 0), writeFile("kPa", 4), writeFile("bar", 8)});
        QCOMPARE(series.sensors.at(0).unit, "kPa");
        QCOMPARE(series.sensors[0].values.at(4), 2.5);
        QCOMPARE(series.sensors[0].values.at(8), 250.0);
        VERIFY_CONTAINS(
            captureInputError([&] { importSeries({writeFile("kPa", 0), writeFile("rpm", 4)}); }),
            "but in \"rpm\"");
    }

    void appliesUnitsFileOnlyToExportedData() {
        const std::filesystem::path path = convertSeries(importWithUnits(), ".csv");
        std::ofstream(path, std::ios::app) << "2025-02-18T00:07:00,1480.5,1\n";
        QCOMPARE(importSeries({path}).sensors.at(0).unit, "1/min, °");
        std::ofstream(path) << "time,'=speed,load\n" + formatSampleLines("{iso},24.5,{load}\n");
        const Series replaced = importSeries({path});
        QCOMPARE(replaced.sensors.at(0).unit, "");
        VERIFY_CONTAINS(joinNotices(replaced), "were not applied");
    }

    void rejectsOtherFileAtUnitsPath() {
        const std::filesystem::path path = writeTemporaryFile("a\n1.5\n2.5\n");
        std::ofstream(getUnitsFilePath(path)) << "{}";
        QVERIFY(!isUnitsFile(getUnitsFilePath(path)));
        VERIFY_CONTAINS(captureInputError([&] { importSeries({path}); }), "not a valid units file");
        QVERIFY(isUnitsFile(getUnitsFilePath(convertSeries(importWithUnits(), ".csv"))));
    }
};

MSCRED_REGISTER_SUITE(Conversion)

}  // namespace mscred::testing

#include "conversion_test.moc"
