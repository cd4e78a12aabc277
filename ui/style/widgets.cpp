#include "ui/style/widgets.h"

#include <QLabel>
#include <QPushButton>
#include <QScrollArea>
#include <QTreeView>
#include <QVBoxLayout>

namespace mscred::ui {

QString escapeToolTip(const QString& text) {
    return "<p style='white-space:pre-wrap'>" + text.toHtmlEscaped() + "</p>";
}

QString escapeMnemonics(QString text) {
    return text.replace("&", "&&");
}

QLabel* makeLabel(const QString& text, const char* role) {
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    label->setWordWrap(true);
    label->setProperty("role", role);
    return label;
}

QPushButton* makeButton(const QString& text, const char* objectName, const char* role) {
    auto* button = assignObjectName(new QPushButton(escapeMnemonics(text)), objectName);
    button->setProperty("role", role);
    button->setAutoDefault(false);
    return button;
}

QWidget* makeCard(QLayout* layout, int margin) {
    auto* card = new QFrame;
    card->setProperty("role", "card");
    layout->setContentsMargins(margin, margin, margin, margin);
    card->setLayout(layout);
    return card;
}

void configureFlatList(QTreeView& view) {
    view.setRootIsDecorated(false);
    view.setUniformRowHeights(true);
    view.setAllColumnsShowFocus(true);
    view.setEditTriggers(QAbstractItemView::NoEditTriggers);
}

void fillWithCard(QWidget& panel, QLayout* layout, int margin) {
    auto* outerLayout = new QVBoxLayout(&panel);
    outerLayout->setContentsMargins({});
    outerLayout->addWidget(makeCard(layout, margin));
}

QLayout* wrapInScrollArea(QLayout* content) {
    auto* form = assignObjectName(new QWidget, "form");
    content->setContentsMargins(6, 5, 6, 5);
    form->setLayout(content);
    auto* scrollArea = new QScrollArea;
    scrollArea->setWidgetResizable(true);
    scrollArea->setWidget(form);
    scrollArea->viewport()->setAutoFillBackground(false);
    auto* outerLayout = new QVBoxLayout;
    outerLayout->addWidget(scrollArea);
    return outerLayout;
}

bool isVisibleOnScreen(const QWidget& widget) {
    return widget.isVisible() &&
           widget.window()->rect().contains(widget.mapTo(widget.window(), QPoint()));
}

}  // namespace mscred::ui
