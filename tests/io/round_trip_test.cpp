#include <QDateTime>
#include <QStringEncoder>
#include <cmath>
#include <format>
#include <random>

#include "core/io/export.h"
#include "core/io/time_parsing.h"
#include "tests/io/sample_files.h"

namespace mscred::testing {

/// Verifies that pseudo-random tables, formatted by Qt in pseudo-random CSV dialects, are imported
/// exactly.
class RoundTrip : public QObject {
    Q_OBJECT

    int sampleIndex(int upperBound) { return static_cast<int>(generator_() % upperBound); }

    template <typename T>
    T sampleChoice(std::initializer_list<T> choices) {
        return std::data(choices)[sampleIndex(static_cast<int>(choices.size()))];
    }

    Series generateRandomSeries(int rowCount) {
        Series series{.timeKind = TimeKind::Local};
        const Duration samplingInterval = sampleChoice<Duration>({1s, 10s, 1min, 15min});
        const Time start = parseTime(std::format("20{}-{:02}-{}", 32 + sampleIndex(30),
                                                 1 + sampleIndex(12), 13 + sampleIndex(15)))
                               .value_or(Time());
        for (int row = 0; row < rowCount; ++row)
            series.times.push_back(start + 23h + row * samplingInterval);
        for (int sensor = 0, sensorCount = 1 + sampleIndex(8); sensor < sensorCount; ++sensor) {
            const char* stem =
                sampleChoice({"flow", "Öl, warm", "=A1+B", "2\" valve", "p;q", "T [°C]", "-x"});
            std::vector<double> values(rowCount);
            const int range = sampleChoice({1'000, 100'000, 1'000'000'000});
            for (double& value : values)
                value = sampleIndex(25) == 0 ? NAN : (sampleIndex(range) - range / 4.0) / 100;
            series.sensors.push_back({std::format("{} {}", stem, sensor), "", values});
        }
        return series;
    }

    QByteArray formatInRandomDialect(const Series& series, int decimalCount = 2) {
        const QString delimiter = sampleChoice({",", ";", "\t", "|"});
        const QString lineEnd = sampleChoice({"\n", "\r\n", "\r"});
        const QString missingToken = sampleChoice({"", "NaN", "Bad", "#N/A", "I/O Timeout"});
        const QString dateFormat =
            sampleChoice({"yyyy-MM-ddTHH:mm:ss", "dd.MM.yyyy HH:mm:ss", "M/d/yyyy h:mm:ss AP",
                          "dd/MM/yyyy H:mm:ss", "d MMM yyyy HH:mm:ss.zzz"});
        QLocale numberLocale(sampleChoice({QLocale::English, QLocale::German, QLocale::French}));
        if (sampleIndex(2) == 0) numberLocale.setNumberOptions(QLocale::OmitGroupSeparator);
        const bool quoteAll = sampleIndex(4) == 0;
        const bool hasIndexColumn = sampleIndex(4) == 0;
        const bool newestFirst = sampleIndex(4) == 0;
        const auto formatLine = [&](QStringList cells, const QString& index) {
            if (hasIndexColumn) cells.prepend(index);
            for (QString& cell : cells) {
                if (quoteAll || cell.contains(delimiter) || cell.contains('"'))
                    cell = '"' + cell.replace("\"", "\"\"") + '"';
            }
            return cells.join(delimiter) + lineEnd;
        };

        QString text = sampleIndex(3) == 0 ? "Plant export" + lineEnd + lineEnd : "";
        QStringList names{"Time"};
        for (const Sensor& sensor : series.sensors) names << QString::fromStdString(sensor.name);
        text += formatLine(names, "");
        for (int64_t i = 0; i < series.getRowCount(); ++i) {
            const int64_t row = newestFirst ? series.getRowCount() - 1 - i : i;
            QStringList cells{QLocale::c().toString(
                QDateTime::fromSecsSinceEpoch(series.times[row].time_since_epoch() / 1s).toUTC(),
                dateFormat)};
            for (const Sensor& sensor : series.sensors)
                cells << (std::isnan(sensor.values[row])
                              ? missingToken
                              : numberLocale.toString(sensor.values[row], 'f', decimalCount));
            text += formatLine(cells, QString::number(i)) + (sampleIndex(40) == 0 ? lineEnd : "");
        }
        if (sampleIndex(3) == 0)
            return QStringEncoder(sampleChoice({QStringEncoder::Utf8, QStringEncoder::Utf16LE}),
                                  QStringEncoder::Flag::WriteBom)(text);
        return text.toUtf8();
    }

    static std::string diffAgainstImport(const std::filesystem::path& file,
                                         const Series& expected) {
        Series actual;
        if (std::string errorMessage = captureInputError([&] { actual = importSeries({file}); });
            !errorMessage.empty())
            return errorMessage;
        const auto areSensorsEqual = [](const Sensor& a, const Sensor& b) {
            return a.name == b.name && areValuesEqual(a.values, b.values);
        };
        const bool isEqual = actual.times == expected.times &&
                             actual.timeKind == expected.timeKind &&
                             actual.labels == expected.labels &&
                             std::ranges::equal(actual.sensors, expected.sensors, areSensorsEqual);
        return isEqual ? "" : "differs; " + joinNotices(actual);
    }

    std::mt19937 generator_;

private slots:
    void roundTripsRandomCsvDialects() {
        for (int seed = 0; seed < 400; ++seed) {
            generator_.seed(seed);
            // The large tables span several text blocks.
            const Series series =
                generateRandomSeries(seed % 100 == 0 ? 30'000 : 3 + sampleIndex(80));
            const QByteArray text = formatInRandomDialect(series);
            const std::string difference =
                diffAgainstImport(writeTemporaryFile(text.toStdString()), series);
            QVERIFY2(difference.empty(),
                     std::format("seed {}: {}\n{}", seed, difference, text.left(400).toStdString())
                         .c_str());
        }
    }

    void roundTripsDemoDataset() {
        Series demo = importSeries({MSCRED_SOURCE_DIR "/datasets/demo.csv"});
        demo.labels.clear();
        for (int seed = 0; seed < 6; ++seed) {
            generator_.seed(seed);
            const QByteArray text = formatInRandomDialect(demo, QLocale::FloatingPointShortest);
            QCOMPARE(diffAgainstImport(writeTemporaryFile(text.toStdString()), demo), "");
        }
    }

    void roundTripsExportedCsvAndHdf5() {
        for (int seed = 0; seed < 40; ++seed) {
            generator_.seed(seed);
            Series series = generateRandomSeries(2 + sampleIndex(200));
            series.timeKind = sampleChoice({TimeKind::Local, TimeKind::Utc, TimeKind::None});
            for (Time& time : series.times) time += sampleIndex(1'000'000) * 1ns;
            if (!series.hasTimes()) series.times.clear();
            for (double& value : series.sensors[0].values)
                value = std::ldexp(value, sampleIndex(200) - 100);
            for (int row = 0; row < series.getRowCount() && seed % 2 == 0; ++row)
                series.labels.push_back(sampleIndex(2));
            for (const char* extension : {".csv", ".h5"}) {
                const auto file = writeTemporaryFile("", extension);
                exportSeries(series, file);
                const std::string difference = diffAgainstImport(file, series);
                QVERIFY2(difference.empty(),
                         std::format("seed {}, {}: {}", seed, extension, difference).c_str());
            }
        }
    }

    void escapesSpreadsheetFormulas() {
        QCOMPARE(formatCsvField("flow"), "flow");
        QCOMPARE(formatCsvField("=P1+F2"), "'=P1+F2");
        QCOMPARE(formatCsvField(" @sum"), "' @sum");
        QCOMPARE(formatCsvField("a;=b \"c\""), "\"a;=b \"\"c\"\"\"");
    }
};

MSCRED_REGISTER_SUITE(RoundTrip)

}  // namespace mscred::testing

#include "round_trip_test.moc"
