#include "ui/document/view_state.h"

#include <algorithm>

#include "ui/document/remedies.h"
#include "ui/style/widgets.h"

namespace mscred::ui {
namespace {

int64_t findFirstFrameRow(const StepAxis& axis, const SignatureSpec& spec, int64_t lastRow) {
    const StepIndex firstStep = axis.getStep(lastRow) - spec.getMaxScaleLength() + 1;
    return std::min(axis.findFirstRow(std::max(firstStep, StepIndex(0))), lastRow);
}

CursorFrame computeModelFrame(const Scores& scores, int64_t row) {
    const Model& model = *scores.detection.model;
    return {row,
            findFirstFrameRow(scores.detection.getStepAxis(), model.config.shape.signature, row),
            model.sensorNames,
            model.config.shape.signature,
            model.resampling.samplingInterval,
            true,
            scores.callWithInspector(
                [&](WindowInspector& inspector) { return inspector.reconstructWindow(row); })};
}

CursorFrame computePreviewFrame(const SignaturePreview& preview, Duration samplingInterval,
                                int64_t row) {
    CursorFrame frame{row, findFirstFrameRow(preview.getStepAxis(), preview.getSpec(), row),
                      preview.getSensorNames(), preview.getSpec(), samplingInterval};
    if (auto observed = preview.computeFrame(row))
        frame.matrices = Reconstruction{std::move(*observed)};
    return frame;
}

}  // namespace

ViewState::ViewState(Document& document) : document_(document) {
    connect(&document, &Document::datasetReplaced, this, [this] {
        frameRunner_.cancelAndDiscardResults();
        cursorFrame_.reset();
        visibleInterval_ = document_.getDataset()->timeline.getFullInterval();
        cursorRow_ = document_.getDataset()->series.getRowCount() / 2;
        clearSelection();
    });
    connect(&document, &Document::datasetOpened, this, &ViewState::cursorMoved);
    connect(&document, &Document::scoresChanged, this, [this] {
        frameRunner_.cancelAndDiscardResults();
        clearSelection();
        refreshFrame();
    });
    connect(&document, &Document::previewChanged, this, &ViewState::refreshFrame);
    connect(&document, &Document::alarmsChanged, this, &ViewState::updateSelectedEvent);
}

void ViewState::setVisibleInterval(AxisInterval requestedInterval) {
    constexpr double kMinVisibleRowCount = 8;
    const Timeline& timeline = document_.getDataset()->timeline;
    const AxisInterval fullInterval = timeline.getFullInterval();
    const double length = std::min(
        std::max(requestedInterval.getLength(), kMinVisibleRowCount * timeline.getRowSpacing()),
        fullInterval.getLength());
    const double centredStart = (requestedInterval.from + requestedInterval.to - length) / 2;
    const double from =
        std::max(std::min(centredStart, fullInterval.to - length), fullInterval.from);
    visibleInterval_ = {from, from + length};
    emit visibleIntervalChanged();
}

void ViewState::zoomView(double factor, double anchorPosition) {
    setVisibleInterval({std::lerp(anchorPosition, visibleInterval_.from, factor),
                        std::lerp(anchorPosition, visibleInterval_.to, factor)});
}

void ViewState::setCursorRow(int64_t row) {
    cursorRow_ = std::clamp<int64_t>(row, 0, document_.getDataset()->series.getRowCount() - 1);
    emit cursorMoved();
    refreshFrame();
}

void ViewState::moveCursorBy(int64_t rowOffset) {
    setCursorRow(cursorRow_ + rowOffset);
    const double axisPosition = document_.getDataset()->timeline.getAxisPosition(cursorRow_);
    const double halfLength = visibleInterval_.getLength() / 2;
    if (axisPosition < visibleInterval_.from || axisPosition > visibleInterval_.to)
        setVisibleInterval({axisPosition - halfLength, axisPosition + halfLength});
}

void ViewState::setDisplayOptions(const DisplayOptions& displayOptions) {
    displayOptions_ = displayOptions;
    emit displayOptionsChanged();
}

void ViewState::setSensorFilter(const QString& text) {
    sensorFilter_ = text;
    refreshTrackSensors();
}

void ViewState::selectEvent(const Event& event) {
    selectedEvent_ = event;
    explanation_ = {};
    selectedPair_.reset();
    setVisibleInterval(document_.getDataset()->timeline.getPaddedInterval(event.rows));
    setCursorRow(event.peakRow);
    refreshTrackSensors();
    emit selectedEventChanged();
    emit pairChanged();
    requestExplanation(true);
}

void ViewState::clearSelection() {
    explanationRunner_.cancelAndDiscardResults();
    selectedEvent_.reset();
    explanation_ = {};
    selectedPair_.reset();
    refreshTrackSensors();
    emit selectedEventChanged();
    emit pairChanged();
}

void ViewState::selectPair(const std::string& first, const std::string& second) {
    const Series& series = document_.getDataset()->series;
    const std::optional<int> firstIndex = series.findSensor(first);
    const std::optional<int> secondIndex = series.findSensor(second);
    if (!firstIndex || !secondIndex) return;
    selectedPair_ = {*firstIndex, *secondIndex};
    refreshTrackSensors();
    emit pairChanged();
}

void ViewState::updateSelectedEvent() {
    if (!selectedEvent_) return;
    const Event* successor = findSuccessorEvent(document_.getAlarms().events, *selectedEvent_);
    if (successor == nullptr) return clearSelection();
    selectedEvent_ = *successor;
    emit selectedEventChanged();
    requestExplanation(false);
}

void ViewState::requestExplanation(bool shouldMoveCursor) {
    explanationRunner_.cancelAndDiscardResults();
    explanationRunner_.startJobReplacingQueued(
        [this, shouldMoveCursor, scores = document_.getScores(),
         event = *selectedEvent_](const JobControl&) {
            return scores->callWithInspector(
                [&](WindowInspector& inspector) -> JobRunner::CompletionHandler {
                    return [this, shouldMoveCursor, peakRow = event.peakRow,
                            newExplanation = explainEvent(event, scores->detection, inspector)] {
                        explanation_ = newExplanation;
                        if (shouldMoveCursor && cursorRow_ == peakRow)
                            setCursorRow(newExplanation.representativeRow);
                        emit selectedEventChanged();
                        if (shouldMoveCursor) emit eventExplained();
                    };
                });
        },
        [this](const std::exception_ptr& exception) {
            emit document_.errorOccurred(describeException(exception));
        });
}

void ViewState::refreshTrackSensors() {
    if (!document_.getDataset()) return;
    trackSensors_.clear();
    std::vector<bool> isAdded(document_.getSensorCount());
    const auto addSensor = [&](int sensor) {
        if (sensor < 0 || isAdded[sensor]) return;
        isAdded[sensor] = true;
        if (matchesFilter(document_.getSensor(sensor).name, sensorFilter_))
            trackSensors_.push_back(sensor);
    };
    if (selectedPair_) {
        addSensor(selectedPair_->first);
        addSensor(selectedPair_->second);
    }
    if (selectedEvent_) {
        for (const Contributor& contributor : selectedEvent_->contributors)
            addSensor(document_.getScores()->seriesSensorIndices[contributor.sensor]);
    }
    for (int sensor = 0; sensor < std::ssize(isAdded); ++sensor) addSensor(sensor);
    emit trackSensorsChanged();
}

void ViewState::refreshFrame() {
    const auto publish = [this](const std::shared_ptr<const CursorFrame>& frame) {
        cursorFrame_ = frame;
        emit frameChanged();
    };
    const auto& scores = document_.getScores();
    const auto& preview = document_.getSignaturePreview().value;
    if (!scores && !preview) return publish(nullptr);
    frameRunner_.startJobReplacingQueued(
        [publish, scores, preview, samplingInterval = document_.getTrainingSamplingInterval(),
         row = cursorRow_](const JobControl&) {
            auto frame = std::make_shared<const CursorFrame>(
                scores ? computeModelFrame(*scores, row)
                       : computePreviewFrame(*preview, samplingInterval, row));
            return [publish, frame] { publish(frame); };
        },
        [this](const std::exception_ptr& exception) {
            emit document_.errorOccurred(describeException(exception));
        });
}

bool matchesFilter(std::string_view sensorName, const QString& filter) {
    return toQString(sensorName).contains(filter.trimmed(), Qt::CaseInsensitive);
}

}  // namespace mscred::ui
