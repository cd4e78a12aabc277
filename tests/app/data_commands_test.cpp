#include <nlohmann/json.hpp>

#include "tests/app/program_fixture.h"
#include "tests/support/assertions.h"
#include "tests/support/suites.h"

namespace mscred::testing {

/// Tests the commands `convert` and `inspect` on data files.
class DataCommands : public QObject {
    Q_OBJECT

    const QByteArray csvText_ =
        "Zeit;=a;b\n"
        "03/04/2025 10:00;1,50;Bad\n"
        "03/04/2025 10:01;100000;7\n"
        "03/04/2025 10:02;2;7\n"
        "03/04/2025 12:00;3;7\n";
    const ProgramFixture program_;

private slots:
    void initTestCase() { program_.writeFile("data.csv", csvText_); }

    void writesOutputOnlyOnSuccess() {
        const auto rejectedRun = program_.runCommand("convert data.csv out.csv");
        QCOMPARE(rejectedRun.exitCode, 2);
        VERIFY_CONTAINS(rejectedRun.standardError.toStdString(), "--time-format day-first");
        QVERIFY(!QFile::exists(program_.getPath("out.csv")));

        const auto successfulRun =
            program_.runCommand("convert data.csv out.csv --time-format day-first");
        VERIFY_CONTAINS(successfulRun.standardError.toStdString(), "\"Bad\"");
        QCOMPARE(program_.readFile("out.csv"),
                 "time,'=a,b\n"
                 "2025-04-03T10:00:00,1.5,\n"
                 "2025-04-03T10:01:00,100000,7\n"
                 "2025-04-03T10:02:00,2,7\n"
                 "2025-04-03T12:00:00,3,7\n");
    }

    void rejectsOverwritingInputFiles() {
        program_.writeFile("other.csv", csvText_);
        for (const QString files : {"data.csv data.csv", "other.csv other.csv data.csv"})
            QCOMPARE(program_.runCommand("convert --time-format day-first " + files).exitCode, 2);
        QCOMPARE(program_.readFile("data.csv"), csvText_);
    }

    void reportsDataQuality() {
        const auto summary = nlohmann::json::parse(
            program_.runCommand("inspect data.csv --json --time-format month-first")
                .standardOutput);
        QCOMPARE(summary.at("step_seconds").get<double>(), 60);
        QCOMPARE(summary.at("gaps").at(0).at("start").get<std::string>(), "2025-03-04T10:02:00");
        QCOMPARE(summary.at("sensors").at(0).at("maximum").get<double>(), 100000);
        QCOMPARE(summary.at("sensors").at(1).at("missing_share").get<double>(), 0.25);
        VERIFY_CONTAINS(
            program_.runCommand("inspect data.csv --time-column none").standardOutput.toStdString(),
            "constant, 25% missing");
    }

    void appliesThreadLimit() {
        // The file is large enough for the import and the export to use a thread pool.
        QByteArray text = "time,a,b\n";
        for (int row = 0; row < 200'000; ++row)
            text += QByteArray::number(1'700'000'000 + row) + ",1.25,2.5\n";
        program_.writeFile("large.csv", text);
        QProcess process;
        program_.startCommand(process, "convert large.csv /dev/stdout --threads 1");
        // The full pipe then blocks the program within the export.
        while (process.bytesAvailable() < 100'000) QVERIFY(process.waitForReadyRead());
        const QDir threadDirectory(QString("/proc/%1/task").arg(process.processId()));
        // The second thread waits for signals.
        QCOMPARE(threadDirectory.entryList(QDir::Dirs | QDir::NoDotAndDotDot).size(), 2);
        QCOMPARE(ProgramFixture::waitForResult(process).exitCode, 0);
    }
};

MSCRED_REGISTER_SUITE(DataCommands)

}  // namespace mscred::testing

#include "data_commands_test.moc"
