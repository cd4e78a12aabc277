#include "ui/models/sensor_table_model.h"

#include "core/report/data_summary.h"
#include "ui/style/theme.h"
#include "ui/style/widgets.h"

namespace mscred::ui {

SensorTableModel::SensorTableModel(Document& document, QObject* parent)
    : QAbstractTableModel(parent), document_(document), dataset_(document.getDataset()) {
    connect(&document, &Document::datasetOpened, this, [this] {
        beginResetModel();
        dataset_ = document_.getDataset();
        endResetModel();
    });
    connect(&document, &Document::trainingInputsChanged, this, [this] {
        emit dataChanged(index(0, Name), index(std::ssize(dataset_->series.sensors) - 1, Name));
    });
}

void SensorTableModel::setSensorsModelled(const std::vector<int>& sensorIndices, bool isModelled) {
    std::set<std::string> excludedSensors = document_.getState().excludedSensors;
    for (const int sensor : sensorIndices) {
        const std::string& name = dataset_->series.sensors[sensor].name;
        if (isModelled) {
            excludedSensors.erase(name);
        } else {
            excludedSensors.insert(name);
        }
    }
    document_.updateState([&](ProjectState& state) { state.excludedSensors = excludedSensors; });
}

int SensorTableModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() || !dataset_ ? 0 : static_cast<int>(dataset_->series.sensors.size());
}

int SensorTableModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : ColumnCount;
}

QString SensorTableModel::formatDetails(int sensor) const {
    const Sensor& seriesSensor = dataset_->series.sensors[sensor];
    const SensorQuality& quality = dataset_->quality.sensors[sensor];
    const auto formatValue = [&](double value) {
        return formatCompactNumber(value, quality.maximum - quality.minimum);
    };
    std::string text = seriesSensor.name + "\nRange: " + formatValue(quality.minimum) + " to " +
                       formatValue(quality.maximum) + " " + seriesSensor.unit +
                       "\nMean: " + formatValue(quality.mean) +
                       "\nMissing: " + formatPercentage(quality.missingFraction);
    if (quality.isStuck) {
        text += "\nStuck for " + formatCount(quality.longestConstantRunLength, "row") + " from " +
                dataset_->timeline.formatRowTime(quality.longestConstantRunStart);
    }
    return toQString(text);
}

QVariant SensorTableModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) return {};
    if (role == Qt::ToolTipRole) return escapeToolTip(formatDetails(index.row()));
    if (index.column() == Name) {
        const std::string& name = dataset_->series.sensors[index.row()].name;
        if (role == Qt::CheckStateRole)
            return document_.getState().excludedSensors.contains(name) ? Qt::Unchecked
                                                                       : Qt::Checked;
        return role == Qt::DisplayRole ? toQString(name) : QVariant();
    }
    const SensorQuality& quality = dataset_->quality.sensors[index.row()];
    const QString qualityText = toQString(formatQualityFlags(quality));
    if (role == Qt::ForegroundRole)
        return qualityText.isEmpty() ? getTheme().muted : getTheme().warning;
    if (role == Qt::FontRole) return getPlotFont();
    if (role != Qt::DisplayRole) return {};
    const auto formatBound = [](double value) {
        return std::abs(value) < 1 ? QString::number(value, 'g', 2)
                                   : toQString(formatCompactNumber(value));
    };
    return qualityText.isEmpty()
               ? formatBound(quality.minimum) + " … " + formatBound(quality.maximum)
               : qualityText;
}

bool SensorTableModel::setData(const QModelIndex& index, const QVariant& value, int role) {
    if (!index.isValid() || role != Qt::CheckStateRole) return false;
    setSensorsModelled({index.row()}, value.toInt() == Qt::Checked);
    return true;
}

Qt::ItemFlags SensorTableModel::flags(const QModelIndex& index) const {
    return QAbstractTableModel::flags(index).setFlag(Qt::ItemIsUserCheckable,
                                                     index.column() == Name);
}

QVariant SensorTableModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal || role != Qt::DisplayRole) return {};
    return QString(section == Name ? "Modelled" : "Range, quality");
}

}  // namespace mscred::ui
