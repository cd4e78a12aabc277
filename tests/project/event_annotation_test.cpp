#include "core/project/project_state.h"
#include "tests/support/suites.h"

namespace mscred {

class EventAnnotations : public QObject {
    Q_OBJECT

    static Event makeEvent(RowRange rows, float peak = 20, int leadingSensor = 0) {
        return {.rows = rows,
                .peakScore = peak,
                .contributors = {{leadingSensor, 0.8F}, {1 - leadingSensor, 0.2F}}};
    }
    EventReview getReview(const Event& event) const {
        return reviewEvent(annotations_, event, model_);
    }
    void annotateEvent(const Event& event, EventDisposition disposition, const char* note = "",
                       const std::vector<RowRange>& allEventRows = {}) {
        EventAnnotation annotation = getReview(event).current;
        annotation.disposition = disposition;
        annotation.note = note;
        setEventAnnotation(annotations_, annotation, event, model_, allEventRows);
    }

    Model model_;
    std::vector<EventAnnotation> annotations_;

private slots:
    void init() {
        model_ = {.sensorNames = {"flow", "level"}, .calibration = {.threshold = 10}};
        annotations_.clear();
    }

    void keepsVerdictThroughSmallChanges() {
        annotateEvent(makeEvent({100, 119}), EventDisposition::False, "transient");
        for (const Event& event :
             {makeEvent({95, 124}), makeEvent({105, 110}), makeEvent({100, 119}, 39)}) {
            QCOMPARE(getReview(event).current.disposition, EventDisposition::False);
            QCOMPARE(getReview(event).current.note, "transient");
            QVERIFY(getReview(event).earlier.empty());
        }
        model_.calibration.threshold = 100;  // Another model, whose scores are ten times as large.
        QVERIFY(!getReview(makeEvent({100, 119}, 200)).isReopened());
    }

    void reopensAfterChangeOfExtentPeakOrLeadingSensor() {
        annotateEvent(makeEvent({100, 119}), EventDisposition::False, "transient");
        for (const Event& event : {makeEvent({100, 130}), makeEvent({119, 138}),
                                   makeEvent({100, 119}, 41), makeEvent({100, 119}, 20, 1)}) {
            QVERIFY(getReview(event).isReopened() && getReview(event).current.isEmpty());
            QCOMPARE(getReview(event).earlier.at(0).note, "transient");
        }
    }

    void retainsEarlierNoteAfterSecondReview() {
        annotateEvent(makeEvent({100, 119}), EventDisposition::False, "transient");
        const Event failure = makeEvent({100, 9000});
        annotateEvent(failure, EventDisposition::Real);
        annotateEvent(failure, EventDisposition::Real, "seal");
        QCOMPARE(annotations_.size(), 2U);
        QCOMPARE(getReview(failure).current.disposition, EventDisposition::Real);
        QCOMPARE(formatEarlierAnnotations(getReview(failure), {}),
                 "Earlier review, 100 to 119: false: transient");
        annotateEvent(failure, EventDisposition::None);
        QCOMPARE(annotations_.size(), 1U);
    }

    void editsFragmentsOfSplitEventIndependently() {
        const Event merged = makeEvent({10, 500});
        const std::vector<RowRange> fragments{{12, 480}, {490, 498}};
        annotateEvent(merged, EventDisposition::False, "both");
        annotateEvent(makeEvent(fragments[1]), EventDisposition::Real, "second", fragments);
        annotateEvent(makeEvent(fragments[0]), EventDisposition::None, "", fragments);
        QVERIFY(getReview(makeEvent(fragments[0])).current.isEmpty());
        QCOMPARE(getReview(makeEvent(fragments[1])).current.note, "second");
        QVERIFY(getReview(merged).isReopened());
        QCOMPARE(
            findUnmatchedAnnotations(annotations_, std::vector{makeEvent({0, 20})}, model_).size(),
            1U);
    }

    void reviewsOverlappingEventsIndependently() {
        for (const int tripSensor : {0, 1}) {
            annotations_.clear();
            const std::vector events{makeEvent({0, 1000}), makeEvent({400, 450}, 20, tripSensor)};
            const ConcurrentEvents concurrentEvents(events);
            const auto reviewAt = [&](int index) {
                return reviewEvent(annotations_, events[index], model_, concurrentEvents);
            };
            const auto annotateAt = [&](int index, EventDisposition disposition) {
                EventAnnotation annotation = reviewAt(index).current;
                annotation.disposition = disposition;
                setEventAnnotation(annotations_, annotation, events[index], model_,
                                   getEventRanges(events), concurrentEvents);
            };
            annotateAt(0, EventDisposition::False);
            QVERIFY(reviewAt(1).current.isEmpty() && reviewAt(1).earlier.empty());
            annotateAt(1, EventDisposition::Real);
            annotateAt(0, EventDisposition::Maintenance);
            QCOMPARE(annotations_.size(), 2U);
            QCOMPARE(reviewAt(0).current.disposition, EventDisposition::Maintenance);
            QCOMPARE(reviewAt(1).current.disposition, EventDisposition::Real);
            QVERIFY(reviewAt(0).earlier.empty());
            QCOMPARE(findUnmatchedAnnotations(annotations_, std::span(events).first(1), model_,
                                              concurrentEvents)
                         .at(0)
                         .rows,
                     events[1].rows);
        }
    }

    void keepsRealRowsUnderFalseEventOfOtherSensor() {
        annotations_ = {{{0, 90}, EventDisposition::Real, "", 2, {"flow"}},
                        {{40, 50}, EventDisposition::False, "", 2, {"level"}}};
        QCOMPARE(listConfirmedFaultRows(annotations_), (std::vector<RowRange>{{0, 90}}));
    }

    void followsSelectedEventAmongOverlappingOnes() {
        Event trip = makeEvent({400, 450}, 20, 1);
        trip.peakRow = 410;
        const std::vector events{makeEvent({0, 1000}), makeEvent({398, 455}, 20, 1)};
        QCOMPARE(findSuccessorEvent(events, trip), &events[1]);
        QCOMPARE(findEventIndex(events, events[1]), 1);
        QCOMPARE(findEventIndex(events, trip), -1);
    }

    void reopensLongFalseEventThatAbsorbsRealEvent() {
        annotateEvent(makeEvent({1010, 1020}), EventDisposition::Real);
        annotateEvent(makeEvent({0, 1000}), EventDisposition::False);
        QVERIFY(getReview(makeEvent({0, 1020})).isReopened());
    }

    void excludesRealRowsFromTrainingUntilMarkedFalse() {
        annotateEvent(makeEvent({10, 19}), EventDisposition::Real);
        annotateEvent(makeEvent({50, 59}), EventDisposition::Real);
        annotateEvent(makeEvent({10, 40}), EventDisposition::None, "grown");
        annotateEvent(makeEvent({50, 90}), EventDisposition::False);
        QCOMPARE(selectTrainingRows({.annotations = annotations_}, 100),
                 (std::vector<RowRange>{{0, 9}, {20, 99}}));
    }

    void mergesAndSubtractsTrainingRanges() {
        ProjectState state{.trainingRanges = {.normal = {{0, 49}}, .isSuggested = true}};
        TrainingRanges& ranges = state.trainingRanges;
        for (const RowRange rows : {RowRange{70, 80}, {10, 20}, {21, 30}})
            ranges.addRange(rows, false);
        QCOMPARE(ranges.normal, (std::vector<RowRange>{{10, 30}, {70, 80}}));
        ranges.addRange({15, 75}, true);
        QCOMPARE(selectTrainingRows(state, 100), (std::vector<RowRange>{{10, 14}, {76, 80}}));
        ranges.normal.clear();
        QCOMPARE(selectTrainingRows(state, 100), (std::vector<RowRange>{{0, 14}, {76, 99}}));
    }
};

MSCRED_REGISTER_SUITE(EventAnnotations)

}  // namespace mscred

#include "event_annotation_test.moc"
