#include "core/timeseries/quality.h"

#include <cmath>

#include "tests/support/series_buffer.h"
#include "tests/support/suites.h"

namespace mscred::testing {

class QualityTest : public QObject {
    Q_OBJECT

private slots:
    void computesQualityStatistics() {
        using namespace std::chrono_literals;
        SeriesBuffer series{.columns = {{}, std::vector(200, 3.0)}};
        for (int row = 0; row < 200; ++row) {
            series.times.emplace_back(row * 1min + (row < 100 ? 0min : row < 150 ? 1min : 24h));
            series.columns[0].push_back(row >= 20 && row < 70 ? 7 : row * 60);
        }
        std::fill_n(series.columns[1].begin(), 50, NAN);
        const DataQuality quality = assessQuality(series);
        QVERIFY(quality.samplingInterval == 1min);
        QCOMPARE(quality.fillableGapCount, 1);
        QCOMPARE(quality.gaps.size(), 1);
        QCOMPARE(quality.gaps[0].firstRowAfterGap, 150);
        QVERIFY(quality.sensors[0].isStuck && !quality.sensors[0].isConstant);
        QCOMPARE(quality.sensors[0].longestConstantRunStart, 20);
        QCOMPARE(quality.sensors[0].maximum, 199 * 60);
        QVERIFY(quality.sensors[1].isConstant && !quality.sensors[1].isStuck);
        QCOMPARE(quality.sensors[1].missingFraction, 0.25);
    }
};

MSCRED_REGISTER_SUITE(QualityTest)

}  // namespace mscred::testing

#include "quality_test.moc"
