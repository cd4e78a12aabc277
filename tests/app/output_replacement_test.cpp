#include <sys/xattr.h>

#include <csignal>

#include "core/base/directory_lock.h"
#include "tests/app/program_fixture.h"
#include "tests/support/scoped_resource_limit.h"
#include "tests/support/suites.h"

namespace mscred::testing {

class OutputReplacement : public QObject, private ProgramFixture {
    Q_OBJECT

    const QString trainingOptions_ = " --train-rows 600 --width 2 --epochs 0 --backend cpu ";
    const QString detectCommand_ = "detect plant.csv --model model.h5 --backend cpu ";

    /// For each kind, the command that writes it to the path %1.
    QMap<QString, QString> listCommands() const {
        return {{"model", "train plant.csv" + trainingOptions_ + "--model %1"},
                {"scores", detectCommand_ + "--scores %1"},
                {"expected", detectCommand_ + "--expected %1"},
                {"terms", detectCommand_ + "--terms %1"},
                {"events", detectCommand_ + "--events %1"},
                {"report", detectCommand_ + "--report %1"},
                {"json", detectCommand_ + "--json %1"},
                {"tensors", "tensors plant.csv --model model.h5 --out %1"},
                {"converted.csv", "convert plant.csv %1"},
                {"converted.h5", "convert other.csv %1"},
                {"generated", "generate %1 --sensors 3 --rows 1200 --seed 7"}};
    }

    void addRowForEachKind() const {
        QTest::addColumn<QString>("kind");
        QTest::addColumn<QString>("command");
        const QMap<QString, QString> commands = listCommands();
        for (const QString& kind : commands.keys())
            QTest::newRow(qPrintable(kind)) << kind << commands[kind];
    }

    /// Creates a file without the extended attributes of an earlier one.
    void recreateFile(const QString& name, const QByteArray& content) const {
        QFile::remove(getPath(name));
        writeFile(name, content);
    }

    void verifyRejection(const QString& arguments, const QString& name, const char* cause) const {
        const QByteArray expected = readFile(name);
        const Result result = runCommand(arguments);
        QVERIFY2(result.exitCode == 2 && result.standardError.contains(cause),
                 qPrintable(arguments + ": " + result.standardError));
        QVERIFY(readFile(name) == expected);
    }

private slots:
    void initTestCase() {
        QCOMPARE(runCommand("generate plant.csv --sensors 3 --rows 1200").exitCode, 0);
        QCOMPARE(runCommand("generate other.csv --sensors 3 --rows 1200 --seed 1").exitCode, 0);
        QCOMPARE(runCommand("train plant.csv --model model.h5" + trainingOptions_).exitCode, 0);
        QVERIFY(QDir(getPath(".")).mkdir("samples"));
        const QMap<QString, QString> commands = listCommands();
        for (const QString& kind : commands.keys())
            QCOMPARE(runCommand(commands[kind].arg("samples/" + kind)).exitCode, 0);
        writeFile("samples/text", "shift notes\n");
    }

    void replacesOnlyItsOwnKind_data() { addRowForEachKind(); }

    void replacesOnlyItsOwnKind() {
        QFETCH(QString, kind);
        QFETCH(QString, command);
        const QString target = "target-" + kind;
        QMap<QString, QByteArray> samples = readDirectory("samples");
        const QByteArray expected = samples.take(kind);
        for (const QByteArray& content : std::as_const(samples)) {
            recreateFile(target, content);
            verifyRejection(command.arg(target), target, "--replace");
        }
        QCOMPARE(runCommand(command.arg(target) + " --replace").exitCode, 0);
        QCOMPARE(readFile(target).size(), expected.size());
        for (const QByteArray& content : {expected, QByteArray()}) {
            recreateFile(target, content);
            QCOMPARE(runCommand(command.arg(target)).exitCode, 0);
            QCOMPARE(readFile(target).size(), expected.size());
        }
    }

    void replacesModelsOfEarlierReleases() {
        for (const QString name : {"v1-default.h5", "v2-default.h5"}) {
            recreateFile(name, readFile(MSCRED_SOURCE_DIR "/tests/io/model/fixtures/" + name));
            QVERIFY(!readFile(name).isEmpty());
            QCOMPARE(runCommand("train plant.csv --model " + name + trainingOptions_).exitCode, 0);
        }
    }

    void rejectsBeforeReadingInput() {
        verifyRejection("train absent.csv --model other.csv", "other.csv", "--replace");
        verifyRejection("convert absent.csv model.h5", "model.h5", "--replace");
    }

    void neverReplacesInput() {
        for (const QString& arguments :
             {QString("convert plant.csv ./plant.csv"), detectCommand_ + "--events plant.csv",
              detectCommand_ + "--json model.h5",
              QString("tensors plant.csv --model model.h5 --out model.h5"),
              QString("train plant.csv --init-weights model.h5 --model model.h5")}) {
            const QByteArray model = readFile("model.h5");
            verifyRejection(arguments + " --replace", "plant.csv", "an input");
            QVERIFY(readFile("model.h5") == model);
        }
    }

    void keepsForeignFileAtCheckpointPath() {
        writeFile("new.h5.checkpoint", "shift notes\n");
        verifyRejection("train plant.csv --model new.h5" + trainingOptions_, "new.h5.checkpoint",
                        "not a checkpoint");
    }

    void keepsAnnotatedEvents() {
        const QByteArray events = readFile("samples/events");
        const QByteArray header = events.first(events.indexOf('\n') + 1);
        for (const char* ending :
             {",real,,signature,,,,,0\n", ",,\"seal,\nleaking\",signature,,,,,0\n",
              ",,,signature,,,,,0,extra\n"}) {
            writeFile("annotated.csv", header + "1,2,1,2,9,low,a,1.000" + ending);
            verifyRejection(detectCommand_ + "--events annotated.csv", "annotated.csv",
                            "verdicts or notes");
        }
        writeFile("annotated.csv", QByteArray(events).replace(",ongoing\n", ",ongoing,owner\n"));
        verifyRejection(detectCommand_ + "--events annotated.csv", "annotated.csv", "--replace");
    }

    void recognisesTablesOfEarlierRelease() {
        const QByteArray events =
            "first_row,last_row,start,end,peak,severity,sensors,shares,verdict,note\n"
            "1,2,1,2,9,low,a,1.000,,";
        const QString command = detectCommand_ + "--scores old-scores.csv --events old-events.csv";
        writeFile("old-scores.csv", "row,time,score,threshold,anomaly\n0,0,,5,0\n");
        writeFile("old-events.csv", events + "seal\n");
        verifyRejection(command, "old-events.csv", "verdicts or notes");
        writeFile("old-events.csv", events + "\n");
        QCOMPARE(runCommand(command).exitCode, 0);
        QVERIFY(readFile("old-scores.csv") == readFile("samples/scores"));
    }

    void replacesUneditedSeriesFromSameInputs() {
        if (setxattr(qPrintable(getPath("samples/text")), "user.probe", "1", 1, 0) != 0)
            QSKIP("The temporary directory has no extended attributes.");
        writeFile("log.csv", readFile("plant.csv"));
        QCOMPARE(runCommand("convert log.csv clean.csv").exitCode, 0);
        writeFile("log.csv", readFile("other.csv"));
        QCOMPARE(runCommand("convert log.csv clean.csv").exitCode, 0);
        QVERIFY(readFile("clean.csv") == readFile("other.csv"));
        verifyRejection("convert plant.csv clean.csv", "clean.csv", "other data");
        verifyRejection("generate clean.csv --rows 1200", "clean.csv", "other data");
        writeFile("clean.csv", readFile("clean.csv").replace(",0\n", ",1\n"));
        verifyRejection("convert log.csv clean.csv", "clean.csv", "other data");

        QCOMPARE(runCommand("generate simulated.csv --rows 1200 --seed 1").exitCode, 0);
        QCOMPARE(runCommand("generate simulated.csv --rows 1200 --seed 2").exitCode, 0);
    }

    void writesUnitsFileOnlyWithItsCsvFile() {
        writeFile("bar.csv", "time,p\n,bar\n2025-04-03 10:00,1\n2025-04-03 10:01,2\n");
        writeFile("plain.csv", "time,p\n2025-04-03 10:00,1\n2025-04-03 10:01,2\n");
        QVERIFY(QDir(getPath(".")).mkdir("units"));
        const QString command = "convert bar.csv units/out.csv";

        // The CSV file fits within the limit, but its units file does not.
        QProcess process;
        {
            const ScopedResourceLimit limit = ScopedResourceLimit::limitFileSize(70);
            startCommand(process, command);
        }
        const Result failedResult = waitForResult(process);
        QCOMPARE(failedResult.exitCode, 1);
        QVERIFY(failedResult.standardError.contains("out.csv.units.json"));
        QVERIFY(readDirectory("units").isEmpty());

        writeFile("units/out.csv", "time,q\n1,2\n");
        verifyRejection(command, "units/out.csv", "other data");
        QCOMPARE(readDirectory("units").keys(), QStringList{"out.csv"});

        QCOMPARE(runCommand(command + " --replace").exitCode, 0);
        QVERIFY(runCommand("inspect units/out.csv").standardOutput.contains("bar"));
        // The same values without a unit must not inherit the earlier one.
        QCOMPARE(runCommand("convert plain.csv units/out.csv").exitCode, 0);
        QVERIFY(!runCommand("inspect units/out.csv").standardOutput.contains("bar"));

        QVERIFY(runCommand("convert bar.csv /dev/stdout").standardError.contains("units"));
    }

    void keepsForeignFileAtUnitsPath() {
        writeFile("psi.csv", "time,p\n,psi\n2025-04-03 10:00,1\n2025-04-03 10:01,2\n");
        writeFile("new.csv.units.json", R"({"p": "psi"})");
        for (const QString flag : {"", " --replace"}) {
            verifyRejection("convert psi.csv new.csv" + flag, "new.csv.units.json",
                            "not a units file");
            QVERIFY(!QFile::exists(getPath("new.csv")));
        }
    }

    void writesOnlyTheTableToStandardOutput() {
        for (const QString path : {"/dev/stdout", "/dev/fd/1"}) {
            const Result result =
                runCommand(detectCommand_ + "--events piped.csv --scores " + path);
            QCOMPARE(result.exitCode, 0);
            QVERIFY(result.standardOutput == readFile("samples/scores"));
            QVERIFY(readFile("piped.csv") == readFile("samples/events"));
        }
        QCOMPARE(runCommand(detectCommand_ + "--scores /dev/stdout --events /dev/stdout").exitCode,
                 2);
        QCOMPARE(runCommand(detectCommand_ + "--scores /dev/null --events /dev/null").exitCode, 0);
    }

    void failedRunKeepsEarlierOutputs() {
        QCOMPARE(runCommand("run plant.csv --out failed" + trainingOptions_).exitCode, 0);
        const QMap<QString, QByteArray> expected = readDirectory("failed");
        // The model and both tables fit within the limit, so the run fails at its last file.
        const qsizetype byteLimit = expected["report.html"].size() * 2 / 3;
        QVERIFY(byteLimit > expected["model.h5"].size() &&
                byteLimit > expected["scores.csv"].size());
        for (const bool isKilled : {false, true}) {
            QProcess process;
            {
                const ScopedResourceLimit limit =
                    isKilled ? ScopedResourceLimit::killOnFileSizeLimit(byteLimit)
                             : ScopedResourceLimit::limitFileSize(byteLimit);
                startCommand(process, "run other.csv --out failed" + trainingOptions_);
            }
            QCOMPARE(waitForResult(process).exitCode, isKilled ? -1 : 1);
            QVERIFY(readDirectory("failed") == expected);
        }
    }

    void stoppedRunKeepsEarlierOutputs() {
        QCOMPARE(runCommand("run plant.csv --out stopped" + trainingOptions_).exitCode, 0);
        const QMap<QString, QByteArray> expected = readDirectory("stopped");
        // The end of the first epoch is not observable, so the delay doubles until it has passed.
        Result result;
        for (int delayMilliseconds = 300;
             !result.standardError.contains("resumes") && delayMilliseconds < 60'000;
             delayMilliseconds *= 2) {
            QProcess process;
            startCommand(process, "run other.csv --out stopped --epochs 100000 --backend cpu");
            QVERIFY(!process.waitForFinished(delayMilliseconds));
            kill(static_cast<pid_t>(process.processId()), SIGINT);
            result = waitForResult(process);
            QCOMPARE(result.exitCode, 130);
        }
        QVERIFY(result.standardError.contains("are unchanged"));
        QMap<QString, QByteArray> files = readDirectory("stopped");
        QVERIFY(files.remove("model.h5.checkpoint") == 1);
        QVERIFY(files == expected);
        QCOMPARE(runCommand("run other.csv --out stopped" + trainingOptions_).exitCode, 0);
        QCOMPARE(readDirectory("stopped").keys(), expected.keys());
    }

    void concurrentRunsLeaveOneConsistentSet() {
        QVERIFY(QDir(getPath(".")).mkdir("shared"));
        QProcess first;
        QProcess second;
        {
            // Both runs queue at the lock, and commit at the same time once it is released.
            const DirectoryLock lock({getPath("shared").toStdString()});
            startCommand(first, "run plant.csv --out shared" + trainingOptions_);
            startCommand(second, "run other.csv --out shared" + trainingOptions_);
            QVERIFY(!first.waitForFinished(1000));
            QVERIFY(readDirectory("shared").isEmpty());
        }
        QCOMPARE(waitForResult(first).exitCode, 0);
        QCOMPARE(waitForResult(second).exitCode, 0);
        const QString data = readFile("shared/report.html").contains("report: plant.csv")
                                 ? "plant.csv"
                                 : "other.csv";
        QCOMPARE(runCommand(
                     "detect --backend cpu --model shared/model.h5 --scores s.csv --events e.csv " +
                     data)
                     .exitCode,
                 0);
        QVERIFY(readFile("s.csv") == readFile("shared/scores.csv"));
        QVERIFY(readFile("e.csv") == readFile("shared/events.csv"));
    }
};

MSCRED_REGISTER_SUITE(OutputReplacement)

}  // namespace mscred::testing

#include "output_replacement_test.moc"
