#include "ui/style/theme.h"

#include <QApplication>
#include <QFile>
#include <QPalette>
#include <QToolTip>

#include "core/report/figure.h"
#include "ui/style/flat_style.h"

namespace mscred::ui {
namespace {

Theme makeLightTheme() {
    return {.isDark = false,
            .windowBackground = report_colours::kPanelBackground,
            .surface = 0xFFFFFF,
            .border = report_colours::kGridLine,
            .grid = 0xE9ECF1,
            .text = report_colours::kText,
            .muted = report_colours::kMutedText,
            .accent = report_colours::kAccent,
            .alarm = report_colours::kAlarm,
            .training = report_colours::kTraining,
            .label = report_colours::kLabel,
            .warning = 0xA86200,
            .seriesColours = {0x4E79A7, 0xF28E2B, 0x59A14F, 0xB07AA1, 0x3FB3AD, 0xD9B02F, 0xE15759,
                              0x9C755F, 0xF08CA0, 0x8C939D}};
}

Theme makeDarkTheme() {
    return {.isDark = true,
            .windowBackground = 0x1F242C,
            .surface = 0x161A20,
            .border = 0x373F4B,
            .grid = 0x262C35,
            .text = 0xE2E6EC,
            .muted = 0x97A1B0,
            .accent = 0x5CA2F7,
            .alarm = 0xFF6B61,
            .training = 0x45C48A,
            .label = 0xB98AF2,
            .warning = 0xF0AE45,
            .seriesColours = {0x6E9FD4, 0xF7A24F, 0x74BF69, 0xC893B9, 0x5FCCC6, 0xE8C84F, 0xF07476,
                              0xB8917A, 0xF7A5B5, 0xA3AAB4}};
}

Theme& getMutableTheme() {
    static Theme active = makeLightTheme();
    return active;
}

QPalette makePalette(const Theme& colours) {
    QPalette palette(colours.windowBackground);
    palette.setColor(QPalette::Base, colours.surface);
    palette.setColor(QPalette::AlternateBase, colours.grid);
    palette.setColor(QPalette::Button,
                     colours.isDark ? colours.windowBackground.lighter(125) : colours.surface);
    palette.setColor(QPalette::Highlight, colours.accent);
    palette.setColor(QPalette::HighlightedText, colours.surface);
    palette.setColor(QPalette::Link, colours.accent);
    palette.setColor(QPalette::PlaceholderText, applyAlpha(colours.muted, 200));
    palette.setColor(QPalette::ToolTipBase, colours.surface);
    for (const auto role :
         {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, colours.text);
        palette.setColor(QPalette::Disabled, role, applyAlpha(colours.muted, 170));
    }
    return palette;
}

QString makeStyleSheet(const Theme& colours) {
    QFile file(":/workbench.qss");
    file.open(QIODevice::ReadOnly);
    QString styleSheet = QString::fromUtf8(file.readAll());
    const std::pair<const char*, QColor> colourVariables[] = {
        {"@window", colours.windowBackground},
        {"@surface", colours.surface},
        {"@border", colours.border},
        {"@text", colours.text},
        {"@muted", colours.muted},
        {"@accent", colours.accent},
        {"@warning", colours.warning},
        {"@tint", applyAlpha(colours.accent, 44)}};
    for (const auto& [name, colour] : colourVariables)
        styleSheet.replace(name, colour.name(QColor::HexArgb));
    return styleSheet;
}

}  // namespace

const Theme& getTheme() {
    return getMutableTheme();
}

void applyTheme(bool isDark) {
    getMutableTheme() = isDark ? makeDarkTheme() : makeLightTheme();
    qApp->setStyleSheet({});  // Widgets under a style sheet ignore a new application palette.
    QApplication::setStyle(new FlatStyle);
    QApplication::setPalette(makePalette(getTheme()));
    QToolTip::setPalette(QApplication::palette());
    qApp->setStyleSheet(makeStyleSheet(getTheme()));
}

QColor applyAlpha(QColor colour, int alpha) {
    colour.setAlpha(alpha);
    return colour;
}

QFont getPlotFont() {
    QFont font = QApplication::font();
    font.setPointSizeF(font.pointSizeF() * 0.88);
    return font;
}

}  // namespace mscred::ui
