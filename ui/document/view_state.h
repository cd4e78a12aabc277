#pragma once

#include "core/report/event_explanation.h"
#include "ui/document/document.h"

namespace mscred::ui {

/// The signature matrices at one row. Before training, only the observed matrices exist.
struct CursorFrame {
    int64_t row = 0;
    int64_t firstRow = 0;  ///< The first row that the longest scale covers.
    std::vector<std::string> sensorNames;
    SignatureSpec spec;
    /// The duration of the time steps in which `spec` measures its lengths.
    Duration samplingInterval{};
    bool hasReconstruction = false;
    std::optional<Reconstruction> matrices;  ///< Empty if no window ends at `row`.
};

/// The state that all views share: the visible time interval, the cursor row and the selection.
class ViewState : public QObject {
    Q_OBJECT

public:
    /// Selects the effect of dragging on a time plot.
    enum class Tool { Pan, MarkNormal, Exclude };

    struct DisplayOptions {
        Tool tool = Tool::Pan;
        bool isLogarithmic = true;
        bool showsScaleErrors = false;
    };

    explicit ViewState(Document& document);

    AxisInterval getVisibleInterval() const { return visibleInterval_; }
    int64_t getCursorRow() const { return cursorRow_; }
    const DisplayOptions& getDisplayOptions() const { return displayOptions_; }
    const std::optional<Event>& getSelectedEvent() const { return selectedEvent_; }
    const EventExplanation& getExplanation() const { return explanation_; }
    /// Here and below, sensors are indices for Document::getSensor().
    const std::optional<std::pair<int, int>>& getSelectedPair() const { return selectedPair_; }
    /// Returns the sensors that the trend plot shows. The selected pair and the selected event's
    /// contributors come first.
    const std::vector<int>& getTrackSensors() const { return trackSensors_; }
    const std::shared_ptr<const CursorFrame>& getCursorFrame() const { return cursorFrame_; }

    /// Clamps `requestedInterval` to the data, and widens it to at least eight rows.
    void setVisibleInterval(AxisInterval requestedInterval);
    void zoomView(double factor, double anchorPosition);
    void setCursorRow(int64_t row);
    /// Moves the cursor by `rowOffset` rows, and scrolls to keep it visible.
    void moveCursorBy(int64_t rowOffset);
    void setDisplayOptions(const DisplayOptions& displayOptions);
    void setSensorFilter(const QString& text);
    /// Selects `event`, zooms to it and moves the cursor to its peak.
    void selectEvent(const Event& event);
    void clearSelection();
    void selectPair(const std::string& first, const std::string& second);

signals:
    void visibleIntervalChanged();
    void cursorMoved();
    void displayOptionsChanged();
    void trackSensorsChanged();
    /// The selected event, its explanation or its row range under a new threshold has changed.
    void selectedEventChanged();
    /// Emitted once after selectEvent(), when the explanation has been computed.
    void eventExplained();
    void pairChanged();
    void frameChanged();
    /// Emitted by a view to make the trend plot scroll to `sensor`.
    void scrollToSensorRequested(int sensor);

private:
    void updateSelectedEvent();
    void requestExplanation(bool shouldMoveCursor);
    void refreshTrackSensors();
    void refreshFrame();

    Document& document_;
    AxisInterval visibleInterval_;
    int64_t cursorRow_ = 0;
    DisplayOptions displayOptions_;
    QString sensorFilter_;
    std::optional<Event> selectedEvent_;
    EventExplanation explanation_;
    std::optional<std::pair<int, int>> selectedPair_;
    std::vector<int> trackSensors_;
    std::shared_ptr<const CursorFrame> cursorFrame_;
    JobRunner frameRunner_;
    JobRunner explanationRunner_;
};

bool matchesFilter(std::string_view sensorName, const QString& filter);

}  // namespace mscred::ui
