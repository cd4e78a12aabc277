#include <QRegularExpression>
#include <QTemporaryDir>
#include <nlohmann/json.hpp>

#include "core/evaluation/plant_simulator.h"
#include "core/report/data_summary.h"
#include "core/report/exports.h"
#include "core/report/score_plot_data.h"
#include "core/workflows/detect.h"
#include "core/workflows/train.h"
#include "tests/support/suites.h"

namespace mscred {

class Exports : public QObject {
    Q_OBJECT

    static constexpr char kNameRequiringEscaping[] = "=<script>\"a\", & b";

    QByteArray exportToBytes(decltype(writeJsonExport) exporter,
                             const ReportData& reportData) const {
        QFile file(temporaryDirectory_.filePath("out"));
        exporter(reportData, file.filesystemFileName(), {});
        file.open(QIODevice::ReadOnly);
        return file.readAll();
    }

    /// Returns scores of 1, except 100 on the last three rows of every `period` rows. The sensor
    /// named kNameRequiringEscaping is the top contributor.
    Detection makePeriodicDetection(int period) const {
        Detection detection = detection_;
        detection.deviations = {};
        std::ranges::fill(detection.deviationScores, NAN);
        for (int64_t row = 0; row < detection.getRowCount(); ++row) {
            detection.scores[row] = detection.signatureScores[row];
            if (!detection.isScored(row)) continue;
            detection.scores[row] = row % period >= period - 3 ? 100 : 1;
            for (int sensor = 0; sensor < 3; ++sensor)
                detection.contributions[row * 3 + sensor] =
                    detection.scores[row] * (sensor == 1 ? 0.8F : 0.1F);
        }
        return detection;
    }

    static ReportData makeReportDataAtThresholdTen(const Series& series,
                                                   const Detection& detection) {
        ReportData reportData(series, detection, {ThresholdRule::Kind::Manual, 10});
        reportData.events = findEvents(detection, 10, {});
        return reportData;
    }

    QTemporaryDir temporaryDirectory_;
    Series series_ = simulatePlant({.sensorCount = 3, .rowCount = 30'000}).series;
    Detection detection_;

private slots:
    void initTestCase() {
        series_.sensors[1].name = kNameRequiringEscaping;
        const TrainingRequest request{
            .settings = {.normalRows = {{0, 999}}, .width = 2, .epochCount = 1}};
        detection_ =
            detectAnomalies(series_, std::make_shared<Model>(trainModel(series_, request).model));
    }

    void scoresCsvHasOneLinePerRow() {
        const Detection detection = makePeriodicDetection(10'000);
        const QList<QByteArray> lines =
            exportToBytes(writeScoresCsv, makeReportDataAtThresholdTen(series_, detection))
                .split('\n');
        QCOMPARE(lines.size(), 30'002);
        QCOMPARE(lines[0],
                 "row,time,score,threshold,anomaly,signature_score,deviation_score,state");
        QCOMPARE(lines[1].toStdString(), "0," + series_.formatRowTime(0) + ",,10,0,,,unscored");
        QCOMPARE(lines[9998].toStdString(),
                 "9997," + series_.formatRowTime(9997) + ",100,10,1,100,,scored");
    }

    void eventsCsvEscapesFormulas() {
        const Detection detection = makePeriodicDetection(10'000);
        ReportData reportData = makeReportDataAtThresholdTen(series_, detection);
        reportData.annotations = {{{9990, 9997}, EventDisposition::False, "@SUM(1)"}};
        const QList<QByteArray> lines = exportToBytes(writeEventsCsv, reportData).split('\n');
        QCOMPARE(lines.size(), 5);
        QVERIFY(lines[0].startsWith("first_row,last_row,start,end,peak,severity,sensors,"));
        QVERIFY(lines[1].startsWith("9997,9999,"));
        QVERIFY(lines[1].contains(",\"'=<script>\"\"a\"\", & b|"));
        QVERIFY(lines[1].contains(",0.800|0.100|0.100,false,") && lines[1].contains("'@SUM(1)"));
    }

    void exportsStateDeviationInSensorUnit() {
        const Detection detection = makePeriodicDetection(10'000);
        ReportData reportData = makeReportDataAtThresholdTen(series_, detection);
        reportData.events.resize(1);
        reportData.events[0].kind = EventKind::Deviation;
        reportData.events[0].observed = 150.25;
        reportData.events[0].expected = 162.75;
        reportData.events[0].deviation = -12.5;
        reportData.events[0].isOngoing = true;
        QVERIFY(exportToBytes(writeEventsCsv, reportData)
                    .endsWith(",,,deviation,150.25,162.75,-12.5,m3/h,1\n"));
        const auto json = nlohmann::json::parse(exportToBytes(writeJsonExport, reportData));
        QCOMPARE(json.at("events").at(0).at("deviation").get<double>(), -12.5);
        QCOMPARE(json.at("events").at(0).at("unit").get<std::string>(), "m3/h");
        QVERIFY(json.at("events").at(0).at("ongoing").get<bool>());
        QVERIFY(exportToBytes(writeHtmlReport, reportData).contains("<td>-12.5 m3/h</td>"));
    }

    void eventsCsvWritesLargePeakWithoutExponent() {
        Detection detection = makePeriodicDetection(10'000);
        detection.scores[9998] = 1e5F;
        QVERIFY(exportToBytes(writeEventsCsv, makeReportDataAtThresholdTen(series_, detection))
                    .contains(",100000,"));
    }

    void mergesNoticesInOrderWithoutDuplicates() {
        const Series series{.notices = {{"import", "A"}}};
        const std::vector<Diagnostic> trainingNotices{{"training", "C"}, {"resampling", "B"}};
        Detection detection;
        detection.notices = {{"resampling", "B"}, {"detection", "D"}};
        QCOMPARE(joinTexts(mergeNotices(series, trainingNotices, &detection)), "A, C, B, D");
        QCOMPARE(joinTexts(mergeNotices(series, trainingNotices, nullptr)), "A, C, B");
    }

    void jsonContainsEventsScoresAndMetrics() {
        const Detection detection = makePeriodicDetection(10'000);
        const auto json = nlohmann::json::parse(
            exportToBytes(writeJsonExport, makeReportDataAtThresholdTen(series_, detection)));
        QCOMPARE(json.at("threshold").get<double>(), 10);
        const nlohmann::json& contributor = json.at("events").at(2).at("contributors").at(0);
        QCOMPARE(contributor.at("sensor").get<std::string>(), kNameRequiringEscaping);
        QCOMPARE(json.at("scores").size(), 30'000U);
        QVERIFY(json.at("scores").at(0).at("score").is_null());
        QVERIFY(json.at("scores").at(9999).at("anomaly").get<bool>());
        QVERIFY(json.at("metrics").at("faults").get<int>() > 0);
    }

    void htmlIsSelfContainedAndEscaped() {
        const Detection detection = makePeriodicDetection(10'000);
        ReportData reportData = makeReportDataAtThresholdTen(series_, detection);
        reportData.files = {{"/private/<i>.csv", 5, "0123"}};
        reportData.annotations = {
            {{5000, 5010}, EventDisposition::Real, "below the <threshold> now"}};
        const QString html = exportToBytes(writeHtmlReport, reportData);
        for (const char* forbiddenText : {"<script", "<i>", "/private", "nan", "inf"})
            QVERIFY2(
                !QString(html).remove(QRegularExpression("base64,[^\"]*")).contains(forbiddenText),
                forbiddenText);
        QCOMPARE(html.count("href="), html.count("href=\"data:image/png;base64,iVBORw0KGgo"));
        QCOMPARE(html.count(">Residual<"), 3);
        QVERIFY(html.contains("&lt;script&gt;") &&
                html.contains("below the &lt;threshold&gt; now"));
    }

    void htmlBoundsSizeAndIncludesAllNotes() {
        const Detection detection = makePeriodicDetection(6);
        ReportData reportData = makeReportDataAtThresholdTen(series_, detection);
        QVERIFY(reportData.events.size() > 4000);
        for (size_t index = 0; index < 150; ++index)
            reportData.annotations.push_back(
                {reportData.events[20 * index].rows, EventDisposition::None, "looked at"});
        const QByteArray html = exportToBytes(writeHtmlReport, reportData);
        QVERIFY(html.size() < 4'000'000);
        QCOMPARE(html.count("looked at"), 150);
    }

    void summaryExcludesDismissedEvents() {
        Detection detection = makePeriodicDetection(10'000);
        // The first event is the strongest, and only there does sensor 2 contribute most.
        detection.scores[9998] = 1e6F;
        detection.contributions[9998 * 3 + 2] = 1e6F;
        ReportData reportData = makeReportDataAtThresholdTen(series_, detection);
        QCOMPARE(reportData.events.size(), size_t{3});
        for (Event& event : reportData.events) event.severity = Severity::High;
        const auto renderSummary = [&] {
            return QString(exportToBytes(writeHtmlReport, reportData)).section("<h2>", 0, 0);
        };
        const QString dismissedContributorText =
            "most in " + QString::fromStdString(series_.sensors[2].name);
        QVERIFY(renderSummary().contains("<b>3</b>Events") &&
                renderSummary().contains(dismissedContributorText));

        reportData.annotations = {{reportData.events[0].rows, EventDisposition::False},
                                  {reportData.events[1].rows, EventDisposition::Maintenance}};
        const QString summary = renderSummary();
        QVERIFY(summary.contains("<b>1</b>Events") && summary.contains("<b>1</b>High severity"));
        QVERIFY(summary.contains("One event remains") && summary.contains("excludes 2 events"));
        QVERIFY(!summary.contains(dismissedContributorText));

        reportData.annotations.push_back({reportData.events[2].rows, EventDisposition::False});
        QVERIFY(renderSummary().contains("<b>0</b>Events") &&
                renderSummary().contains("No event remains"));
    }

    void keepsVerdictsOfOverlappingEventsApart() {
        const Detection detection = makePeriodicDetection(10'000);
        ReportData reportData = makeReportDataAtThresholdTen(series_, detection);
        reportData.events.resize(2);
        reportData.events[0].rows.last = 25'000;
        reportData.concurrentEvents = ConcurrentEvents(reportData.events);
        reportData.annotations = {{reportData.events[0].rows, EventDisposition::False}};
        QCOMPARE(reportData.selectDismissedEvents().size(), 1U);
        QCOMPARE(reportData.selectActiveEvents().at(0).rows, reportData.events[1].rows);
    }

    void truncationDropsDismissedEventsFirst() {
        const Detection detection = makePeriodicDetection(40);
        ReportData reportData = makeReportDataAtThresholdTen(series_, detection);
        constexpr size_t kDismissedCount = 600;
        QVERIFY(reportData.events.size() > kDismissedCount + 100);
        for (size_t index = 0; index < kDismissedCount; ++index)
            reportData.annotations.push_back(
                {reportData.events[index].rows, EventDisposition::False});
        const QString html = exportToBytes(writeHtmlReport, reportData);
        for (size_t index = kDismissedCount; index < reportData.events.size(); ++index)
            QVERIFY(html.contains(QString("<tr><td>%1</td>").arg(index + 1)));
        QCOMPARE(html.count("Verdict: false"), 0);
    }

    void cancelledExportPreservesExistingFile() {
        const ReportData reportData(series_, detection_, {});
        const QByteArray originalContents = exportToBytes(writeEventsCsv, reportData);
        std::stop_source stopSource;
        stopSource.request_stop();
        QFile file(temporaryDirectory_.filePath("out"));
        QVERIFY_THROWS_EXCEPTION(
            CancelledError,
            writeJsonExport(reportData, file.filesystemFileName(), {stopSource.get_token()}));
        file.open(QIODevice::ReadOnly);
        QCOMPARE(file.readAll(), originalContents);
    }

    void contributionMapPreservesSingleRowPeak() {
        Detection detection = makePeriodicDetection(10'000);
        std::ranges::fill(detection.contributions, 0.0F);
        detection.contributions[15'123 * 3 + 2] = 1e9F;
        const Timeline timeline(series_, std::chrono::minutes(1));
        const Raster heatMap = ScorePlotData(detection).computeContributionMap(
            timeline, timeline.getFullInterval(), 10, std::vector{2, 0});
        std::vector<uint8_t> expected(20);
        expected[5] = kGradientColourCount - 1;
        QCOMPARE(heatMap.paletteIndices, expected);
    }
};

MSCRED_REGISTER_SUITE(Exports)

}  // namespace mscred

#include "exports_test.moc"
