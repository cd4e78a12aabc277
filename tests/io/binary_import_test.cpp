
#include <fstream>
#include <random>

#include <cmath>
#include "core/base/host_memory.h"
#include "core/timeseries/limits.h"
#include "tests/io/sample_files.h"

namespace mscred::testing {

class BinaryImport : public QObject {
    Q_OBJECT

    static Series importFixture(const char* name, const QString& options = {}) {
        return importSeries({getFixturePath(name)}, parseOptionString(options));
    }

    static std::string readFixtureBytes(const char* name) {
        std::ifstream file(getFixturePath(name), std::ios::binary);
        return {std::istreambuf_iterator<char>(file), {}};
    }

private slots:
    void importsSampleTable_data() {
        QTest::addColumn<QString>("options");
        for (const char* dataset :
             {"/matrix/values", "/turned/values", "/lists", "/records", "/tags/speed,/tags/load"}) {
            QTest::addRow("layouts.h5:%s", dataset) << QString("dataset=") + dataset;
        }
        QTest::newRow("pandas.h5:indexed") << "dataset=indexed";
        QTest::newRow("pandas.h5:mixed") << "dataset=/mixed";
        QTest::newRow("records.npy") << "";
        QTest::newRow("report.xlsx") << "";
        QTest::newRow("mac_sheets.xlsx") << "dataset=all";
    }

    void importsSampleTable() {
        QFETCH(QString, options);
        const QByteArray name = QByteArray(QTest::currentDataTag()).split(':').front();
        QCOMPARE(diffAgainstSample(importFixture(name, options)), "");
    }

    void readsUnnamedNpyArrays() {
        QCOMPARE(diffAgainstSample(importFixture("rows.npy"), false, false), "");
        QCOMPARE(diffAgainstSample(importFixture("columns.npy"), false, false), "");
        for (const char* name : {"rows.npy", "columns.npy"}) {
            QVERIFY(areValuesEqual(importFixture(name, "layout=transposed").sensors.at(4).values,
                                   {getSampleSpeed(4), getSampleLoad(4)}));
        }
    }

    void readsFloat16Array() {
        const std::string header = "{'descr': '<f2', 'fortran_order': False, 'shape': (4,), }";
        // The values are 1.5, -2.5, the subnormal 2^-24 and infinity.
        const std::string values("\x00\x3E\x00\xC1\x01\x00\x00\x7C", 8);
        const std::string preamble{'\1', '\0', static_cast<char>(header.size()), '\0'};
        const Series series = importText("\x93NUMPY" + preamble + header + values);
        QVERIFY(areValuesEqual(series.sensors.at(0).values, {1.5, -2.5, 0x1p-24, NAN}));
    }

    void preservesUnitsAndLabels() {
        QCOMPARE(importFixture("layouts.h5", "dataset=lists").sensors[0].unit, "rpm");
        for (const Series& series : {importFixture("layouts.h5", "dataset=records"),
                                     importFixture("pandas.h5", "dataset=mixed")}) {
            QCOMPARE(std::ranges::count(series.labels, 1), 1);
            QCOMPARE(series.labels.at(3), 1);
        }
    }

    void requiresDatasetOptionForMultipleTables() {
        QCOMPARE(listDatasets(getFixturePath("pandas.h5")),
                 (std::vector<std::string>{"/indexed", "/mixed"}));
        VERIFY_CONTAINS(formatChoices(captureDiagnostic([] { importFixture("layouts.h5"); })),
                        "dataset=/records");
        VERIFY_CONTAINS(formatChoices(captureDiagnostic([] { importFixture("mac_sheets.xlsx"); })),
                        "dataset=Second");
    }

    void reportsCauseOfEachHdf5Error() {
        for (const auto& [dataset, expectedMessage] :
             {std::pair("absurd", "the limit is"),
              {"unwritten", "would decompress"},
              {"cube", "not a table"},
              {"uneven", "\"b\" has 9 samples where \"a\" has 12"},
              {"absent", "Cannot open absent"}}) {
            const QString options = QString("dataset=") + dataset;
            VERIFY_CONTAINS(captureInputError([&] { importFixture("faults.h5", options); }),
                            expectedMessage);
        }
        QCOMPARE(listDatasets(getFixturePath("faults.h5")).size(), 4);
        QCOMPARE(importFixture("faults.h5", "dataset=uneven ignore=b").getRowCount(),
                 kSampleRowCount);
        const std::string filterError =
            captureInputError([] { importFixture("faults.h5", "dataset=lzf"); });
        if (filterError.empty()) QSKIP("The LZF plugin is installed");
        VERIFY_CONTAINS(filterError, "\"lzf\" (32000)");
    }

    void rejectsTruncatedFiles() {
        for (const char* name : {"layouts.h5", "rows.npy", "report.xlsx"}) {
            const std::string bytes = readFixtureBytes(name);
            VERIFY_CONTAINS(
                captureInputError([&] { importText(bytes.substr(0, bytes.size() * 3 / 4)); }),
                "truncated");
        }
    }

    void handlesBitFlipsInHdf5WithoutCrash() {
        const std::string validBytes = readFixtureBytes("layouts.h5");
        // Corrupt the size of the first string in the global heap of variable-length strings.
        std::string corruptedBytes = validBytes;
        corruptedBytes[validBytes.find("GCOL") + 27] ^= 0x40;
        VERIFY_CONTAINS(
            captureInputError([&] { importText(corruptedBytes, "dataset=/matrix/values"); }),
            "damaged");

        std::minstd_rand generator(1);
        int rejectedCount = 0;
        for (int trial = 0; trial < 40; ++trial) {
            corruptedBytes = validBytes;
            for (int bit = 0; bit < 8; ++bit)
                corruptedBytes[generator() % validBytes.size()] ^= 1 << bit;
            const std::string errorMessage =
                captureInputError([&] { importText(corruptedBytes, "dataset=/turned/values"); });
            rejectedCount += errorMessage.empty() ? 0 : 1;
        }
        QVERIFY(rejectedCount > 0);
    }

    void rejectsTableExceedingFreeMemory() {
        const uint64_t maxValueCount = getAvailableHostBytes() / sizeof(double);
        checkFreeMemory(maxValueCount / 4, 2);
        VERIFY_CONTAINS(captureInputError([&] { checkFreeMemory(maxValueCount, 2); }), "is free");
    }

    void rejectsImplausibleDeclaredSizes() {
        std::string npyBytes = readFixtureBytes("rows.npy");
        npyBytes.replace(npyBytes.find("(12, 2), }"), 22, "(99999999999999, 2), }");
        VERIFY_CONTAINS(captureInputError([&] { importText(npyBytes); }), "the limit is");

        std::string sparseSheetXml = "<sheetData>";
        for (int row = 0; row < 100'000; ++row)
            sparseSheetXml += "<row><c r='XFD'><v>1</v></c></row>";
        for (const auto& [sheetXml, expectedMessage] :
             {std::pair<std::string, const char*>("<row r='4000000000'/>", "the maximum row"),
              {"<!DOCTYPE a [<!ENTITY b 'c'>]><a>&b;</a>", "DOCTYPE"},
              {"<row><c t='s'><v>999</v></c></row>", "damaged"},
              {sparseSheetXml + "</sheetData>", "would decompress"}}) {
            const auto path = writeModifiedWorkbook({{kDataSheetEntry, sheetXml}});
            VERIFY_CONTAINS(
                captureInputError(
                    [&] { importSeries({path}, parseOptionString("dataset=Trend layout=wide")); }),
                expectedMessage);
        }
    }
};

MSCRED_REGISTER_SUITE(BinaryImport)

}  // namespace mscred::testing

#include "binary_import_test.moc"
