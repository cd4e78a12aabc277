#include <QLabel>

#include "ui/panels/panels.h"
#include "ui/style/widgets.h"

namespace mscred::ui {

QWidget* makeModelSummary(ApplicationContext& context) {
    QLabel* label = assignObjectName(makeLabel(), "modelSummary");
    label->setWordWrap(false);
    const auto updateText = [label, &document = context.document] {
        const auto& model = document.getState().model;
        QString text = model ? toQString(formatModelSummary(*model)) : "No model";
        if (document.getScores() && document.getScores()->detection.trainedRows.empty())
            text += " (other data)";
        const QFontMetrics metrics = label->fontMetrics();
        label->setText(metrics.elidedText(text, Qt::ElideMiddle, 44 * metrics.height()));
        label->setToolTip(escapeToolTip(text));
    };
    QObject::connect(&context.document, &Document::scoresChanged, label, updateText);
    updateText();
    return label;
}

}  // namespace mscred::ui
