#include "ui/models/event_table_model.h"

#include <algorithm>
#include <ranges>

#include "core/report/text_formatting.h"
#include "ui/style/theme.h"
#include "ui/style/widgets.h"

namespace mscred::ui {
namespace {

std::vector<int> computeAlphabeticalRanks(const std::vector<std::string>& names) {
    std::vector<std::string> sorted = names;
    std::ranges::sort(sorted);
    std::vector<int> ranks(names.size());
    for (size_t index = 0; index < names.size(); ++index)
        ranks[index] = std::ranges::lower_bound(sorted, names[index]) - sorted.begin();
    return ranks;
}

}  // namespace

EventTableModel::EventTableModel(const Document& document, QObject* parent)
    : QAbstractTableModel(parent), document_(document) {
    const auto resetModel = [this] { EventTableModel::sort(sortColumn_, sortOrder_); };
    connect(&document, &Document::alarmsChanged, this, resetModel);
    connect(&document, &Document::annotationsChanged, this, [this] {
        if (!sortedEventIndices_.empty())
            emit dataChanged(index(0, Annotation),
                             index(std::ssize(sortedEventIndices_) - 1, Annotation));
    });
    resetModel();
}

int EventTableModel::findTableRow(const Event& event) const {
    const auto position =
        std::ranges::find(sortedEventIndices_, findEventIndex(document_.getAlarms().events, event));
    return position == sortedEventIndices_.end()
               ? -1
               : static_cast<int>(position - sortedEventIndices_.begin());
}

int EventTableModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(sortedEventIndices_.size());
}

int EventTableModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : ColumnCount;
}

QString EventTableModel::formatCell(int eventIndex, int column) const {
    const Event& rowEvent = document_.getAlarms().events[eventIndex];
    const Timeline& timeline = document_.getDataset()->timeline;
    switch (column) {
        case Number: return QString::number(eventIndex + 1);
        case Start: return toQString(timeline.formatRowTime(rowEvent.rows.first));
        case Length: return toQString(timeline.formatRangeDuration(rowEvent.rows));
        case Peak: return toQString(formatCompactNumber(rowEvent.peakScore));
        case SeverityLevel: return toQString(getSeverityName(rowEvent.severity));
        case TopContributor:
            return toQString(
                document_.getScoredModel().sensorNames[rowEvent.contributors.front().sensor]);
        case Deviation: {
            const int sensor = rowEvent.contributors.front().sensor;
            return toQString(
                formatDeviation(rowEvent, document_.getScores()->modelledSensors[sensor].unit));
        }
        default: break;
    }
    const EventReview review = document_.getEventReview(rowEvent);
    QStringList fields{review.isReopened()
                           ? "reopened"
                           : toQString(getDispositionName(review.current.disposition)),
                       toQString(review.current.note)};
    fields.removeAll(QString());
    return fields.join(": ");
}

QVariant EventTableModel::data(const QModelIndex& index, int role) const {
    // Document clears its events before it emits alarmsChanged(), so the indices can be stale.
    if (!index.isValid() || sortedEventIndices_.size() != document_.getAlarms().events.size())
        return {};
    const int eventIndex = sortedEventIndices_[index.row()];
    if (role == Qt::DisplayRole) return formatCell(eventIndex, index.column()).replace('\n', " · ");
    if (role == Qt::ToolTipRole && !formatCell(eventIndex, index.column()).isEmpty())
        return escapeToolTip(formatCell(eventIndex, index.column()));
    if (role == Qt::ForegroundRole && index.column() == SeverityLevel) {
        const std::array colours{getTheme().muted, getTheme().warning, getTheme().alarm};
        return colours[std::to_underlying(getEvent(index.row()).severity)];
    }
    if (role == Qt::ForegroundRole && index.column() == Annotation &&
        document_.getEventReview(getEvent(index.row())).isReopened())
        return getTheme().warning;
    return {};
}

QVariant EventTableModel::headerData(int section, Qt::Orientation orientation, int role) const {
    constexpr std::array kTitles{"#",        "Start",       "Length",    "Peak",
                                 "Severity", "Contributor", "Deviation", "Verdict"};
    if (orientation != Qt::Horizontal || role != Qt::DisplayRole) return {};
    return QString(kTitles.at(section));
}

double EventTableModel::getSortKey(int eventIndex) const {
    const Event& rowEvent = document_.getAlarms().events[eventIndex];
    switch (sortColumn_) {
        case Length: return document_.getDataset()->timeline.getInterval(rowEvent.rows).getLength();
        case Peak: return rowEvent.peakScore;
        case SeverityLevel: return std::to_underlying(rowEvent.severity);
        case Annotation:
            return std::to_underlying(document_.getEventReview(rowEvent).current.disposition);
        case TopContributor: return nameRanks_[rowEvent.contributors.front().sensor];
        case Deviation: return std::isnan(rowEvent.deviation) ? 0 : std::abs(rowEvent.deviation);
        default: return eventIndex;
    }
}

void EventTableModel::sort(int column, Qt::SortOrder order) {
    beginResetModel();
    sortColumn_ = column;
    sortOrder_ = order;
    sortedEventIndices_ =
        std::views::iota(0, static_cast<int>(document_.getAlarms().events.size())) |
        std::ranges::to<std::vector>();
    if (column == TopContributor && !sortedEventIndices_.empty())
        nameRanks_ = computeAlphabeticalRanks(document_.getScoredModel().sensorNames);
    std::vector<double> keys(sortedEventIndices_.size());
    for (const int eventIndex : sortedEventIndices_)
        keys[eventIndex] = (order == Qt::AscendingOrder ? 1 : -1) * getSortKey(eventIndex);
    std::ranges::stable_sort(sortedEventIndices_, {},
                             [&](int eventIndex) { return keys[eventIndex]; });
    endResetModel();
}

}  // namespace mscred::ui
