#include "ui/document/document.h"

#include "ui/document/remedies.h"

#include <utility>

namespace mscred::ui {

std::vector<RowRange> Document::getNormalRows() const {
    if (scores_ && !scores_->detection.trainedRows.empty()) return scores_->detection.trainedRows;
    if (state_.trainingRanges.normal.empty()) return {};
    return selectTrainingRows(state_, dataset_->series.getRowCount());
}

void Document::openDataset(std::shared_ptr<const Dataset> dataset, ProjectState state) {
    std::swap(dataset_, dataset);
    state_ = std::move(state);
    releaseInBackground(std::move(scores_));
    releaseInBackground(std::move(preview_.value));
    alarms_ = std::make_shared<Alarms>();
    pca_ = {};
    preview_ = {};
    emit datasetReplaced();
    emit datasetOpened();
    emit trainingInputsChanged();
    setScores(nullptr);
    markSaved(++revision_);
    releaseInBackground(std::move(dataset));
}

void Document::setState(ProjectState state) {
    if (state == state_) return;
    const ProjectState previous = std::exchange(state_, std::move(state));
    markModified();
    if (state_.model != previous.model) {
        setScores(nullptr);
    } else if (state_.thresholdRule != previous.thresholdRule) {
        refreshAlarms();
        emit thresholdChanged();
    }
    const bool hasTrainingInputChanged =
        state_.settings != previous.settings || state_.trainingRanges != previous.trainingRanges ||
        state_.excludedSensors != previous.excludedSensors ||
        listConfirmedFaultRows(state_.annotations) != listConfirmedFaultRows(previous.annotations);
    if (hasTrainingInputChanged) {
        emit trainingInputsChanged();
        refreshPreview();
    }
    const bool pcaUsesTrainingRanges = scores_ && scores_->detection.trainedRows.empty();
    if (state_.comparePca != previous.comparePca ||
        (hasTrainingInputChanged && pcaUsesTrainingRanges))
        refreshPca();
    if (state_.annotations != previous.annotations) emit annotationsChanged();
}

void Document::updateState(const std::function<void(ProjectState&)>& edit) {
    ProjectState state = state_;
    edit(state);
    setState(std::move(state));
}

int Document::getSensorCount() const {
    return std::ssize(dataset_->curves) + (scores_ ? std::ssize(scores_->calculatedCurves) : 0);
}

SensorView Document::getSensor(int sensor) const {
    const std::vector<Sensor>& measured = dataset_->series.sensors;
    if (sensor >= std::ssize(measured)) return scores_->calculatedSensors[sensor - measured.size()];
    return {measured[sensor].name, measured[sensor].unit, measured[sensor].values};
}

const Curve& Document::getSensorCurve(int sensor) const {
    const std::vector<Curve>& measured = dataset_->curves;
    return sensor < std::ssize(measured) ? measured[sensor]
                                         : scores_->calculatedCurves[sensor - measured.size()];
}

void Document::releaseInBackground(std::shared_ptr<const void> memory) {
    if (!memory) return;
    releaseRunner_.startJob(
        {},
        [memory = std::move(memory)](const JobControl&) { return JobRunner::CompletionHandler(); },
        {});
}

void Document::setScores(std::shared_ptr<const Scores> scores) {
    releaseInBackground(std::exchange(scores_, std::move(scores)));
    alarmRunner_.cancelAndDiscardResults();
    alarms_ = std::make_shared<Alarms>();
    refreshAlarms();
    emit scoresChanged();
    emit thresholdChanged();
    emit alarmsChanged();
    refreshPca();
    refreshPreview();
}

void Document::markModelSaved(const std::shared_ptr<const Model>& model) {
    if (model != state_.model) return;
    savedModel_ = model;
    emit modifiedChanged();
}

void Document::markSaved(int revision) {
    savedRevision_ = revision;
    emit modifiedChanged();
}

void Document::markModified() {
    ++revision_;
    emit modifiedChanged();
}

void Document::refreshAlarms() {
    if (!scores_) return;
    alarmRunner_.startJobReplacingQueued(
        [this, dataset = dataset_, scores = scores_,
         rule = state_.thresholdRule](const JobControl&) {
            return
                [this, alarms = std::make_shared<const Alarms>(*dataset, scores->detection, rule)] {
                    releaseInBackground(std::exchange(alarms_, alarms));
                    emit alarmsChanged();
                };
        },
        [this](const std::exception_ptr& failure) {
            emit errorOccurred(describeException(failure));
        });
}

template <typename Value, typename Factory>
void Document::computeInBackground(JobRunner& jobRunner, AsyncResult<Value>& target,
                                   void (Document::*changedSignal)(), Factory makeValue) {
    const auto publish = [this, &target, changedSignal](const AsyncResult<Value>& asyncResult) {
        target = asyncResult;
        emit(this->*changedSignal)();
    };
    jobRunner.startJobReplacingQueued(
        [publish, makeValue = std::move(makeValue)](const JobControl& job) {
            return [publish, value = makeValue(job)] { publish({value}); };
        },
        [publish](const std::exception_ptr& failure) {
            publish({nullptr, describeException(failure)});
        });
}

void Document::refreshPca() {
    pcaRunner_.cancelAndDiscardResults();
    pca_ = {};
    emit pcaChanged();
    if (!scores_ || !state_.comparePca) return;
    computeInBackground(pcaRunner_, pca_, &Document::pcaChanged,
                        [dataset = dataset_, scores = scores_,
                         normalRanges = getNormalRows()](const JobControl& job) {
                            return std::make_shared<const PcaScores>(*dataset, scores->detection,
                                                                     normalRanges, job);
                        });
}

void Document::refreshPreview() {
    previewRunner_.cancelAndDiscardResults();
    // The model's matrices replace the preview.
    if (scores_) releaseInBackground(std::exchange(preview_, {}).value);
    if (scores_ || !dataset_) return;
    computeInBackground(previewRunner_, preview_, &Document::previewChanged,
                        [dataset = dataset_, state = state_](const JobControl& job) {
                            return std::make_shared<const SignaturePreview>(
                                dataset->series, resolveTrainingSettings(state, dataset->series),
                                job);
                        });
}

}  // namespace mscred::ui
