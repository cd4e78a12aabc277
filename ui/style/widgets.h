#pragma once

#include <QString>
#include <filesystem>
#include <string_view>

class QLabel;
class QLayout;
class QPushButton;
class QTreeView;
class QWidget;

namespace mscred::ui {

inline QString toQString(std::string_view text) {
    return QString::fromUtf8(QByteArrayView(text));
}

inline QString formatPath(const std::filesystem::path& path) {
    return toQString(path.native());
}

inline std::filesystem::path toPath(const QString& path) {
    return path.toStdString();
}

// Qt interprets text that resembles HTML as rich text. These functions display user-supplied text
// literally.

QString escapeToolTip(const QString& text);
/// Escapes ampersands, which would mark a mnemonic in a button or menu caption.
QString escapeMnemonics(QString text);
/// Returns a word-wrapped plain-text label. `role` is a role in resources/workbench.qss.
QLabel* makeLabel(const QString& text = {}, const char* role = "");

QPushButton* makeButton(const QString& text, const char* objectName, const char* role = "");
/// Returns a frame with rounded corners that contains `layout`.
QWidget* makeCard(QLayout* layout, int margin = 8);
/// Configures `view` as a read-only multi-column list without tree decorations.
void configureFlatList(QTreeView& view);
void fillWithCard(QWidget& panel, QLayout* layout, int margin = 6);
/// Returns a layout that holds `content` in a QScrollArea.
QLayout* wrapInScrollArea(QLayout* content);

/// Returns whether `widget` is visible and not in an inactive dock tab. QWidget::isVisible() is
/// insufficient, because Qt only moves such a dock outside its top-level widget.
bool isVisibleOnScreen(const QWidget& widget);

template <typename Widget>
Widget* assignObjectName(Widget* widget, const char* objectName) {
    widget->setObjectName(objectName);
    return widget;
}

/// Rounds `value` to `digitCount` significant decimal digits.
inline double roundToSignificantDigits(double value, int digitCount) {
    return QString::number(value, 'g', digitCount).toDouble();
}

}  // namespace mscred::ui
