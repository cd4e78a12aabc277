#include <format>
#include <ranges>

#include "core/io/time_parsing.h"
#include "core/io/typed_time.h"
#include "tests/io/sample_files.h"

namespace mscred::testing {

class ClockChanges : public QObject {
    Q_OBJECT

    static constexpr int kNoChange = 1000;

    /// Writes rows [firstRow, endRow), 10 minutes apart from the midnight of `date`. The clock is
    /// set back at `changeRow`, and a row's value is its index plus `valueOffset`.
    static std::filesystem::path writeRowRange(int firstRow, int endRow, int changeRow = 18,
                                               const char* date = "2025-10-26",
                                               double valueOffset = 0.5) {
        std::string text = "time,a\n";
        for (int row = firstRow; row < endRow; ++row) {
            const Time clockTime =
                parseTime(date).value_or(Time()) + row * 10min - (row >= changeRow ? 1h : 0h);
            text +=
                std::format("{},{}\n", formatTime(clockTime, TimeKind::Local), row + valueOffset);
        }
        return writeTemporaryFile(text);
    }

    static std::string formatResolvedTime(const Series& series, const char* text) {
        return formatTime(resolveTypedTime(series, text).value_or(Time()), series.timeKind);
    }

private slots:
    void joinsFilesSplitAroundRepeatedHour() {
        const Series expected = importSeries({writeRowRange(0, 36)});
        QCOMPARE(expected.getRowCount(), 36);
        for (int firstSplit = 10; firstSplit <= 26; ++firstSplit) {
            for (int secondSplit = firstSplit; secondSplit <= 26; ++secondSplit) {
                // Two rows with a decreasing time are read as newest first.
                if (firstSplit == 17 && secondSplit == 19) continue;
                std::vector files{writeRowRange(0, firstSplit)};
                if (secondSplit > firstSplit)
                    files.push_back(writeRowRange(firstSplit, secondSplit));
                files.push_back(writeRowRange(secondSplit, 36));
                std::ranges::sort(files);
                do {
                    const Series joined = importSeries(files);
                    QVERIFY2(
                        joined.times == expected.times &&
                            joined.sensors[0].values == expected.sensors[0].values,
                        std::format("split at rows {} and {}", firstSplit, secondSplit).c_str());
                    QCOMPARE(joined.formatRowTime(18), "2025-10-26T02:00:00");
                } while (std::ranges::next_permutation(files).found);
            }
        }
    }

    void ordersEqualTimeRangesByFileName() {
        for (const int rowsPerFile : {2, 3, 6}) {
            std::vector<std::filesystem::path> files;
            for (int row = 0; row < 36; row += rowsPerFile)
                files.push_back(writeRowRange(row, row + rowsPerFile));
            std::ranges::reverse(files);
            const Series joined = importSeries(files);
            QCOMPARE(joined.getRowCount(), 36);
            QVERIFY(std::ranges::is_sorted(joined.sensors[0].values));
        }
    }

    void mergesOverlappingFiles() {
        QCOMPARE(importSeries({writeRowRange(0, 18, kNoChange), writeRowRange(12, 30, kNoChange)})
                     .getRowCount(),
                 30);
        const char* weekday = "2025-10-22";
        QCOMPARE(importSeries({writeRowRange(0, 18, kNoChange, weekday),
                               writeRowRange(12, 30, kNoChange, weekday, 0.75)})
                     .getRowCount(),
                 30);
        QCOMPARE(importSeries({writeRowRange(0, 17), writeRowRange(14, 22), writeRowRange(20, 36)})
                     .getRowCount(),
                 36);
        QCOMPARE(
            importSeries({writeRowRange(0, 18), writeRowRange(18, 36)}, {.clockChanges = "none"})
                .getRowCount(),
            30);
        const Series unchanged =
            importSeries({writeRowRange(0, 14, kNoChange), writeRowRange(14, 18, kNoChange),
                          writeRowRange(18, 30, kNoChange)});
        QVERIFY(unchanged.clockChanges.empty());
    }

    void resolvesTypedTimeInFileOffset() {
        const std::vector<std::string> rows{
            "2025-03-30T01:30+01:00,1\n", "2025-03-30T03:30+02:00,3\n",
            "2025-10-26T02:30+02:00,2\n", "2025-10-26T02:30+01:00,5\n",
            "2025-12-01T00:00+01:00,4\n"};
        std::string oldestFirst = "time,a\n";
        std::string newestFirst = oldestFirst;
        std::vector<std::filesystem::path> files;
        for (const std::string& row : rows) {
            oldestFirst += row;
            files.push_back(writeTemporaryFile("time,a\n" + row));
        }
        for (const std::string& row : std::views::reverse(rows)) newestFirst += row;
        for (const Series& series :
             {importText(oldestFirst), importText(newestFirst), importSeries(files)}) {
            QCOMPARE(formatResolvedTime(series, "2025-03-30T01:30"), "2025-03-30T00:30:00Z");
            QCOMPARE(formatResolvedTime(series, "2025-03-30T03:30"), "2025-03-30T01:30:00Z");
            QCOMPARE(formatResolvedTime(series, "2025-10-26T02:45"), "2025-10-26T00:45:00Z");
            QCOMPARE(formatResolvedTime(series, "2025-10-26T03:00"), "2025-10-26T02:00:00Z");
            QCOMPARE(formatResolvedTime(series, "2025-07-01T12:00Z"), "2025-07-01T12:00:00Z");
            QCOMPARE(formatResolvedTime(series, "2025-07-01T12:00-05:00"), "2025-07-01T17:00:00Z");
        }
        const Series twoTimeColumns =
            importText("Date,Time,a\n2025-01-01,09:00 JST,1\n2025-01-01,09:01 JST,3\n");
        QCOMPARE(resolveTypedTime(twoTimeColumns, "2025-01-01T09:01"), twoTimeColumns.times[1]);
    }

    void resolvesTypedTimeAcrossLocalClockChanges() {
        const Series autumn = importSeries({writeRowRange(0, 36)});
        QCOMPARE(resolveTypedTime(autumn, "2025-10-26T02:30"), autumn.times[15]);
        QCOMPARE(resolveTypedTime(autumn, "2025-10-26T03:00"), autumn.times[24]);
        VERIFY_CONTAINS(
            captureInputError([&] { resolveTypedTime(autumn, "2025-10-26T03:00+01:00"); }),
            "Omit the offset");

        const Series spring = importSeries({writeRowRange(0, 12, kNoChange, "2025-03-30"),
                                            writeRowRange(18, 24, kNoChange, "2025-03-30")});
        QCOMPARE(resolveTypedTime(spring, "2025-03-30T03:00"), spring.times[12]);
        QCOMPARE(resolveTypedTime(spring, "2025-03-30T02:30"), spring.times[12] - 1ns);
        QVERIFY(!resolveTypedTime(importText("time (s),a\n0,1\n1,3\n"), "2025-03-30"));
    }
};

MSCRED_REGISTER_SUITE(ClockChanges)

}  // namespace mscred::testing

#include "clock_changes_test.moc"
