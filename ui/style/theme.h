#pragma once

#include <QColor>
#include <QFont>
#include <array>

namespace mscred::ui {

struct Theme {
    bool isDark = false;
    QColor windowBackground, surface, border, grid, text, muted;
    QColor accent;    ///< Trend curves, the selection and the primary action.
    QColor alarm;     ///< Events and the threshold.
    QColor training;  ///< Rows marked as normal.
    QColor label;     ///< Rows that the data file labels as anomalous.
    QColor warning;
    /// Categorical colours, for the curves or stages within one plot.
    std::array<QColor, 10> seriesColours;
};

const Theme& getTheme();

/// Restyles the whole application. Custom-painted widgets receive QEvent::PaletteChange.
void applyTheme(bool isDark);

QColor applyAlpha(QColor colour, int alpha);
/// Returns the font of tick labels and legends.
QFont getPlotFont();

}  // namespace mscred::ui
