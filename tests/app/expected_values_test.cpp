#include <nlohmann/json.hpp>

#include "tests/app/program_fixture.h"
#include "tests/support/suites.h"

namespace mscred::testing {

/// Tests the outputs of expected values, running conditions and calculated sensors.
class ExpectedValueOutput : public QObject, private ProgramFixture {
    Q_OBJECT

    using CsvTable = QList<QList<QByteArray>>;

    /// The header is the first element. No field of these tables is quoted.
    CsvTable readTable(const QString& name) const {
        CsvTable table;
        for (const QByteArray& line : readFile(name).trimmed().split('\n'))
            table << line.split(',');
        return table;
    }

private slots:
    void statesSizeOfSustainedDemoFault() {
        QCOMPARE(runCommand("generate demo.csv").exitCode, 0);
        QCOMPARE(runCommand("run demo.csv --train-rows 5040 --epochs 0 --out demo --expected e.csv")
                     .exitCode,
                 0);
        const QList<QByteArray> event = readTable("demo/events.csv").last();
        QVERIFY(event[6].startsWith("P101 Current|"));
        QCOMPARE(event[10], "deviation");
        QCOMPARE_LT(std::abs(event[13].toDouble() - 4.06), 0.4);
        QCOMPARE(event[14], "A");
        QCOMPARE(event[15], "1");

        const CsvTable expected = readTable("e.csv");
        const CsvTable observed = readTable("demo.csv");
        QCOMPARE(expected.size(), observed.size());
        QCOMPARE(expected[0].mid(2, 12), observed[0].mid(1, 12));
        QCOMPARE(expected[0][17], "P101 Current band");
        const auto computeRatio = [&](int line) {
            return std::abs(observed[line][4].toDouble() - expected[line][5].toDouble()) /
                   expected[line][17].toDouble();
        };
        QCOMPARE_LT(computeRatio(3000), 1);
        QCOMPARE_GT(computeRatio(10'000), 1);
    }

    void appliesStoredConditionAndDefinitions() {
        QCOMPARE(runCommand("generate pumps.csv --sensors 6 --rows 6000 --switching").exitCode, 0);
        QCOMPARE(runCommand("train pumps.csv --train-rows 3000 --epochs 0 --model pumps.h5 "
                            "--running \"'P101 Speed' > 500\" --settling-time 20min "
                            "--define \"+ratio=P101_Flow / max(P101_Speed, 1)\"")
                     .exitCode,
                 0);
        QCOMPARE(runCommand("detect pumps.csv --model pumps.h5 --scores s.csv --expected x.csv "
                            "--report r.html")
                     .exitCode,
                 0);
        const CsvTable data = readTable("pumps.csv");
        const CsvTable scores = readTable("s.csv");
        for (int line = 1; line < data.size(); ++line) {
            const bool isOff = data[line][1].toDouble() <= 500;
            QCOMPARE(scores[line][7] == "off", isOff);
            if (isOff) QVERIFY(scores[line][2].isEmpty() && scores[line][4] == "0");
        }
        QCOMPARE(readTable("x.csv")[0][8], "'+ratio");
        QVERIFY(readFile("r.html").contains("+ratio = P101_Flow"));

        const auto model =
            nlohmann::json::parse(runCommand("inspect pumps.h5 --json").standardOutput);
        QCOMPARE(model.at("running_condition").get<std::string>(), "'P101 Speed' > 500");
        QCOMPARE(model.at("settling_steps").get<int>(), 20);
        QCOMPARE(model.at("definitions").at(0).at("name").get<std::string>(), "+ratio");
        QVERIFY(model.at("sensors").at(1).at("predictable").get<bool>());
    }

    void reportsPositionOfInvalidExpression() {
        const Result result = runCommand("train absent.csv --model m.h5 --running \"Speed > 1,5\"");
        QCOMPARE(result.exitCode, 2);
        QVERIFY2(result.standardError.contains("position 10"), qPrintable(result.standardError));
    }
};

MSCRED_REGISTER_SUITE(ExpectedValueOutput)

}  // namespace mscred::testing

#include "expected_values_test.moc"
