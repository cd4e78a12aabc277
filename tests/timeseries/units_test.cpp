#include "core/timeseries/units.h"

#include "tests/support/suites.h"

namespace mscred {

class UnitsTest : public QObject {
    Q_OBJECT

    static double convertValue(double value, const char* sourceUnit, const char* targetUnit) {
        const auto conversion = findUnitConversion(sourceUnit, targetUnit);
        return conversion ? conversion->convertValue(value) : -1;
    }

private slots:
    void convertsKnownUnits() {
        QCOMPARE(convertValue(212, "°F", "deg C"), 100.0);
        QCOMPARE(convertValue(300, "K", "℃"), 26.85);
        QCOMPARE(convertValue(250, "kPa", "BAR"), 2.5);
        QCOMPARE(convertValue(100, "psig", "bar(g)"), 6.894757293168);
        QCOMPARE(convertValue(10, "L/s", "m³/h"), 36.0);
        QCOMPARE(convertValue(2, "MW", "mW"), 2e9);
    }

    void acceptsOtherSpellingOrEmptyUnit() {
        for (const auto& [source, target] :
             {std::pair{"NTU", "ntu"}, {"", "bar"}, {"bar", ""}, {"MA", "mA"}, {"°C", "degC"}})
            QCOMPARE(convertValue(7, source, target), 7.0);
    }

    void rejectsOtherQuantityOrAmbiguousPrefix() {
        for (const auto& [source, target] :
             {std::pair{"barg", "bara"}, {"A", "V"}, {"Nm3/h", "m3/h"}, {"mw", "kW"}})
            QVERIFY(!findUnitConversion(source, target));
    }
};

MSCRED_REGISTER_SUITE(UnitsTest)

}  // namespace mscred

#include "units_test.moc"
