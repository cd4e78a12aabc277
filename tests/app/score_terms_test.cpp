#include "tests/app/program_fixture.h"
#include "tests/support/suites.h"

namespace mscred::testing {

/// Tests the output of --terms.
class ScoreTermsOutput : public QObject, private ProgramFixture {
    Q_OBJECT

    static constexpr int kRowCount = 2400;
    const QString runPrefix_ = "run plant.csv --train-rows 1200 --backend cpu ";

    struct TermCounts {
        int scoredRowCount = 0;
        int positiveResidualCount = 0;
        int distanceEqualsScoreCount = 0;
    };

    /// Verifies that both tables have the same rows, and that no term exceeds the signature score.
    void compareTables(const QString& directory, TermCounts& counts) const {
        const QList<QByteArray> scoreLines = readFile(directory + "/scores.csv").split('\n');
        const QList<QByteArray> termLines = readFile(directory + "/terms.csv").split('\n');
        QCOMPARE(termLines.size(), kRowCount + 2);
        QCOMPARE(termLines[0], "row,time,distance_score,residual_score");
        for (int line = 1; line <= kRowCount; ++line) {
            const QList<QByteArray> scoreFields = scoreLines[line].split(',');
            const QList<QByteArray> termFields = termLines[line].split(',');
            const QByteArray& signatureScore = scoreFields[5];
            QCOMPARE(termFields.size(), 4);
            QCOMPARE(termFields.first(2), scoreFields.first(2));
            for (const QByteArray& term : termFields.last(2)) {
                QCOMPARE(term.isEmpty(), signatureScore.isEmpty());
                QVERIFY2(term.toFloat() >= 0 && term.toFloat() <= signatureScore.toFloat(),
                         scoreLines[line] + " " + termLines[line]);
            }
            if (signatureScore.isEmpty()) continue;
            ++counts.scoredRowCount;
            counts.distanceEqualsScoreCount += termFields[2] == signatureScore ? 1 : 0;
            counts.positiveResidualCount += termFields[3] != "0" ? 1 : 0;
        }
        QVERIFY(counts.scoredRowCount > kRowCount * 9 / 10);
    }

private slots:
    void initTestCase() {
        QCOMPARE(runCommand("generate plant.csv --sensors 6 --rows 2400").exitCode, 0);
        QCOMPARE(runCommand(runPrefix_ + "--epochs 2 --out out --terms out/terms.csv").exitCode, 0);
    }

    void scoreIsAtLeastEachTerm() {
        TermCounts counts;
        compareTables("out", counts);
        QCOMPARE(counts.positiveResidualCount, counts.scoredRowCount);
        QVERIFY(counts.distanceEqualsScoreCount < counts.scoredRowCount);
    }

    void residualScoreIsZeroWithoutNetwork() {
        QCOMPARE(runCommand(runPrefix_ + "--epochs 0 --out zero --terms zero/terms.csv").exitCode,
                 0);
        TermCounts counts;
        compareTables("zero", counts);
        QCOMPARE(counts.positiveResidualCount, 0);
        QCOMPARE(counts.distanceEqualsScoreCount, counts.scoredRowCount);
    }

    void separatingTermsLeavesScoresUnchanged() {
        const QString command = "detect plant.csv --model out/model.h5 --backend cpu ";
        QCOMPARE(runCommand(command + "--scores scores.csv").exitCode, 0);
        QVERIFY(readFile("scores.csv") == readFile("out/scores.csv"));
        QCOMPARE(runCommand(command + "--terms terms.csv").exitCode, 0);
        QVERIFY(readFile("terms.csv") == readFile("out/terms.csv"));
    }

    void runWritesOnlyTheTermsToStandardOutput() {
        const Result result = runCommand(runPrefix_ + "--epochs 2 --out piped --terms /dev/stdout");
        QCOMPARE(result.exitCode, 0);
        QVERIFY(result.standardOutput == readFile("out/terms.csv"));
        QVERIFY(result.standardError.contains("Trained on"));
    }
};

MSCRED_REGISTER_SUITE(ScoreTermsOutput)

}  // namespace mscred::testing

#include "score_terms_test.moc"
