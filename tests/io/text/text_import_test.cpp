#include <QStringEncoder>
#include <clocale>
#include <cmath>

#include "core/timeseries/limits.h"
#include "tests/io/sample_files.h"

namespace mscred::testing {

class TextImport : public QObject {
    Q_OBJECT

    static void addCase(const char* name, const std::string& text, const char* expected = "",
                        const char* options = "") {
        QTest::newRow(name) << QByteArray::fromStdString(text) << QString(expected)
                            << QString(options);
    }

    static void addColumns() {
        QTest::addColumn<QByteArray>("text");
        QTest::addColumn<QString>("expected");
        QTest::addColumn<QString>("options");
    }

    static std::string replaceAll(const std::string& text, const char* from, const char* to) {
        return QByteArray::fromStdString(text).replace(from, to).toStdString();
    }

    const std::string header_ = "time,speed,load\n";
    const char* const rowPattern_ = "{iso},{speed},{load}\n";
    const std::string body_ = formatSampleLines(rowPattern_);

    std::string makeTextWithInsertedLine(const std::string& line) const {
        return header_ + formatSampleLines(rowPattern_, 0, 6) + line +
               formatSampleLines(rowPattern_, 6);
    }

private slots:
    void importsSampleTable_data() {
        addColumns();
        const std::string decimalCommaBody =
            replaceAll(formatSampleLines("{iso};{speed};{load}\n"), ".", ",");
        addCase("plain", header_ + body_);
        addCase("CR", replaceAll(header_ + body_, "\n", "\r"));
        addCase("BOM, CR LF", "\uFEFF" + replaceAll(header_ + body_, "\n", "\r\n"));
        addCase("pipes, spaces, case",
                "TIME | Speed | LOAD \n" + formatSampleLines("{iso} | {speed} | {load} \n"));
        addCase("all quoted", "\"time\",\"speed\",\"load\"\n" +
                                  formatSampleLines("\"{iso}\", \"{speed}\", \"{load}\"\n"));
        addCase("decimal commas", "time;speed;load\n" + decimalCommaBody);
        addCase("thousands points",
                "time;speed;load\n" + replaceAll(decimalCommaBody, ";148", ";1.48"), "thousands");
        addCase("thousands spaces",
                "time;speed;load\n" + replaceAll(decimalCommaBody, ";148", ";1\u00A048"),
                "thousands");
        addCase("thousands commas",
                header_ +
                    replaceAll(formatSampleLines("{iso},\"{speed}\",{load}\n"), "\"148", "\"1,48"),
                "thousands");
        addCase("typographic minus", header_ + replaceAll(body_, ",-", ",\u2212"));
        addCase("units in cells", header_ + formatSampleLines("{iso},{speed} rpm,{load}%\n"),
                "\"rpm\"");
        addCase("aligned", "  date   time  speed  load\n" +
                               formatSampleLines(
                                   " 2025-02-{day} {hour:02}:{minute:02}:00 {speed:9} {load:9}\n"));
        addCase("sep line", "sep=~\n" + replaceAll(header_ + body_, ",", "~"));
        addCase("custom delimiter", replaceAll(header_ + body_, ",", "~"), "", "delimiter=~");
        addCase("titles", "Fan 2,,\n2025-02-18 08:00,,\nInterval,60,\n\n" + header_ + body_,
                "Skipped 3 lines");
        addCase("units row", header_ + ",rpm,%\n" + body_, "Line 2 contains units");
        addCase("group row", ",Fan,Fan\n" + header_ + body_, "Skipped 1 line");
        addCase("logger",
                "TOA5,Hall,CR6,77\nTIMESTAMP,RECORD,speed,load\nTS,RN,rpm,%\n,,Avg,Avg\n" +
                    formatSampleLines("{iso},{row},{speed},{load}\n"),
                "RECORD");
        addCase("explicit line numbers",
                "a,b,c\n" + header_ + formatSampleLines(rowPattern_, 0, 1) + body_, "line 4",
                "header-line=2 data-line=4");
        addCase("index", ",time,speed,load\n" + formatSampleLines("{row},{iso},{speed},{load}\n"),
                "index");
        addCase("row names", "speed,load\n" + body_);
        addCase("trailing delimiter", header_ + formatSampleLines("{iso},{speed},{load},\n"));
        addCase("comments",
                "time\tspeed\tload\tnote\n" +
                    formatSampleLines("{iso}\t{speed}\t{load}\t\"1, 2; 3 \"\"a\"\"\nb\"\n"),
                "\"note\" was excluded");
        addCase("blank lines", makeTextWithInsertedLine("\n,,\n  \n"), "3 blank lines");
        addCase("repeated header", makeTextWithInsertedLine(header_), "line 8");
        addCase("total", header_ + body_ + "Total,17770,1.5\n", "line 14");
        addCase("truncated last line", header_ + body_ + "2025-02-18T00:07:00,14",
                "Line 14 is incomplete");
        addCase("bad row dropped", makeTextWithInsertedLine("1,2,3,4,5\n"), "line 8",
                "bad-rows=drop");
        addCase("ignored", "time,x,speed,load\n" + formatSampleLines("{iso},7,{speed},{load}\n"),
                "as requested", "ignore=X");
        addCase("long",
                "time,tag,value\n" + formatSampleLines("{iso},speed,{speed}\n{iso},load,{load}\n"),
                "2 tags");
        addCase("long, ignored",
                "time,tag,value\n" +
                    formatSampleLines("{iso},speed,{speed}\n{iso},load,{load}\n{iso},x,7\n"),
                "as requested", "ignore=X");
        addCase("long by tag",
                "what,when,x\n" + formatSampleLines("speed,{iso},{speed}\n") +
                    formatSampleLines("load,{iso},{load}\n"),
                "2 tags");
        addCase("long, case",
                "time,tag,value\n" + formatSampleLines("{iso},speed,{speed}\n", 0, 3) +
                    formatSampleLines("{iso},SPEED,{speed}\n", 3) +
                    formatSampleLines("{iso},load,{load}\n"),
                "was merged with");
        addCase("time column per sensor",
                "time,speed,time,load\n" + formatSampleLines("{iso},{speed},{iso},{load}\n"));
        addCase("transposed",
                "time" + formatSampleLines(",{iso}") + "\nspeed" + formatSampleLines(",{speed}") +
                    "\nload" + formatSampleLines(",{load}"),
                "one sensor");
    }

    void importsSampleTable() {
        QFETCH(QByteArray, text);
        QFETCH(QString, expected);
        QFETCH(QString, options);
        const Series series = importText(text.toStdString(), options);
        QCOMPARE(diffAgainstSample(series), "");
        VERIFY_CONTAINS(joinNotices(series), expected.toStdString());
    }

    void rejectsMalformedText_data() {
        addColumns();
        addCase("empty", "\n\n", "is empty");
        addCase("header only", header_, "no data rows");
        addCase("comma as delimiter and decimal mark", header_ + replaceAll(body_, ".", ","),
                "Line 2 has");
        addCase("short line", makeTextWithInsertedLine("2025-02-18T00:00:30,1\n"),
                "Line 8 has 2 fields against 3");
        addCase("long line", makeTextWithInsertedLine("2025-02-18T00:00:30,1,2,3\n"),
                "Line 8 has 4 fields");
        addCase("open quote", makeTextWithInsertedLine("2025-02-18T00:00:30,\"1,2\n"),
                "Line 8 opens a quote");
        addCase("ditto marks",
                "time,speed,load,note\n" + formatSampleLines("{iso},{speed},{load},ok\n", 0, 6) +
                    formatSampleLines("{iso},{speed},{load},\"\n", 6),
                "Line 8 opens a quote");
        addCase("mixed marks", makeTextWithInsertedLine("2025-02-18T00:00:30,\"1480,5\",2\n"),
                "Line 8: \"1480,5\"");
        addCase("header reordered", makeTextWithInsertedLine("time,load,speed\n"),
                "a different order");
        addCase("thousands or decimals", "a\tb\n1,234\t5\n1,250\t7\n", "decimal=comma (1.234)");
        addCase("thousands points", "a;b\n998;5\n1.002;7\n", "decimal=comma (1002)");
        addCase("no sensors", "time,note\n" + formatSampleLines("{iso},fine\n"),
                "No column contains sensor values");
        addCase("binary", std::string(200, '\0') + "1", "not a table");
        addCase("gzip", "\x1F\x8B\x08", "compressed");
        addCase("too wide", replaceAll(std::string(kMaxColumnCount + 1, 'x'), "x", "1,") + '\n',
                "the limit is 16384", "layout=wide");
        addCase("unknown column", header_ + body_, "the sensors are \"speed\"", "ignore=sped");
        addCase("wrong encoding", "t\xE9," + header_, "not valid UTF-8", "encoding=UTF-8");
    }

    void rejectsMalformedText() {
        QFETCH(QByteArray, text);
        QFETCH(QString, expected);
        QFETCH(QString, options);
        const Diagnostic error =
            captureDiagnostic([&] { importText(text.toStdString(), options); });
        VERIFY_CONTAINS(error.message + formatChoices(error), expected.toStdString());
        VERIFY_CONTAINS(error.message, ".csv: ");
        QVERIFY2(!error.message.contains("--"), "The message names a command-line option");
    }

    void namesRemedyInErrorFields() {
        const Diagnostic error =
            captureDiagnostic([&] { importText(makeTextWithInsertedLine("1,2,3,4,5\n")); });
        QCOMPARE(error.code, "wrong-field-count");
        QCOMPARE(error.fields.at("line"), "8");
        QCOMPARE(error.fields.at("option"), "delimiter,header-line,bad-rows");
        QCOMPARE(error.fields.at("value"), "drop");
        QVERIFY(listOptionChoices(error).empty());

        const Diagnostic optionError =
            captureDiagnostic([&] { importText(header_ + body_, "keep=sped"); });
        QCOMPARE(optionError.code, "invalid-option-value");
        QCOMPARE(optionError.fields.at("option"), "keep");
    }

    void decodesColumnNameEncodings() {
        for (const QString name : {"Kühlwasser", "T [°C]", "温度", "pump 👍"}) {
            const QString text = "time," + name + ",load\n" + QString::fromStdString(body_);
            QCOMPARE(importText(text.toStdString()).sensors[0].name, name.toStdString());
            for (const auto encoding : {QStringEncoder::Utf16LE, QStringEncoder::Utf16BE}) {
                const QByteArray bytes =
                    QStringEncoder(encoding, QStringEncoder::Flag::WriteBom)(text);
                QCOMPARE(importText(bytes.toStdString()).sensors[0].name, name.toStdString());
            }
        }
        QCOMPARE(importText("time,T [\x{B0}C],Q [m\x{B3}/h]\n" + body_).sensors[1].name,
                 "Q [m³/h]");
    }

    void readsTablesWithoutNamesOrTimes() {
        const std::string rows = formatSampleLines("{speed},{load}\n");
        QCOMPARE(diffAgainstSample(importText(body_), true, false), "");
        QCOMPARE(diffAgainstSample(importText(rows), false, false), "");
        QCOMPARE(diffAgainstSample(importText("0,1\n" + rows), false, false), "");
        QCOMPARE(
            diffAgainstSample(importText("# speed load\n" + replaceAll(rows, ",", " ")), false),
            "");
        QCOMPARE(diffAgainstSample(
                     importText(formatSampleLines("{speed} ") + '\n' + formatSampleLines("{load} "),
                                "layout=transposed"),
                     false, false),
                 "");
        QVERIFY(areValuesEqual(importText("flow\n1.5\n2\n7").sensors[0].values, {1.5, 2, 7}));
    }

    void mapsTokensToStatesOrMissingValues() {
        const Series series = importText(
            "a,pump,b,c,c quality\n1.5,ON,Off,0,Bad\nBad,off,4.5,3.5,Good\nI/O "
            "Timeout,Bad,-9999,4,Good\n2,On,5,1,Good\n");
        QCOMPARE(series.sensors.size(), 4);
        QVERIFY(areValuesEqual(series.sensors[0].values, {1.5, NAN, NAN, 2}));
        QVERIFY(areValuesEqual(series.sensors[1].values, {1, 0, NAN, 1}));
        QVERIFY(areValuesEqual(series.sensors[2].values, {NAN, 4.5, NAN, 5}));
        QVERIFY(areValuesEqual(series.sensors[3].values, {NAN, 3.5, 4, 1}));
        QVERIFY(areValuesEqual(importText("a\n-9999\n3\n", "missing=none").sensors[0].values,
                               {-9999, 3}));
        QVERIFY(
            areValuesEqual(importText("a\n6999\n3\n", "missing=6999").sensors[0].values, {NAN, 3}));
    }

    void excludesLabelColumnsFromSensors() {
        const std::string text = "x;anomaly;changepoint\n1.5;0.0;0.0\n2.5;1.0;1.0\n2;1.0;0.0\n";
        QCOMPARE(importText(text).sensors.size(), 1);
        QCOMPARE(importText(text).labels, (std::vector<uint8_t>{0, 1, 1}));
        QCOMPARE(importText(text, "label-column=changepoint").labels,
                 (std::vector<uint8_t>{0, 1, 0}));
        QCOMPARE(importText(text, "keep=anomaly").sensors.size(), 2);
        QCOMPARE(importText("x,Normal/Attack\n1.5,Normal\n2,A ttack\n").labels,
                 (std::vector<uint8_t>{0, 1}));
    }

    void revisesDecimalMarkAfterSample() {
        std::string text = "a;b\n";
        for (int row = 0; row < 150'000; ++row) text += "1.234;7\n";
        const Series series = importText(text + "1.234,5;7\n");
        QCOMPARE(series.sensors[0].values.front(), 1234);
        QCOMPARE(series.sensors[0].values.back(), 1234.5);
        VERIFY_CONTAINS(captureInputError([&] { importText(text + "1\n2;3\n"); }), "Line 150002 ");
    }

    void parsesExponentWithoutThousandsSeparators() {
        QVERIFY(areValuesEqual(importText("a;b\n1.130E+01;2,5\n1.250E+01;3,5\n").sensors[0].values,
                               {11.3, 12.5}));
        QVERIFY(areValuesEqual(importText("a\tb\n8,602E+01\t2\n8,702E+01\t3\n").sensors[0].values,
                               {86.02, 87.02}));
    }

    void matchesNormalisedSensorNamesOnly() {
        const Series series = importText("P11-1,FT_101,flow\n1.5,2.5,3.5\n2.5,1.5,0.5\n");
        QCOMPARE(series.findSensors({"P1-11", "ft 101", "Flow", "flow"}),
                 (std::vector<std::optional<int>>{{}, 1, {}, 2}));
    }

    void dropsLastRowWithTruncatedNumber() {
        std::string text = "a,b\n";
        for (int row = 0; row < 200; ++row) text += "1.5,1220.50\n";
        QCOMPARE(importText(text + "1.5,12").getRowCount(), 200);
        QCOMPARE(importText(text + "1.5,1221.75").getRowCount(), 201);
        QCOMPARE(importText(text + "1.5,12\n").getRowCount(), 201);
    }

    void detectsDelimiterAfterVeryLongHeader() {
        std::string text = "time";
        for (int column = 0; column < 3000; ++column)
            text += ",pump speed " + std::to_string(column);
        for (int row = 10; row < 40; ++row) {
            text += "\n2024-01-01T00:" + std::to_string(row);
            for (int column = 0; column < 3000; ++column) text += row % 2 == 0 ? ",1.5" : ",2.5";
        }
        const Series series = importText(text);
        QCOMPARE(series.sensors.size(), 3000U);
        QCOMPARE(series.getRowCount(), 30);
    }

    void ignoresLocaleAndTimeZone() {
        qputenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3");
        tzset();
        std::setlocale(LC_ALL, "de_DE.UTF-8");
        const Series series = importText("time,a\n2025-03-30 01:59,1.5\n2025-03-30 02:00,2.5\n");
        std::setlocale(LC_ALL, "C");
        QCOMPARE(series.formatRowTime(1), "2025-03-30T02:00:00");
        QCOMPARE(series.sensors[0].values[1], 2.5);
    }

    void limitsPreviewAndCancelsImport() {
        std::string text = "a,b\n";
        for (int row = 0; row < 4'000'000; ++row) text += "1.5,2.5\n";
        const auto file = writeTemporaryFile(text);
        const ImportPreview preview = previewImport(file);
        QVERIFY(!preview.isComplete && preview.series.getRowCount() < 1'000'000);
        QCOMPARE(preview.series.resolvedOptions.delimiter, "comma");
        QCOMPARE(readPreviewLines(file, {}, 2), (std::vector<std::string>{"a,b", "1.5,2.5"}));

        std::stop_source stopSource;
        const JobControl job{stopSource.get_token(), [&](std::string_view, double fraction) {
                                 if (fraction > 0 && fraction < 1) stopSource.request_stop();
                             }};
        QVERIFY_THROWS_EXCEPTION(CancelledError, importSeries({file}, {}, job));
    }

    void roundTripsAndValidatesOptions() {
        const std::vector<std::string> names{"a, b", "c\"d", "e"};
        const ImportOptions options{.decimal = "comma", .ignore = joinList(names)};
        QVERIFY(parseImportOptions(serialiseImportOptions(options)) == options);
        QCOMPARE(splitList(options.ignore), names);
        VERIFY_CONTAINS(captureInputError([] { parseOptionString("decimal=dot"); }),
                        "point, comma");
        VERIFY_CONTAINS(captureInputError([] { parseOptionString("header-line=0"); }),
                        "counted from 1");
    }
};

MSCRED_REGISTER_SUITE(TextImport)

}  // namespace mscred::testing

#include "text_import_test.moc"
