#include <QAbstractItemView>
#include <QComboBox>
#include <QStandardItemModel>

#include "ui/panels/panels.h"
#include "ui/style/widgets.h"

namespace mscred::ui {
namespace {

void populateBackends(QComboBox& comboBox, const ComputeController& computeController) {
    comboBox.clear();
    comboBox.addItem(toQString(kAutoBackend), toQString(kAutoBackend));
    const auto& itemModel = static_cast<QStandardItemModel&>(*comboBox.model());
    for (const BackendStatus& status : computeController.getBackends()) {
        comboBox.addItem(
            toQString(status.isAvailable ? status.name : status.name + ": " + status.detail),
            toQString(status.name));
        itemModel.item(comboBox.count() - 1)->setEnabled(status.isAvailable);
        itemModel.item(comboBox.count() - 1)->setToolTip(escapeToolTip(toQString(status.detail)));
        if (status.isAvailable) comboBox.setItemText(0, toQString("auto (" + status.name + ")"));
    }
    comboBox.setCurrentIndex(comboBox.findData(toQString(computeController.getBackendName())));
    comboBox.view()->setMinimumWidth(std::min(comboBox.view()->sizeHintForColumn(0) + 40, 760));
}

}  // namespace

QWidget* makeBackendComboBox(ApplicationContext& context) {
    ComputeController& computeController = context.computeController;
    auto* comboBox = assignObjectName(new QComboBox, "backend");
    comboBox->setFixedWidth(comboBox->fontMetrics().horizontalAdvance("auto (cuda-fused)") + 36);
    QObject::connect(
        comboBox, &QComboBox::activated, &computeController, [comboBox, &computeController] {
            computeController.setBackend(comboBox->currentData().toString().toStdString());
        });
    QObject::connect(
        &computeController, &ComputeController::backendsChanged, comboBox,
        [comboBox, &computeController] { populateBackends(*comboBox, computeController); });
    populateBackends(*comboBox, computeController);
    return comboBox;
}

}  // namespace mscred::ui
