#pragma once

#include <QWidget>
#include <functional>

namespace mscred::ui {

/// A horizontal stacked bar chart. Each bar has a name on its left and a value text on its right.
class BarChart : public QWidget {
public:
    struct Segment {
        double length;
        /// An index into Theme::seriesColours; -1 selects Theme::accent.
        int colourIndex = -1;
    };
    struct Bar {
        QString name;
        std::vector<Segment> segments;
        QString valueText;  ///< Drawn in place of the bar if `segments` is empty.
        QString toolTipText = {};
    };

    BarChart(const char* name, const QString& title, QString placeholder);

    /// legend[i] labels Theme::seriesColours[i]. Empty labels are omitted.
    void setBars(std::vector<Bar> bars, QStringList legend = {});
    const std::vector<Bar>& getBars() const { return bars_; }

    std::function<void(int index)> onClicked;

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    int findBarIndex(int y) const;

    QString placeholder_;
    std::vector<Bar> bars_;
    QStringList legend_;
    /// This and the next two members record the layout of the last paintEvent(), for hit testing.
    int firstBarY_ = 0;
    int barSpacing_ = 1;
    int visibleBarCount_ = 0;
};

}  // namespace mscred::ui
