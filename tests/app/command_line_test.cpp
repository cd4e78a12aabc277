#include <csignal>
#include <nlohmann/json.hpp>

#include "tests/app/program_fixture.h"
#include "tests/support/scoped_resource_limit.h"
#include "tests/support/suites.h"

namespace mscred::testing {

class CommandLine : public QObject, private ProgramFixture {
    Q_OBJECT

    bool fileExists(const QString& name) const { return QFile::exists(getPath(name)); }

private slots:
    void initTestCase() {
        QCOMPARE(runCommand("generate plant.csv --sensors 6 --rows 2400").exitCode, 0);
        QCOMPARE(runCommand("convert plant.csv plant.h5").exitCode, 0);
        const Result result =
            runCommand("run plant.csv --out out --train-rows 1200 --epochs 2 --backend cpu --pca");
        QCOMPARE(result.exitCode, 0);
        QCOMPARE(result.standardError.count('\r'), 0);
        QVERIFY(result.standardOutput.contains("PCA"));
    }

    void runWritesFourOutputFiles() {
        QCOMPARE(readDirectory("out").keys(),
                 QStringList({"events.csv", "model.h5", "report.html", "scores.csv"}));
        QVERIFY(readFile("out/scores.csv").startsWith("row,time,score,threshold,anomaly"));
        QCOMPARE(readFile("out/scores.csv").count('\n'), 2401);
        QVERIFY(readFile("out/events.csv").count('\n') > 3);
    }

    void trainThenDetectEqualsRun() {
        QCOMPARE(runCommand("train plant.csv --model m.h5 --normal ..2024-03-04T19:59 --epochs 2 "
                            "--backend cpu")
                     .exitCode,
                 0);
        QVERIFY(readFile("m.h5") == readFile("out/model.h5"));
        QCOMPARE(runCommand("detect plant.csv --model m.h5 --scores s.csv --backend cpu").exitCode,
                 0);
        QVERIFY(readFile("s.csv") == readFile("out/scores.csv"));
        QCOMPARE(
            runCommand("detect plant.csv --model m.h5 --events e.csv --threshold 1e9").exitCode, 0);
        QCOMPARE(readFile("e.csv").count('\n'), 1);
    }

    void rejectsInvalidUsageWithExitStatusTwo_data() {
        QTest::addColumn<QString>("line");
        QTest::addColumn<QString>("cause");
        const auto addCase = [](const char* line, const char* cause) {
            QTest::newRow(line) << line << cause;
        };
        addCase("train plant.csv", "--model");
        addCase("train plant.csv --model ./plant.csv", "overwrite an input");
        addCase("train plant.csv --model out/model.h5 --learning-rate 1e5 --epochs 1",
                "learning rate");
        addCase("detect plant.csv --model out/model.h5 --scores out/../out/model.h5", "overwrite");
        addCase("detect plant.csv --model out/model.h5 --scores new --events new", "two outputs");
        addCase("detect plant.csv --model out/model.h5 --scores new --report no/r.html",
                "directory");
        addCase("detect plant.csv --model plant.csv --scores new", "not an MSCRED model");
        addCase("trian plant.csv", "trian");
        addCase("train --model plant.csv out/scores.csv", "may be data");
        addCase("train --model plant.h5 plant.csv", "may be data");
        addCase("run plant.csv --out new --train-rows 1,200", "not an integer");
        addCase("run plant.csv --out new --train-rows 09999", "rows 0 to 9998");
        addCase("run plant.csv --out new --normal 2030-01-01..", "contains no rows");
        addCase("run absent.csv --out new", "absent.csv");
        addCase("run plant.csv --out new --train-rows 20", "at least");
        addCase("run plant.csv --out new --train-rows 9999", "rows 0 to 2399");
        addCase("run plant.csv --out new --preset best", "preset");
        addCase("run plant.csv --out new --backend abacus", "abacus");
        addCase("run plant.csv --out new --threshold high", "threshold");
        addCase("run plant.csv --out new --sensors Torque", "Torque");
    }

    void rejectsInvalidUsageWithExitStatusTwo() {
        QFETCH(QString, line);
        QFETCH(QString, cause);
        const QByteArray originalContents = readFile("plant.csv") + readFile("out/model.h5");
        const Result result = runCommand(line);
        QCOMPARE(result.exitCode, 2);
        QVERIFY2(result.standardError.contains(cause), qPrintable(result.standardError));
        QVERIFY(readFile("plant.csv") + readFile("out/model.h5") == originalContents);
        QVERIFY(!fileExists("new"));
    }

    void namesOptionInRemedy_data() {
        QTest::addColumn<QString>("line");
        QTest::addColumn<int>("exitCode");
        QTest::addColumn<QString>("remedy");
        const auto addCase = [](const char* line, int exitCode, const char* remedy) {
            QTest::newRow(line) << line << exitCode << remedy;
        };
        QCOMPARE(runCommand("generate three.csv --sensors 3 --rows 1200").exitCode, 0);
        QCOMPARE(runCommand("generate other.csv --sensors 6 --rows 1200 --seed 1").exitCode, 0);
        writeFile("dates.csv", "time,a\n03/04/2025 10:00,1\n03/04/2025 10:01,2\n");
        writeFile("times.csv",
                  "time,a\n2025-04-03 10:00,1\n2025-04-03 10:01,2\n2025-04-31 10:02,3\n"
                  "2025-04-03 10:03,4\n2025-04-03 10:04,5\n");
        addCase("inspect dates.csv", 2, "Choose with:\n  --time-format day-first  (");
        addCase("inspect times.csv", 2, "Use --time-format or --bad-rows drop.");
        addCase("inspect plant.csv --ignore Torque", 2, "Check --ignore.");
        addCase("train plant.csv --model new --normal 5", 2, "Check --normal.");
        addCase("train plant.csv --model new --time-step 0", 2, "Check --time-step.");
        addCase("train plant.csv --model new --init-weights out/model.h5 --stride 77", 2,
                "Use --stride ");
        addCase("detect three.csv --model out/model.h5", 2, "use --allow-missing.");
        addCase("detect other.csv --model out/model.h5 --pca", 2, "omit --pca.");
        addCase("run three.csv --out all --epochs 0 --backend cpu", 0,
                "with --train-rows or --normal.");
    }

    void namesOptionInRemedy() {
        QFETCH(QString, line);
        QFETCH(int, exitCode);
        QFETCH(QString, remedy);
        const Result result = runCommand(line);
        QCOMPARE(result.exitCode, exitCode);
        QVERIFY2(result.standardError.contains(remedy), qPrintable(result.standardError));
    }

    void suggestsCpuForUnavailableBackend() {
        const auto backends = nlohmann::json::parse(runCommand("backends --json").standardOutput);
        QCOMPARE(backends.at(4).at("name").get<std::string>(), "cuda-fused");
        if (backends.at(4).at("available").get<bool>())
            QSKIP("The cuda-fused backend is available.");
        const Result result =
            runCommand("detect plant.csv --model out/model.h5 --backend cuda-fused");
        QCOMPARE(result.exitCode, 1);
        QVERIFY2(result.standardError.contains("use --backend cpu."),
                 qPrintable(result.standardError));
    }

    void keepsPublicJsonKeyOfScales() {
        const auto model =
            nlohmann::json::parse(runCommand("inspect out/model.h5 --json").standardOutput);
        const QString scales =
            QString::fromStdString(model.at("description").at("Windows").get<std::string>());
        QVERIFY(scales.contains("time steps"));
        const QString text = runCommand("inspect out/model.h5").standardOutput;
        QVERIFY(text.simplified().contains("Scales " + scales));
    }

    void savesBestModelOnSigint() {
        // The end of the first epoch is not observable, so the timeout doubles until SIGINT arrives
        // after it.
        for (int timeoutMilliseconds = 300; !fileExists("long.h5") && timeoutMilliseconds < 60'000;
             timeoutMilliseconds *= 2) {
            QProcess process;
            startCommand(process, "train plant.csv --model long.h5 --epochs 100000 --backend cpu");
            QVERIFY(!process.waitForFinished(timeoutMilliseconds));
            kill(static_cast<pid_t>(process.processId()), SIGINT);
            QCOMPARE(waitForResult(process).exitCode, 130);
        }
        QVERIFY(fileExists("long.h5.checkpoint"));
        QCOMPARE(runCommand("detect plant.csv --model long.h5").exitCode, 0);
    }

    void failedWritePreservesExistingFile_data() {
        QTest::addColumn<QString>("line");
        QTest::newRow("model") << "train plant.csv --epochs 1 --backend cpu --model kept/file";
        for (const char* output : {"report", "scores", "json"})
            QTest::newRow(output)
                << QString("detect plant.csv --model out/model.h5 --%1 kept/file").arg(output);
        QTest::newRow("table") << "convert plant.csv kept/file";
    }

    void failedWritePreservesExistingFile() {
        QFETCH(QString, line);
        QDir(getPath(".")).mkdir("kept");
        writeFile("kept/file", "earlier");
        for (const bool isKilled : {false, true}) {
            QProcess process;
            {
                const ScopedResourceLimit fileSizeLimit =
                    isKilled ? ScopedResourceLimit::killOnFileSizeLimit(4096)
                             : ScopedResourceLimit::limitFileSize(4096);
                startCommand(process, line + " --replace");
            }
            const Result result = waitForResult(process);
            QCOMPARE(result.exitCode, isKilled ? -1 : 1);
            QVERIFY(isKilled || result.standardError.contains("Cannot write"));
            QCOMPARE(readFile("kept/file"), "earlier");
            QCOMPARE(readDirectory("kept").keys(), QStringList{"file"});
        }
    }

    void reportsOutOfMemory_data() {
        QTest::addColumn<QString>("line");
        QTest::newRow("reading") << "run huge.npy --out new";
        QTest::newRow("training")
            << "run plant.csv --out new --width 64 --batch 1024 --backend cpu --threads 2";
    }

    void reportsOutOfMemory() {
        SKIP_IF_SANITISED();
        QFETCH(QString, line);
        writeSparseNpyFile(getPath("huge.npy").toStdString(), 10'000'000, 8);
        QProcess process;
        {
            const ScopedResourceLimit memoryLimit = ScopedResourceLimit::limitDataSegment(
                ScopedResourceLimit::getDataSegmentBytes() + (150 << 20));
            startCommand(process, line);
        }
        const Result result = waitForResult(process);
        QCOMPARE(result.exitCode, 1);
        QVERIFY2(result.standardError.contains("of memory"), qPrintable(result.standardError));
        QVERIFY(!result.standardError.contains("--backend"));
        QVERIFY(!fileExists("new"));
    }

    void printsExampleInEveryCommandHelp() {
        for (const char* command : {"generate", "run", "train", "detect", "inspect", "convert",
                                    "tensors", "backends", "bench"}) {
            const Result result = runCommand(QString(command) + " --help");
            QCOMPARE(result.exitCode, 0);
            QVERIFY(result.standardOutput.contains("Example: mscred " + QByteArray(command)));
        }
    }

    void demoDatasetMatchesGeneratorOutput() {
        QCOMPARE(runCommand("generate demo.csv").exitCode, 0);
        QVERIFY(readFile("demo.csv") == readFile(MSCRED_SOURCE_DIR "/datasets/demo.csv"));
        QCOMPARE(readFile("demo.csv.units.json"),
                 readFile(MSCRED_SOURCE_DIR "/datasets/demo.csv.units.json"));
    }
};

MSCRED_REGISTER_SUITE(CommandLine)

}  // namespace mscred::testing

#include "command_line_test.moc"
