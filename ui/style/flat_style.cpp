#include "ui/style/flat_style.h"

#include <QPainter>
#include <QStyleOption>

#include "ui/style/icons.h"
#include "ui/style/theme.h"

namespace mscred::ui {
namespace {

void paintOutline(QPainter& painter, const QRect& rect, const QColor& outlineColour,
                  const QBrush& fill) {
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(outlineColour);
    painter.setBrush(fill);
    painter.drawRoundedRect(QRectF(rect).adjusted(0.5, 0.5, -0.5, -0.5), 3.5, 3.5);
    painter.restore();
}

QColor getOutlineColour(const QStyleOption& option) {
    return option.state.testFlag(QStyle::State_HasFocus) ? getTheme().accent : getTheme().border;
}

QIcon::Mode getIconMode(const QStyleOption& option) {
    return option.state.testFlag(QStyle::State_Enabled) ? QIcon::Normal : QIcon::Disabled;
}

}  // namespace

void FlatStyle::drawPrimitive(PrimitiveElement element, const QStyleOption* option,
                              QPainter* painter, const QWidget* widget) const {
    if (element == PE_FrameLineEdit)
        return paintOutline(*painter, option->rect, getOutlineColour(*option), Qt::NoBrush);
    if (element != PE_IndicatorCheckBox && element != PE_IndicatorItemViewItemCheck)
        return QProxyStyle::drawPrimitive(element, option, painter, widget);

    const bool isEnabled = option->state.testFlag(State_Enabled);
    if (!option->state.testFlag(State_On))
        return paintOutline(*painter, option->rect,
                            isEnabled ? getTheme().muted : getTheme().border, getTheme().surface);
    const QColor fill = isEnabled ? getTheme().accent : getTheme().border;
    paintOutline(*painter, option->rect, fill, fill);
    makeIcon(IconId::CheckMark, true).paint(painter, option->rect);
}

void FlatStyle::drawComplexControl(ComplexControl control, const QStyleOptionComplex* option,
                                   QPainter* painter, const QWidget* widget) const {
    if (control != CC_ComboBox && control != CC_SpinBox)
        return QProxyStyle::drawComplexControl(control, option, painter, widget);
    paintOutline(*painter, option->rect, getOutlineColour(*option), getTheme().surface);
    const auto paintArrow = [&](IconId iconId, SubControl subControl) {
        QRect arrowRect(0, 0, 10, 10);
        arrowRect.moveCenter(subControlRect(control, option, subControl, widget).center());
        makeIcon(iconId).paint(painter, arrowRect, Qt::AlignCenter, getIconMode(*option));
    };
    if (control == CC_ComboBox) return paintArrow(IconId::Down, SC_ComboBoxArrow);
    paintArrow(IconId::Up, SC_SpinBoxUp);
    paintArrow(IconId::Down, SC_SpinBoxDown);
}

QIcon FlatStyle::standardIcon(StandardPixmap standardPixmap, const QStyleOption* option,
                              const QWidget* widget) const {
    if (standardPixmap == SP_MessageBoxWarning) return makeIcon(IconId::Warning);
    if (standardPixmap == SP_MessageBoxQuestion) return makeIcon(IconId::Question);
    if (standardPixmap == SP_TitleBarNormalButton) return makeIcon(IconId::Float);
    if (standardPixmap == SP_TitleBarCloseButton || standardPixmap == SP_LineEditClearButton)
        return makeIcon(IconId::Close);
    return QProxyStyle::standardIcon(standardPixmap, option, widget);
}

int FlatStyle::styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                         QStyleHintReturn* returnData) const {
    if (hint == SH_DialogButtonBox_ButtonsHaveIcons) return 0;
    return QProxyStyle::styleHint(hint, option, widget, returnData);
}

}  // namespace mscred::ui
