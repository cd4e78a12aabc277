#pragma once

#include <QAbstractTableModel>

#include "ui/document/document.h"

namespace mscred::ui {

/// A table with one row per sensor: a check box that includes it in the model, and its value range
/// or quality flags.
class SensorTableModel : public QAbstractTableModel {
public:
    enum Column { Name, Quality, ColumnCount };

    SensorTableModel(Document& document, QObject* parent);

    void setSensorsModelled(const std::vector<int>& sensorIndices, bool isModelled);

    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex& parent) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    bool setData(const QModelIndex& index, const QVariant& value, int role) override;
    Qt::ItemFlags flags(const QModelIndex& index) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    QString formatDetails(int sensor) const;

    Document& document_;
    std::shared_ptr<const Dataset> dataset_;
};

}  // namespace mscred::ui
