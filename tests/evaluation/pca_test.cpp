#include "core/evaluation/pca.h"

#include "core/base/errors.h"
#include "tests/support/suites.h"

namespace mscred {

class Pca : public QObject {
    Q_OBJECT

    using Ranges = std::vector<RowRange>;

    // On rows 0 to 3 both sensors have mean 0, variance 1 and correlation 1. The first component
    // is then (1, 1) / sqrt(2), with variance 2.
    const std::vector<double> flow_{1, -1, 1, -1, 3, 2};
    const std::vector<double> pressure_{1, -1, 1, -1, 3, -2};
    const SeriesView series_{6, {{"Flow", "", flow_}, {"Pressure", "", pressure_}}};
    const Model model_{.sensorNames = {"Flow", "Pressure"},
                       .units = {"", ""},
                       .resampling = {.holdLimits = {1, 1}, .expectedIntervals = {{}, {}}},
                       .preprocessing = {.offset = {0, 0}, .scale = {1, 1}}};

private slots:
    void matchesClosedFormStatistics() {
        const PcaStatistics pca = computePcaStatistics(series_, model_, Ranges{{0, 3}});
        QCOMPARE(pca.componentCount, 1);
        QCOMPARE(pca.t2Limit, 1.0F);
        QCOMPARE(pca.t2[4], 9.0F);
        QCOMPARE(pca.q[4], 0.0F);
        QCOMPARE(pca.t2[5], 0.0F);
        QCOMPARE(pca.q[5], 8.0F);
        QCOMPARE(pca.computeScores()[4], 9.0F);
    }

    void rejectsTooFewNormalRows() {
        QVERIFY_THROWS_EXCEPTION(InputError, computePcaStatistics(series_, model_, {}));
        QVERIFY_THROWS_EXCEPTION(InputError, computePcaStatistics(series_, model_, Ranges{{0, 1}}));
    }
};

MSCRED_REGISTER_SUITE(Pca)

}  // namespace mscred

#include "pca_test.moc"
