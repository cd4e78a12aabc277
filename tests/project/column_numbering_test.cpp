#include "core/project/column_numbering.h"

#include <QTemporaryDir>

#include "core/detector/sensor_binding.h"
#include "core/io/import.h"
#include "core/io/model/column_migration.h"
#include "tests/project/unnamed_matrix.h"
#include "tests/support/suites.h"

namespace mscred {

/// The matrix has six columns, which format 1 numbered from 3 to 8.
class ColumnNumbering : public QObject {
    Q_OBJECT

    std::filesystem::path getPath(const char* name = "matrix.h5") const {
        return directory_.filePath(name).toStdString();
    }

    /// Returns a model without an origin, trained on the columns of `series` at `sensorIndices`.
    static std::shared_ptr<const Model> makeLegacyModel(const Series& series,
                                                        const std::vector<int>& sensorIndices) {
        constexpr RowRange kTrainedRows{0, 19};
        Model model;
        for (const int index : sensorIndices)
            model.sensorNames.push_back("column " + std::to_string(index + 3));
        model.trainedRanges = {
            {kTrainedRows,
             computeRowHash(SeriesView(series).selectSensors(sensorIndices), kTrainedRows)}};
        return std::make_shared<Model>(model);
    }

    QTemporaryDir directory_;

private slots:
    void initTestCase() {
        Series series;
        for (int column = 0; column < 6; ++column) {
            Sensor& sensor = series.sensors.emplace_back();
            for (int row = 0; row < 40; ++row)
                sensor.values.push_back(100 * column + row * row % 7 + 0.5);
        }
        testing::writeUnnamedMatrix(series, getPath());
    }

    void renumbersImportOptionsOfFormat1Only() {
        Project project{.importOptions = {.ignore = "label,Column 3", .keep = "column 8"}};
        QCOMPARE(resolveImportOptions(project, getPath()), project.importOptions);
        project.format = 1;
        const ImportOptions options = resolveImportOptions(project, getPath());
        QCOMPARE(options, (ImportOptions{.ignore = "label,column 1", .keep = "column 6"}));
        QCOMPARE(importSeries({getPath()}, options).sensors.front().values.front(), 100.5);
    }

    void keepsColumnNumbersOfTextFile() {
        writeFileAtomically(getPath("plain.csv"), "1,5,2\n3,2,7\n2,8,1\n");
        const Project project{.importOptions = {.ignore = "column 2"},
                              .state = {.excludedSensors = {"column 3"}},
                              .format = 1};
        QCOMPARE(resolveImportOptions(project, getPath("plain.csv")), project.importOptions);
        const Series series = importSeries({getPath("plain.csv")}, project.importOptions);
        QCOMPARE(restoreProjectState(project, series, {}).state, project.state);
    }

    void renumbersExcludedSensorsAndModel() {
        const Series series = importSeries({getPath()});
        // The model alone is ambiguous: its numbers fit the matrix under several offsets.
        const Project project{.state = {.excludedSensors = {"column 3", "column 7", "column 8"},
                                        .model = makeLegacyModel(series, {1, 2, 3})},
                              .format = 1};
        QVERIFY_THROWS_EXCEPTION(InputError, migrateModelColumns(project.state.model, series));
        const ProjectState state = restoreProjectState(project, series, {}).state;
        QCOMPARE(state.excludedSensors,
                 (std::set<std::string>{"column 1", "column 5", "column 6"}));
        QCOMPARE(migrateModelColumns(state.model, series)->sensorNames,
                 (std::vector<std::string>{"column 2", "column 3", "column 4"}));
    }

    void classifiesLegacyModelAfterRenumbering() {
        const Series series = importSeries({getPath()});
        // Of "column 3" and "column 8", the series has only the first.
        QCOMPARE(classifyModelApplicability(makeLegacyModel(series, {0, 5}), series),
                 ModelApplicability::TrainingData);
    }
};

MSCRED_REGISTER_SUITE(ColumnNumbering)

}  // namespace mscred

#include "column_numbering_test.moc"
