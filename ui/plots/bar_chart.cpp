#include "ui/plots/bar_chart.h"

#include <QMouseEvent>
#include <QToolTip>

#include "ui/plots/painting.h"
#include "ui/plots/plot.h"
#include "ui/style/theme.h"
#include "ui/style/widgets.h"

namespace mscred::ui {

BarChart::BarChart(const char* name, const QString& title, QString placeholder)
    : placeholder_(std::move(placeholder)) {
    registerPlot(*this, name, title);
    setMinimumSize(140, 60);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void BarChart::setBars(std::vector<Bar> bars, QStringList legend) {
    bars_ = std::move(bars);
    legend_ = std::move(legend);
    update();
}

int BarChart::findBarIndex(int y) const {
    const int index = (y - firstBarY_) / barSpacing_;
    return y >= firstBarY_ && index < std::min<int>(visibleBarCount_, std::ssize(bars_)) ? index
                                                                                         : -1;
}

bool BarChart::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip) return QWidget::event(event);
    const auto& helpEvent = static_cast<QHelpEvent&>(*event);
    if (const int index = findBarIndex(helpEvent.y()); index >= 0)
        QToolTip::showText(
            helpEvent.globalPos(),
            escapeToolTip((bars_[index].name + "\n" + bars_[index].toolTipText).trimmed()), this);
    return true;
}

void BarChart::mousePressEvent(QMouseEvent* event) {
    const int index = findBarIndex(event->pos().y());
    if (index >= 0 && onClicked && event->button() == Qt::LeftButton) onClicked(index);
}

void BarChart::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    paintPlaceholder(painter, rect(), bars_.empty() ? placeholder_ : QString());
    if (bars_.empty()) return;
    painter.setFont(getPlotFont());
    const QFontMetrics metrics = painter.fontMetrics();

    std::vector<LegendKey> keys;
    for (int colourIndex = 0; colourIndex < legend_.size(); ++colourIndex) {
        if (!legend_[colourIndex].isEmpty())
            keys.push_back({legend_[colourIndex], getTheme().seriesColours[colourIndex]});
    }
    firstBarY_ = keys.empty() ? 0 : paintLegend(painter, rect().adjusted(2, 0, 0, 0), keys) + 4;
    barSpacing_ = std::clamp<int>((height() - firstBarY_) / std::ssize(bars_), metrics.height() + 2,
                                  2 * metrics.height());
    const int availableRowCount = std::max(height() - firstBarY_, 0) / barSpacing_;
    visibleBarCount_ = availableRowCount >= std::ssize(bars_) ? std::ssize(bars_)
                                                              : std::max(availableRowCount - 1, 1);
    const auto visibleBars = std::span(bars_).first(visibleBarCount_);
    if (visibleBars.size() < bars_.size()) {
        paintText(painter,
                  QRect(2, firstBarY_ + visibleBarCount_ * barSpacing_, width(), barSpacing_),
                  QString("and %1 more").arg(bars_.size() - visibleBars.size()), getTheme().muted);
    }

    int nameWidth = 0;
    int valueTextWidth = 0;
    double maxBarLength = 0;
    for (const Bar& bar : visibleBars) {
        nameWidth = std::clamp(metrics.horizontalAdvance(bar.name) + 2, nameWidth, width() * 3 / 5);
        if (!bar.segments.empty())
            valueTextWidth = std::max(valueTextWidth, metrics.horizontalAdvance(bar.valueText) + 2);
        double length = 0;
        for (const Segment& segment : bar.segments) length += segment.length;
        maxBarLength = std::max(maxBarLength, length);
    }
    const double availableWidth = std::max(width() - nameWidth - valueTextWidth - 18, 10);
    for (int top = firstBarY_; const Bar& bar : visibleBars) {
        paintText(painter, QRect(2, top, nameWidth, barSpacing_), bar.name,
                  bar.segments.empty() ? getTheme().muted : getTheme().text);
        double left = nameWidth + 10;
        for (const Segment& segment : bar.segments) {
            const double length =
                maxBarLength > 0 ? availableWidth * segment.length / maxBarLength : 0;
            painter.fillRect(QRectF(left, top + barSpacing_ * 0.2, length, barSpacing_ * 0.6),
                             segment.colourIndex < 0
                                 ? getTheme().accent
                                 : getTheme().seriesColours[segment.colourIndex]);
            left += length;
        }
        if (!bar.segments.empty()) left += 5;
        paintText(painter, QRectF(left, top, width() - left, barSpacing_), bar.valueText,
                  getTheme().muted);
        top += barSpacing_;
    }
}

}  // namespace mscred::ui
