#pragma once

#include "core/project/project_state.h"
#include "ui/document/job_runner.h"
#include "ui/document/results.h"

namespace mscred::ui {

/// The open data and its ProjectState. The values derived from them (events, PCA, and signatures
/// before training) are kept up to date in the background.
class Document : public QObject {
    Q_OBJECT

public:
    /// The result of a background computation: a value, or the text of its error.
    template <typename Value>
    struct AsyncResult {
        std::shared_ptr<const Value> value;
        QString errorText;
    };

    const std::shared_ptr<const Dataset>& getDataset() const { return dataset_; }
    const ProjectState& getState() const { return state_; }
    const std::shared_ptr<const Scores>& getScores() const { return scores_; }
    const Alarms& getAlarms() const { return *alarms_; }
    const AsyncResult<PcaScores>& getPcaScores() const { return pca_; }
    const AsyncResult<SignaturePreview>& getSignaturePreview() const { return preview_; }

    /// Requires a model.
    float getThreshold() const {
        return computeThreshold(state_.model->calibration, state_.thresholdRule);
    }

    /// Returns the sampling interval that training would use, or zero if the data has no
    /// timestamps.
    Duration getTrainingSamplingInterval() const {
        return state_.settings.samplingInterval.value_or(dataset_->quality.samplingInterval);
    }
    /// Returns the model's training rows in this dataset or, if there are none, the rows marked as
    /// normal.
    std::vector<RowRange> getNormalRows() const;
    /// Returns whether getAlarms() corresponds to the current threshold.
    bool areEventsUpToDate() const { return !alarmRunner_.isBusy(); }

    /// Returns the state's model as migrateModelColumns() has matched it to the dataset, so that
    /// its sensor names are those of the series. This and getEventReview() require scores.
    const Model& getScoredModel() const { return *scores_->detection.model; }
    /// The data's sensors are followed by the calculated sensors of the scored model.
    int getSensorCount() const;
    SensorView getSensor(int sensor) const;
    const Curve& getSensorCurve(int sensor) const;
    EventReview getEventReview(const Event& event) const {
        return reviewEvent(state_.annotations, event, getScoredModel(), alarms_->concurrentEvents);
    }

    void openDataset(std::shared_ptr<const Dataset> dataset, ProjectState state);
    /// Replaces the state, recomputes what depends on the changed fields, and emits their signals.
    void setState(ProjectState state);
    /// Calls setState() with a copy of the state that `edit(ProjectState&)` has modified.
    void updateState(const std::function<void(ProjectState&)>& edit);
    void setScores(std::shared_ptr<const Scores> scores);

    /// Returns a counter that every modification increments, so that a completed save can detect
    /// later changes.
    int getRevision() const { return revision_; }
    bool isModified() const { return revision_ != savedRevision_ || hasUnsavedModel(); }
    /// Whether no project or model file of the user's contains the model. Autosaves do not count.
    bool hasUnsavedModel() const { return state_.model && state_.model != savedModel_.lock(); }
    /// Has no effect unless `model` is the current model.
    void markModelSaved(const std::shared_ptr<const Model>& model);
    void markSaved(int revision);
    void markModified();

signals:
    /// Emitted before datasetOpened(), to update the state that the views depend on.
    void datasetReplaced();
    void datasetOpened();
    /// The training settings, rows or sensors have changed.
    void trainingInputsChanged();
    /// The model or its scores have changed.
    void scoresChanged();
    void thresholdChanged();
    void alarmsChanged();
    void pcaChanged();
    void previewChanged();
    void annotationsChanged();
    void modifiedChanged();
    void errorOccurred(const QString& message);

private:
    /// Drops the reference on a worker thread, because freeing 1 GB takes about 0.1 s.
    void releaseInBackground(std::shared_ptr<const void> memory);
    void refreshAlarms();
    void refreshPca();
    void refreshPreview();
    template <typename Value, typename Factory>
    void computeInBackground(JobRunner& jobRunner, AsyncResult<Value>& target,
                             void (Document::*changedSignal)(), Factory makeValue);

    std::shared_ptr<const Dataset> dataset_;
    ProjectState state_;
    std::shared_ptr<const Scores> scores_;
    std::shared_ptr<const Alarms> alarms_ = std::make_shared<Alarms>();
    AsyncResult<PcaScores> pca_;
    AsyncResult<SignaturePreview> preview_;
    int revision_ = 0;
    int savedRevision_ = 0;
    std::weak_ptr<const Model> savedModel_;
    JobRunner releaseRunner_;
    JobRunner alarmRunner_;
    JobRunner pcaRunner_;
    JobRunner previewRunner_;
};

}  // namespace mscred::ui
