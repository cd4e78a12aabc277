#include "core/report/report.h"

#include <algorithm>
#include <format>
#include <ranges>

#include "core/report/data_summary.h"
#include "core/report/event_explanation.h"
#include "core/report/exports.h"
#include "core/report/report_figure_builder.h"

namespace mscred {
namespace {

using ParagraphStyle = Report::Paragraph::ParagraphStyle;

constexpr size_t kMaxListedEventCount = 500;
constexpr size_t kMaxDetailedEventCount = 100;
/// Bounds the product of detailed events and matrix cells, because each detailed event runs the
/// network, whose cost is quadratic in the sensor count.
constexpr size_t kMaxDetailedCellCount = 2'000'000;

std::pair<Severity, float> getStrength(const Event& event) {
    return {event.severity, event.magnitude};
}

/// Appends `sentence` after a space, unless it is empty.
void appendSentence(std::string& text, std::string_view sentence) {
    if (!sentence.empty()) text.append(" ").append(sentence);
}

class ReportBuilder {
public:
    ReportBuilder(const ReportData& reportData, const JobControl& job)
        : reportData_(reportData),
          series_(reportData.series),
          model_(*reportData.detection.model),
          job_(job),
          quality_(assessQuality(series_, job)),
          timeline_(series_, quality_.samplingInterval),
          activeEvents_(reportData.selectActiveEvents()),
          figures_(reportData, timeline_) {
        for (const Event& event : reportData.events)
            eventAnnotations_.push_back(reportData.getAnnotation(event));
    }

    Report buildReport() {
        report_.title = kReportTitle;
        if (!reportData_.files.empty())
            report_.title += ": " + reportData_.files.front().path.filename().string();
        addSummary();
        addOverview();
        addEventTable();
        addMetrics();
        addEventDetails();
        addRemainingAnnotations();
        addCaveats();
        addProvenance();
        return std::move(report_);
    }

private:
    void addBlock(Report::Block block) { report_.blocks.push_back(std::move(block)); }
    void addHeading(std::string text, int level = 2) {
        addBlock(Report::Heading{std::move(text), level});
    }
    void addParagraph(std::string text, ParagraphStyle style = ParagraphStyle::Plain) {
        addBlock(Report::Paragraph{std::move(text), style});
    }

    std::string formatPeriod(const RowRange& rows) const {
        return std::format("{} to {}", timeline_.formatRowTime(rows.first),
                           timeline_.formatRowTime(rows.last));
    }

    std::string formatMainContributors(const Event& event) const {
        std::vector<std::string> names;
        for (const Contributor& contributor : selectMainContributors(event)) {
            names.push_back(std::format("{} ({})", model_.sensorNames[contributor.sensor],
                                        formatPercentage(contributor.relativeContribution)));
        }
        return formatList(names);
    }

    /// Returns the indices of the `maxEventCount` highest-ranked events, in ascending order.
    /// Dismissed events rank last. Of the others, annotated ones rank first, then by severity and
    /// magnitude.
    std::vector<size_t> selectEventIndices(size_t maxEventCount) const {
        std::vector eventIndices(std::from_range, std::views::iota(0UZ, reportData_.events.size()));
        std::ranges::stable_sort(eventIndices, std::greater{}, [&](size_t index) {
            return std::tuple(!isDismissal(eventAnnotations_[index].disposition),
                              !eventAnnotations_[index].isEmpty(),
                              getStrength(reportData_.events[index]));
        });
        eventIndices.resize(std::min(maxEventCount, eventIndices.size()));
        std::ranges::sort(eventIndices);
        return eventIndices;
    }

    int64_t countDismissedEvents() const {
        return std::ssize(reportData_.events) - std::ssize(activeEvents_);
    }

    std::string describeStrongestEvent() const {
        if (activeEvents_.empty()) return "No event remains after review.";
        const bool isSingle = activeEvents_.size() == 1;
        const char* predicate = isSingle ? "was found" : "were found";
        if (countDismissedEvents() > 0)
            predicate = isSingle ? "remains after review" : "remain after review";
        const Event& strongest = *std::ranges::max_element(activeEvents_, {}, getStrength);
        std::string text = std::format(
            "{} {}. {} began at {}, lasted {} and shows most in {}.",
            isSingle ? "One event" : formatCount(std::ssize(activeEvents_), "event"), predicate,
            isSingle ? "It" : "The strongest", timeline_.formatRowTime(strongest.rows.first),
            timeline_.formatRangeDuration(strongest.rows), formatMainContributors(strongest));
        appendSentence(text, describeEventState(strongest, reportData_.getFirstSensor(strongest)));
        return text;
    }

    void addSummary() {
        const std::vector<Event>& events = activeEvents_;
        const int64_t scoredRowCount = reportData_.detection.countScoredRows();
        const RowRange allRows{0, series_.getRowCount() - 1};
        addParagraph(formatPeriod(allRows), ParagraphStyle::Caption);
        addBlock(Report::SummaryTiles{
            {{"Events", std::to_string(events.size())},
             {"High severity",
              std::to_string(std::ranges::count(events, Severity::High, &Event::severity))},
             {"Scored rows in alarm", formatPercentage(computeScoredFraction(
                                          reportData_.detection, getEventRanges(events)))},
             {"Period", timeline_.formatRangeDuration(allRows)},
             {"Sensors modelled", std::to_string(model_.sensorNames.size())}}});
        if (reportData_.events.empty())
            return addParagraph(std::format("No event was found in {}.",
                                            formatCount(scoredRowCount, "scored row")));

        addParagraph(describeStrongestEvent());
        if (countDismissedEvents() > 0) {
            addParagraph(
                std::format("This summary excludes {}, dismissed as false or as maintenance.",
                            formatCount(countDismissedEvents(), "event")));
        }
        std::vector<std::string> dispositionCounts;
        for (const EventDisposition disposition :
             {EventDisposition::Real, EventDisposition::Maintenance, EventDisposition::False}) {
            const auto count =
                std::ranges::count(eventAnnotations_, disposition, &EventAnnotation::disposition);
            if (count > 0)
                dispositionCounts.push_back(
                    std::format("{} as {}", count, getDispositionName(disposition)));
        }
        if (!dispositionCounts.empty())
            addParagraph(std::format("Annotated events: {}.", formatList(dispositionCounts)));
    }

    void addOverview() {
        std::vector<double> totalContributions(model_.sensorNames.size());
        for (const Event& event : activeEvents_) {
            for (const Contributor& contributor : event.contributors)
                totalContributions[contributor.sensor] += contributor.relativeContribution;
        }
        std::vector sensorIndices(std::from_range,
                                  std::views::iota(0, reportData_.detection.getSensorCount()));
        std::ranges::stable_sort(sensorIndices, std::greater{},
                                 [&](int sensor) { return totalContributions[sensor]; });
        const auto getTopSensors = [&](size_t count) {
            return std::span(sensorIndices).first(std::min(count, sensorIndices.size()));
        };

        addHeading("Overview");
        addParagraph("The score, on a logarithmic scale. The dashed line is the threshold.",
                     ParagraphStyle::Caption);
        addBlock(figures_.makeScoreFigure());
        addParagraph(
            "Each sensor's contribution to the score, sorted by its total over all events. "
            "Brighter is larger.",
            ParagraphStyle::Caption);
        addBlock(figures_.makeContributionFigure(getTopSensors(20)));
        addParagraph(
            "The top contributing sensors in engineering units. The green band is the normal "
            "range. The orange line is the expected value, for a sensor that can be predicted.",
            ParagraphStyle::Caption);
        addBlock(figures_.makeTrendFigure(getTopSensors(4), timeline_.getFullInterval()));
    }

    void addEventTable() {
        if (reportData_.events.empty()) return;
        addHeading("Events");
        Report::Table table{{4, 15, 11, 7, 9, 10, 23, 12, 9},
                            {"#", "Start", "Length", "Peak", "Severity", "Kind",
                             "Main contributors", "Deviation", "Verdict"}};
        for (const size_t index : selectEventIndices(kMaxListedEventCount)) {
            const Event& event = reportData_.events[index];
            table.rows.push_back(
                {std::to_string(index + 1), timeline_.formatRowTime(event.rows.first),
                 timeline_.formatRangeDuration(event.rows) + (event.isOngoing ? ", ongoing" : ""),
                 formatCompactNumber(event.peakScore), std::string(getSeverityName(event.severity)),
                 std::string(getEventKindName(event.kind)), formatMainContributors(event),
                 formatDeviation(event, reportData_.getFirstSensor(event).unit),
                 std::string(getDispositionName(eventAnnotations_[index].disposition))});
        }
        addParagraph(
            "The deviation is the first contributor's observed minus its expected value. Events "
            "can overlap.",
            ParagraphStyle::Caption);
        addTruncationNote(table.rows.size());
        addBlock(std::move(table));
    }

    void addTruncationNote(size_t displayedEventCount) {
        if (displayedEventCount == reportData_.events.size()) return;
        addParagraph(
            std::format("These are {} of {}: annotated events first, then the strongest, and "
                        "dismissed events last. The CSV and JSON exports contain all of them.",
                        displayedEventCount, formatCount(std::ssize(reportData_.events), "event")),
            ParagraphStyle::Caption);
    }

    void addMetrics() {
        if (!reportData_.metrics) return;
        addHeading("Against the file's labels");
        addParagraph(std::format("On {} outside the training ranges, with no point adjustment.",
                                 formatCount(reportData_.metrics->rowCount, "row")),
                     ParagraphStyle::Caption);
        if (countDismissedEvents() > 0)
            addParagraph("These figures measure the detector, so they include dismissed events.",
                         ParagraphStyle::Caption);
        const Detection& detection = reportData_.detection;
        const std::vector<LabelledValue> items =
            listMetricValues(*reportData_.metrics,
                             computeLabelAveragePrecision(series_, detection, detection.scores));
        Report::Table table{{21, 12, 21, 12, 21, 13}};
        for (const auto rowItems : items | std::views::chunk(3)) {
            std::vector<std::string>& cells = table.rows.emplace_back();
            for (const auto& [label, value] : rowItems) cells.insert(cells.end(), {label, value});
        }
        addBlock(std::move(table));
    }

    void addEventDetails() {
        if (reportData_.events.empty()) return;
        const size_t cellCount = model_.sensorNames.size() * model_.sensorNames.size();
        detailedEventIndices_ = selectEventIndices(
            std::clamp<size_t>(kMaxDetailedCellCount / cellCount, 5, kMaxDetailedEventCount));
        addHeading("Each event");
        addParagraph(
            "A signature matrix shows how the sensors moved together; its columns are in the order "
            "of its rows. The residual is what the model could not reconstruct. The contributions "
            "divide the increase of the score among the sensors. They show where a change was "
            "observed, which is not necessarily its cause.",
            ParagraphStyle::Caption);
        addTruncationNote(detailedEventIndices_.size());
        WindowInspector inspector(reportData_.detection);
        for (const auto [completedCount, index] : std::views::enumerate(detailedEventIndices_)) {
            job_.reportProgress("Drawing events",
                                static_cast<double>(completedCount) / detailedEventIndices_.size());
            addEvent(index, inspector);
        }
    }

    void addEvent(size_t index, WindowInspector& inspector) {
        const Event& event = reportData_.events[index];
        const EventAnnotation& annotation = eventAnnotations_[index];
        addHeading(std::format("Event {}: {}", index + 1, formatPeriod(event.rows)), 3);
        const auto [row, scale, pairs] = explainEvent(event, reportData_.detection, inspector);
        std::string text = std::format(
            "It lasted {}, peaked at {} and is of {} severity. Main contributors: {}.",
            timeline_.formatRangeDuration(event.rows), formatCompactNumber(event.peakScore),
            getSeverityName(event.severity), formatMainContributors(event));
        appendSentence(text, describeEventState(event, reportData_.getFirstSensor(event)));
        if (!pairs.empty()) {
            text += std::format(" The relation that changed most is between {} and {}.",
                                model_.sensorNames[pairs[0].firstSensor],
                                model_.sensorNames[pairs[0].secondSensor]);
        }
        if (annotation.disposition != EventDisposition::None)
            text += std::format(" Verdict: {}.", getDispositionName(annotation.disposition));
        addParagraph(std::move(text));
        if (!annotation.note.empty()) addParagraph(annotation.note, ParagraphStyle::Note);

        if (const auto reconstruction = inspector.reconstructWindow(row))
            addBlock(figures_.makeMatrixFigure(event, *reconstruction, scale));
        const auto sensorIndices = event.contributors | std::views::take(3) |
                                   std::views::transform(&Contributor::sensor) |
                                   std::ranges::to<std::vector>();
        addBlock(figures_.makeTrendFigure(sensorIndices, timeline_.getPaddedInterval(event.rows)));
    }

    void addRemainingAnnotations() {
        std::vector<Event> detailedEvents;
        detailedEvents.reserve(detailedEventIndices_.size());
        for (const size_t index : detailedEventIndices_)
            detailedEvents.push_back(reportData_.events[index]);
        const std::vector<EventAnnotation> remainingAnnotations = findUnmatchedAnnotations(
            reportData_.annotations, detailedEvents, model_, reportData_.concurrentEvents);
        if (remainingAnnotations.empty()) return;
        addHeading("Notes on other periods");
        for (const EventAnnotation& annotation : remainingAnnotations) {
            const std::string_view disposition = getDispositionName(annotation.disposition);
            addParagraph(std::format("{}{}{}", formatPeriod(annotation.rows),
                                     disposition.empty() ? "" : ": ", disposition));
            if (!annotation.note.empty()) addParagraph(annotation.note, ParagraphStyle::Note);
        }
    }

    void addCaveats() {
        std::vector<std::string> caveats =
            mergeNotices(series_, reportData_.trainingNotices, &reportData_.detection);
        // A notice counts the rows that the running condition excluded.
        const int64_t unscoredRowCount =
            countRowsInRanges(figures_.getScorePlotData().getUnscoredRanges()) -
            std::ranges::count_if(reportData_.detection.operating.modes, [](OperatingMode mode) {
                return mode != OperatingMode::Running;
            });
        if (unscoredRowCount > 0) {
            caveats.push_back(
                std::format("{} could not be scored, because too few valid rows precede them. An "
                            "unscored row is not evidence of normal operation.",
                            formatCount(unscoredRowCount, "row")));
        }
        if (!quality_.gaps.empty()) {
            const Gap& longestGap = *std::ranges::max_element(quality_.gaps, {}, &Gap::duration);
            caveats.push_back(std::format("The data has {}; the longest, of {}, ends at {}.",
                                          formatCount(std::ssize(quality_.gaps), "gap"),
                                          formatApproximateDuration(toSeconds(longestGap.duration)),
                                          timeline_.formatRowTime(longestGap.firstRowAfterGap)));
        }
        std::vector<std::string> flaggedSensors;
        for (const auto& [sensor, quality] : std::views::zip(series_.sensors, quality_.sensors)) {
            if (const std::string flags = formatQualityFlags(quality); !flags.empty())
                flaggedSensors.push_back(std::format("{} ({})", sensor.name, flags));
        }
        if (!flaggedSensors.empty())
            caveats.push_back(
                std::format("Sensors with data-quality problems: {}.", formatList(flaggedSensors)));

        addHeading("Data caveats");
        if (caveats.empty()) addParagraph("Nothing was dropped, changed or missing.");
        for (std::string& caveat : caveats) addParagraph(std::move(caveat), ParagraphStyle::Bullet);
    }

    void addProvenance() {
        addHeading("Data, model and settings");
        Report::Table table{{18, 82}};
        for (const DataFile& file : reportData_.files) {
            std::string text = file.path.filename().string();
            if (!file.contentHash.empty())
                text += std::format(", {}, XXH3 {}", formatCount(file.byteCount, "byte"),
                                    file.contentHash);
            table.rows.push_back({"File", std::move(text)});
        }
        table.rows.push_back({"Data", describeDataSize(series_, quality_)});
        std::vector<std::string> trainingPeriods;
        trainingPeriods.reserve(reportData_.detection.trainedRows.size());
        for (const RowRange& rows : reportData_.detection.trainedRows)
            trainingPeriods.push_back(formatPeriod(rows));
        table.rows.push_back(
            {"Trained on", trainingPeriods.empty() ? "other data" : formatList(trainingPeriods)});
        for (LabelledValue& item : listModelProperties(model_))
            table.rows.push_back({std::move(item.label), std::move(item.value)});
        table.rows.push_back(
            {"Threshold", std::format("{}, {}", formatCompactNumber(reportData_.threshold),
                                      describeThresholdRule(reportData_.thresholdRule))});
        const std::string& backendName = reportData_.detection.backendName;
        table.rows.push_back(
            {"Scored by", "MSCRED Workbench " MSCRED_VERSION +
                              (backendName.empty() ? "" : ", backend " + backendName)});
        addBlock(std::move(table));
    }

    const ReportData& reportData_;
    const Series& series_;
    const Model& model_;
    const JobControl& job_;
    DataQuality quality_;
    Timeline timeline_;
    std::vector<Event> activeEvents_;
    ReportFigureBuilder figures_;
    std::vector<EventAnnotation> eventAnnotations_;  ///< One for each event.
    std::vector<size_t> detailedEventIndices_;
    Report report_;
};

}  // namespace

Report composeReport(const ReportData& reportData, const JobControl& job) {
    return ReportBuilder(reportData, job).buildReport();
}

}  // namespace mscred
