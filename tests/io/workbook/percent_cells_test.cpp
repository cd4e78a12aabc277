
#include <format>

#include "core/io/model/column_migration.h"
#include "tests/io/sample_files.h"

namespace mscred::testing {

class PercentImport : public QObject {
    Q_OBJECT

    enum Style { General, BuiltIn, Custom, Quoted, Padded };

    /// Imports a sheet with the columns "valve", which contains `cells`, and "other".
    static Series importCells(const std::vector<std::pair<const char*, Style>>& cells,
                              const QString& options = {}) {
        std::string sheet =
            "<sheetData><row><c t='str'><v>valve</v></c><c t='str'><v>other</v></c></row>";
        for (const auto& [value, style] : cells)
            sheet += std::format("<row><c s='{}'><v>{}</v></c><c><v>7.5</v></c></row>",
                                 static_cast<int>(style), value);
        sheet += "</sheetData>";
        const std::string styles =
            "<styleSheet><numFmt numFmtId='164' formatCode='[Blue]0.0 %;[Red]-0.0 %'/>"
            "<numFmt numFmtId='165' formatCode='0.0\" %\"'/><numFmt numFmtId='166' "
            "formatCode='0.0_%'/>"
            "<cellXfs><xf numFmtId='0'/><xf numFmtId='10'/><xf numFmtId='164'/><xf numFmtId='165'/>"
            "<xf numFmtId='166'/></cellXfs></styleSheet>";
        const auto path =
            writeModifiedWorkbook({{kDataSheetEntry, sheet}, {"xl/styles.xml", styles}});
        return importSeries({path}, parseOptionString("dataset=Trend " + options));
    }

private slots:
    void matchesPercentText() {
        const Sensor expected =
            importText("valve,other\n50.3%,1\n-7%,3\n1.234%,2\n0%,1\n0.00001%,2\n").sensors.at(0);
        for (const Style style : {BuiltIn, Custom}) {
            const Series series = importCells({{"0.503", style},
                                               {"-7.0000000000000007E-2", style},
                                               {"0.01234", style},
                                               {"0", General},
                                               {"1E-7", style}});
            QCOMPARE(series.sensors.at(0).values, expected.values);
            QCOMPARE(series.sensors.at(0).unit, expected.unit);
            QCOMPARE(series.sensors.at(1).unit, "");
        }
    }

    void scalesOnlyPercentFormats() {
        for (const Style style : {Quoted, Padded}) {
            const Sensor sensor =
                importCells({{"50.3", style}, {"7.5", style}, {"9.5", style}}).sensors.at(0);
            QCOMPARE(sensor.values.at(0), 50.3);
            QCOMPARE(sensor.unit, style == Quoted ? "%" : "");
        }
    }

    void rejectsMixedFormats() {
        const std::vector<std::pair<const char*, Style>> cells{
            {"0.5", BuiltIn}, {"0.7", Custom}, {"0.6", General}};
        VERIFY_CONTAINS(captureInputError([&] { importCells(cells); }), "rows 3 and 4");
        QCOMPARE(importCells(cells, "ignore=valve").sensors.size(), 1U);
    }

    void rejectsLegacyModelOfFractions() {
        const Series series = importCells({{"0.5", BuiltIn}, {"0.7", BuiltIn}, {"0.6", BuiltIn}});
        const auto model =
            std::make_shared<Model>(Model{.sensorNames = {"valve"}, .normalRanges = {{0.4, 0.8}}});
        VERIFY_CONTAINS(captureInputError([&] { migrateModelColumns(model, series); }),
                        "as fractions");
        model->normalRanges = {{40, 80}};
        QVERIFY(migrateModelColumns(model, series) == model);
    }
};

MSCRED_REGISTER_SUITE(PercentImport)

}  // namespace mscred::testing

#include "percent_cells_test.moc"
