#pragma once

#include <QAbstractTableModel>

#include "ui/document/document.h"

namespace mscred::ui {

/// A table of the events at the current threshold. It implements sort() itself, without a proxy
/// model, because there can be 100,000 events.
class EventTableModel : public QAbstractTableModel {
public:
    enum Column {
        Number,
        Start,
        Length,
        Peak,
        SeverityLevel,
        TopContributor,
        Deviation,
        Annotation,
        ColumnCount
    };

    EventTableModel(const Document& document, QObject* parent);

    const Event& getEvent(int row) const {
        return document_.getAlarms().events[sortedEventIndices_[row]];
    }
    /// Returns the table row of `event`, or -1 if it is not listed.
    int findTableRow(const Event& event) const;

    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex& parent) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    void sort(int column, Qt::SortOrder order) override;

private:
    QString formatCell(int eventIndex, int column) const;
    double getSortKey(int eventIndex) const;

    const Document& document_;
    std::vector<int> sortedEventIndices_;
    std::vector<int> nameRanks_;  ///< The alphabetical rank of each sensor's name.
    int sortColumn_ = Number;
    Qt::SortOrder sortOrder_ = Qt::AscendingOrder;
};

}  // namespace mscred::ui
