#include <cmath>
#include <format>

#include "core/io/time_parsing.h"
#include "tests/io/sample_files.h"

namespace mscred::testing {

class TimeImport : public QObject {
    Q_OBJECT

    /// Returns CSV text with one row every 10 minutes in each of `minuteRanges` after `start`. Each
    /// row has a distinct value.
    static std::string formatRowsAtMinutes(
        const char* start, std::initializer_list<std::pair<int, int>> minuteRanges) {
        std::string text = "time,a\n";
        int row = 0;
        for (const auto& [first, end] : minuteRanges) {
            for (int minute = first; minute < end; minute += 10) {
                text += std::format(
                    "{},{}.5\n",
                    formatTime(parseTime(start).value_or(Time()) + minute * 1min, TimeKind::Local),
                    row++);
            }
        }
        return text;
    }

    static bool isEvenlySpaced(const Series& series) {
        return std::ranges::adjacent_find(series.times, [](Time a, Time b) {
                   return b - a != 10min;
               }) == series.times.end();
    }

private slots:
    void parsesTimestampFormats_data() {
        QTest::addColumn<QString>("names");
        for (const char* pattern : {"{iso}Z",
                                    "{iso}.000+00:00",
                                    "2025/02/{day} {hour}:{minute:02}",
                                    "{day}.02.2025 {hour:02}:{minute:02}:00",
                                    "{day}/02/25 {hour}:{minute:02}",
                                    "25-02-{day} {hour}:{minute:02}",
                                    "2/{day}/2025 {hour12}:{minute:02}:00 {meridiem}",
                                    "{day}-Feb-25 {hour}:{minute:02}:00",
                                    "\"February {day}, 2025 {hour12}:{minute:02} {meridiem}\"",
                                    "\"Mon, {day} Feb 2025 {hour}:{minute:02}:00 GMT\"",
                                    "202502{day}T{hour:02}{minute:02}00",
                                    "202502{day}{hour:02}{minute:02}00",
                                    "Mon Feb {day} {hour:02}:{minute:02}:00 2025",
                                    "{hour}:{minute:02} {day}/02/2025",
                                    "2025年2月{day}日 {hour}:{minute:02}",
                                    "{iso} +0000 UTC",
                                    "=\"{iso}\"",
                                    "{unix}",
                                    "{unix}000",
                                    "{unix}000000000",
                                    "{serial:.5f}"}) {
            QTest::newRow(pattern) << "time";
        }
        for (const char* pattern :
             {"{day}.02.2025,{hour}:{minute:02}:00", "202502{day},{hour12}:{minute:02} {meridiem}"})
            QTest::newRow(pattern) << "Date,Time";
        QTest::newRow("2025,2,{day},{hour},{minute}") << "Year,Month,Day,Hour,Minute";
    }

    void parsesTimestampFormats() {
        QFETCH(QString, names);
        const std::string lines =
            formatSampleLines(QTest::currentDataTag() + std::string(",{speed},{load}\n"));
        QCOMPARE(diffAgainstSample(importText(names.toStdString() + ",speed,load\n" + lines)), "");
    }

    void appliesUtcOffsets() {
        const Series series = importText(
            "time,a\n2025-10-26T02:59:00+02:00,1\n2025-10-26 02:00:00 "
            "CET,3\n2025-10-25T21:31:00.25-0330,2\n");
        QCOMPARE(series.formatRowTime(0), "2025-10-26T00:59:00Z");
        QCOMPARE(series.formatRowTime(1), "2025-10-26T01:00:00Z");
        QCOMPARE(series.formatRowTime(2), "2025-10-26T01:01:00.250Z");
    }

    void combinesDateAndTimeOfDayColumns() {
        QCOMPARE(importText("Date,Time,a\n45705,0.5,1\n45705,0.75,3\n").formatRowTime(1),
                 "2025-02-17T18:00:00");
        QCOMPARE(importText("Date,Time,a\n2025-02-17,9:00,1\n,9:01,3\n,9:02,2\n").formatRowTime(2),
                 "2025-02-17T09:02:00");
    }

    void readsTimesWithoutDates() {
        QCOMPARE(importText("time [ms],a\n0,1\n250,3\n500,2\n").formatRowTime(1), "0.250");
        QCOMPARE(importText("time,a\n23:59:59,1\n00:00:00,3\n00:00:01,2\n").formatRowTime(2),
                 "86401");
        QVERIFY(!importText("time,a\n0,1\n1,3\n2,2\n").hasTimes());
        QCOMPARE(importText("T,a\n20.5,1\n20.4,3\n20.7,2\n").sensors.size(), 2);
    }

    void reportsOnlyAmbiguousDateOrder() {
        const std::string text = "time,a\n05/06/2025 23:58,1\n05/06/2025 23:59,3\n";
        const Diagnostic error = captureDiagnostic([&] { importText(text); });
        QCOMPARE(error.code, "ambiguous-date-order");
        QCOMPARE(formatChoices(error),
                 "time-format=day-first (2025-06-05)\ntime-format=month-first (2025-05-06)\n");
        QCOMPARE(importText(text, "time-format=month-first").formatRowTime(0),
                 "2025-05-06T23:58:00");
        QCOMPARE(importText(text + "05/07/2025 00:00,2\n05/07/2025 00:01,2\n").formatRowTime(0),
                 "2025-05-06T23:58:00");
        QCOMPARE(importText(text + "06/06/2025 00:00,2\n06/06/2025 00:01,2\n").formatRowTime(0),
                 "2025-06-05T23:58:00");
    }

    void rejectsInvalidTimestamps() {
        const auto captureImportError = [](const std::string& rows) {
            return captureInputError([&] { importText("time,a\n" + rows); });
        };
        VERIFY_CONTAINS(captureImportError("00:00.0,1\n01:00.0,2\n"), "date and hour were lost");
        VERIFY_CONTAINS(captureImportError("2025-02-28 10:00,1\n2025-02-30 10:00,2\n"), "Line 3");
        VERIFY_CONTAINS(
            captureImportError("2025-02-28 10:00,1\n2025-02-28 10:61,2\n2025-02-28 11:02,2\n"),
            "Line 3");
        VERIFY_CONTAINS(captureImportError("2025-02-28 10:00Z,1\n2025-02-28 10:01,2\n"),
                        "with and without an offset");
        VERIFY_CONTAINS(formatChoices(captureDiagnostic(
                            [] { importText("time,a\nweek one,1\nweek two,2\n"); })),
                        "time-column=none");
        // In nanoseconds, this date would overflow to one in the supported range.
        VERIFY_CONTAINS(captureImportError("2025-02-28 10:00,1\n2610-02-28 10:00,2\n"), "Line 3");
    }

    void sortsAndDeduplicatesRows() {
        const char* rowPattern = "{iso},{speed},{load}\n";
        for (const auto& [lines, notice] :
             {std::pair(formatSampleLines(rowPattern, kSampleRowCount - 1, -1), "reversed"),
              {formatSampleLines(rowPattern, 4) + formatSampleLines(rowPattern, 0, 4), "sorted"},
              {formatSampleLines(rowPattern, 0, 8) + formatSampleLines(rowPattern, 5),
               "3 duplicate rows"},
              {formatSampleLines("{iso},1,2\n", 0, 1) + formatSampleLines(rowPattern),
               "the last value is used"}}) {
            const Series series = importText("time,speed,load\n" + lines);
            QCOMPARE(diffAgainstSample(series), "");
            VERIFY_CONTAINS(joinNotices(series), notice);
        }
    }

    void requiresPolicyForManyDuplicateTimes() {
        const std::string text = "time,a\n" + formatSampleLines("{iso},1\n{iso},2\n{iso},6\n");
        VERIFY_CONTAINS(formatChoices(captureDiagnostic([&] { importText(text); })),
                        "duplicates=spread");
        QCOMPARE(importText(text, "duplicates=spread").times[4], getSampleTime(1) + 20s);
        QCOMPARE(importText(text, "duplicates=mean").sensors[0].values[1], 3);
        QCOMPARE(importText(text, "duplicates=first").sensors[0].values[1], 1);
    }

    void keepsUniformSpacingAcrossDstTransitions() {
        const Series autumn = importText(formatRowsAtMinutes("2025-10-26", {{0, 180}, {120, 300}}));
        QVERIFY(autumn.getRowCount() == 36 && isEvenlySpaced(autumn) &&
                std::ranges::is_sorted(autumn.sensors[0].values));
        QCOMPARE(autumn.formatRowTime(18), "2025-10-26T02:00:00");
        QCOMPARE(autumn.toAxisTime(autumn.toClockTime(autumn.times[30])), autumn.times[30]);

        const std::string spring = formatRowsAtMinutes("2025-03-30", {{0, 120}, {180, 300}});
        QVERIFY(isEvenlySpaced(importText(spring)));
        QCOMPARE(importText(spring).formatRowTime(12), "2025-03-30T03:00:00");
        QVERIFY(!isEvenlySpaced(importText(spring, "clock-changes=none")));
        QVERIFY(
            !isEvenlySpaced(importText(formatRowsAtMinutes("2025-06-11", {{0, 120}, {180, 300}}))));
    }

    void concatenatesFilesInTimeOrder() {
        const auto earlierFile = writeTemporaryFile(
            "time,speed,load\n" + formatSampleLines("{iso},{speed},{load}\n", 0, 7));
        const auto laterFile = writeTemporaryFile("Load;Time;Speed\n" +
                                                  formatSampleLines("{load};{iso};{speed}\n", 6));
        QCOMPARE(diffAgainstSample(importSeries({earlierFile, laterFile})), "");
        QCOMPARE(importSeries({laterFile, earlierFile}).times.front(), getSampleTime(0));

        const auto speedFile =
            writeTemporaryFile("time,speed\n" + formatSampleLines("{iso},{speed}\n"));
        QCOMPARE(diffAgainstSample(importSeries(
                     {speedFile,
                      writeTemporaryFile("time,load\n" + formatSampleLines("{iso},{load}\n"))})),
                 "");
        VERIFY_CONTAINS(captureInputError([&] { importSeries({earlierFile, speedFile}); }),
                        "has the sensor \"load\"");

        const Series seriesWithClockChange = importSeries(
            {writeTemporaryFile(formatRowsAtMinutes("2025-10-26", {{300, 400}})),
             writeTemporaryFile(formatRowsAtMinutes("2025-10-26", {{0, 180}, {120, 300}}))});
        QVERIFY(isEvenlySpaced(seriesWithClockChange));
        QCOMPARE(seriesWithClockChange.formatRowTime(seriesWithClockChange.getRowCount() - 1),
                 "2025-10-26T06:30:00");
    }

    void namesSensorsAfterPerTagFiles() {
        const auto writeValueFile = [](int first, int end) {
            return writeTemporaryFile("time,value\n" +
                                      formatSampleLines("{iso},{speed}\n", first, end));
        };
        const auto tagFile = writeValueFile(0, kSampleRowCount);
        const Series mergedSeries = importSeries({tagFile, writeValueFile(1, kSampleRowCount)});
        QCOMPARE(mergedSeries.sensors.size(), 2U);
        QCOMPARE(mergedSeries.sensors[0].name, tagFile.stem().string());
        QCOMPARE(
            importSeries({writeValueFile(0, 7), writeValueFile(6, kSampleRowCount)}).sensors.size(),
            1U);
    }

    void ignoresColumnPresentInOneFile() {
        const auto earlierFile = writeTemporaryFile(
            "time,speed,load\n" + formatSampleLines("{iso},{speed},{load}\n", 0, 6));
        const auto laterFile = writeTemporaryFile("time,speed,load,x\n" +
                                                  formatSampleLines("{iso},{speed},{load},7\n", 6));
        QCOMPARE(diffAgainstSample(importSeries({earlierFile, laterFile}, {.ignore = "x"})), "");
    }

    void parsesGermanMonthNameWithUmlaut() {
        QCOMPARE(importText("time,a\n14. März 2025 08:00,1.5\n14. Mär 2025 08:01,2.5\n")
                     .formatRowTime(1),
                 "2025-03-14T08:01:00");
    }

    void alignsAsynchronousTagsOnRequest() {
        const std::string text =
            "time,tag,value,quality\n2025-01-01 00:00:01,a,1,Good\n2025-01-01 00:00:04,b,2,Good\n"
            "2025-01-01 00:00:11,a,0,Bad\n2025-01-01 00:00:14,b,4,Good\n";
        QVERIFY(areValuesEqual(importText(text).sensors[0].values, {1, NAN, NAN, NAN}));
        const Series aligned = importText(text, "align=10s");
        QVERIFY(areValuesEqual(aligned.sensors[1].values, {2, 4}));
        QCOMPARE(aligned.formatRowTime(0), "2025-01-01T00:00:10");
    }

    void keepsNoticeCodeWhenJoiningFiles() {
        const auto reversedFile =
            writeTemporaryFile("time,a\n" + formatSampleLines("{iso},{load}\n", 5, -1));
        const auto laterFile =
            writeTemporaryFile("time,a\n" + formatSampleLines("{iso},{load}\n", 6));
        const Diagnostic notice = importSeries({reversedFile, laterFile}).notices.at(0);
        QCOMPARE(notice.code, "rows-reversed");
        VERIFY_CONTAINS(notice.message, reversedFile.filename().string());
    }

    void formatsAndParsesTimes() {
        for (const char* text : {"1899-01-01T00:00:00", "1969-12-31T23:59:59.999",
                                 "2024-02-29T08:05:09.000001", "2189-12-30T23:59:59.123456789"})
            QCOMPARE(formatTime(parseTime(text).value_or(Time()), TimeKind::Local), text);
        QCOMPARE(formatTime(Time(-250ms), TimeKind::Elapsed), "-0.250");
    }

    void formatsAndParsesDurations() {
        for (const char* text : {"250 ms", "1 s", "90 s", "5 min", "36 h", "3 d"})
            QCOMPARE(formatDuration(parseDuration(text).value_or(0s)), text);
        QVERIFY(!parseDuration("0") && !parseDuration("5 parsecs") && !parseDuration("1e30"));
    }
};

MSCRED_REGISTER_SUITE(TimeImport)

}  // namespace mscred::testing

#include "time_import_test.moc"
