#include <QTemporaryDir>
#include <fstream>

#include "core/io/time_parsing.h"
#include "core/workflows/alarm_overrides.h"
#include "core/workflows/benchmark_export.h"
#include "core/workflows/checkpoints.h"
#include "core/workflows/failure.h"
#include "core/workflows/row_selection.h"
#include "tests/support/assertions.h"
#include "tests/support/suites.h"

namespace mscred::testing {

/// Tests the workflows that need no trained model.
class UseCases : public QObject {
    Q_OBJECT

private slots:
    void keepsOwnAndFourNewestCheckpoints() {
        namespace fs = std::filesystem;
        const QTemporaryDir temporaryDirectory;
        const fs::path directory = temporaryDirectory.filePath("new/checkpoints").toStdString();
        std::ofstream(reserveCheckpointPath(directory, "own")) << "state";
        for (int age = 0;
             const char* name : {"a.checkpoint", "b.checkpoint", "c.checkpoint", "d.checkpoint",
                                 "e.checkpoint", "own.checkpoint", "notes.txt"}) {
            std::ofstream(directory / name) << "state";
            fs::last_write_time(directory / name,
                                fs::file_time_type::clock::now() - std::chrono::hours(++age));
        }
        QVERIFY(reserveCheckpointPath(directory, "own") == directory / "own.checkpoint");
        QCOMPARE(QDir(directory).entryList(QDir::Files).join(' '),
                 "a.checkpoint b.checkpoint c.checkpoint d.checkpoint notes.txt own.checkpoint");
    }

    void hasNoCheckpointPathForStream() {
        QVERIFY(getCheckpointPath("pumps.h5") == "pumps.h5.checkpoint");
        QVERIFY(getCheckpointPath("/dev/stdout").empty());
    }

    void classifiesFailuresAndKeepsFields() {
        using enum Failure::Kind;
        const auto classify = [](const auto& error) {
            return classifyFailure(std::make_exception_ptr(error));
        };
        const Diagnostic diagnostic = makeDiagnostic("code", "Cause.", {{"option", "ignore"}});
        QVERIFY(classify(InputError(diagnostic)).diagnostic == diagnostic);
        QCOMPARE(classify(InputError(diagnostic)).kind, InvalidInput);
        QCOMPARE(classify(BackendError(diagnostic)).kind, Backend);
        QCOMPARE(classify(CancelledError()).kind, Cancelled);
        QCOMPARE(classify(std::bad_alloc()).kind, OutOfMemory);
        QCOMPARE(classify(std::runtime_error("Cause.")).kind, Other);
    }

    void overridesOnlyTheGivenAlarmSettings() {
        const Model model{.thresholdRule = {ThresholdRule::Kind::Paper}, .eventRules = {3, 7}};
        const Model changed = applyAlarmOverrides(model, {.mergeStepCount = 0});
        QVERIFY(changed.thresholdRule == model.thresholdRule);
        QCOMPARE(changed.eventRules.minStepCount, 3);
        QCOMPARE(changed.eventRules.mergeStepCount, 0);
    }

    void resolvesRangesWithInclusiveBounds() {
        Series series{.sensors = {{"level", "", std::vector<double>(10)}},
                      .timeKind = TimeKind::Local};
        for (int row = 0; row < 10; ++row)
            series.times.push_back(parseTime("2024-03-05").value() + std::chrono::hours(row));
        const NormalRowSelection selection{
            .rangeTexts = {"..1", "2024-03-05T02:00..2024-03-05T04:00",
                           "2024-03-05T05:30..2024-03-05T07:30", "9.."}};
        const std::vector<RowRange> expected{{0, 1}, {2, 4}, {6, 7}, {9, 9}};
        QVERIFY(resolveNormalRows(selection, series) == expected);
        for (const char* text : {"3", "5..4", "noon..", "2030-01-01.."}) {
            const Diagnostic diagnostic =
                captureDiagnostic([&] { resolveNormalRows({.rangeTexts = {text}}, series); });
            QCOMPARE(diagnostic.code, "invalid-option-value");
        }
    }

    void comparisonCsvHasEmptyFieldsWithoutResult() {
        const std::vector<BackendComparison> rows{
            {"cpu", "AVX2", BenchmarkResult{"cpu", 8, 0.5}, 1, 0}, {"cuda-fused", "=no driver"}};
        const QStringList lines =
            QString::fromStdString(formatComparisonCsv({BenchmarkTask::Score}, rows)).split('\n');
        QCOMPARE(lines.size(), 4);
        QVERIFY(lines[1].startsWith("cpu,AVX2,score,30,") && lines[1].contains(",8,16,1,0,"));
        QVERIFY(lines[2].contains("'=no driver") && lines[2].contains(",score,,,,,,,"));
        QCOMPARE(lines[1].count(','), lines[0].count(','));
        QCOMPARE(lines[2].count(','), lines[0].count(','));
    }
};

MSCRED_REGISTER_SUITE(UseCases)

}  // namespace mscred::testing

#include "use_cases_test.moc"
