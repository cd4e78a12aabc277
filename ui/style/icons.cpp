#include "ui/style/icons.h"

#include <QFile>
#include <QIconEngine>
#include <QPainter>
#include <QSvgRenderer>
#include <utility>

#include "ui/style/theme.h"

namespace mscred::ui {
namespace {

/// The name within Bootstrap Icons. ui/CMakeLists.txt lists the files that are embedded.
const char* getIconName(IconId iconId) {
    switch (iconId) {
        case IconId::Open: return "folder2-open";
        case IconId::Save: return "save";
        case IconId::Play: return "play-fill";
        case IconId::Pause: return "pause-fill";
        case IconId::Stop: return "stop-fill";
        case IconId::Previous: return "chevron-left";
        case IconId::Next: return "chevron-right";
        case IconId::Compare: return "speedometer2";
        case IconId::Report: return "file-earmark-text";
        case IconId::Pan: return "arrows-move";
        case IconId::Mark: return "check-square";
        case IconId::Exclude: return "x-square";
        case IconId::Fit: return "arrows-fullscreen";
        case IconId::CheckMark: return "check";
        case IconId::Up: return "caret-up-fill";
        case IconId::Down: return "caret-down-fill";
        case IconId::Float: return "stop";
        case IconId::Close: return "x";
        case IconId::Warning: return "exclamation-triangle";
        case IconId::Question: return "question-circle";
    }
    std::unreachable();
}

/// Renders at paint time, so that the icon follows the theme and the device pixel ratio.
class TintedSvgIconEngine : public QIconEngine {
public:
    TintedSvgIconEngine(IconId iconId, bool isOnAccentBackground)
        : iconId_(iconId), isOnAccentBackground_(isOnAccentBackground) {}

    QIconEngine* clone() const override {
        return new TintedSvgIconEngine(iconId_, isOnAccentBackground_);
    }

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State) override {
        QFile file(QString(":/icons/%1.svg").arg(getIconName(iconId_)));
        if (!file.open(QIODevice::ReadOnly)) return;
        const QColor colour = selectColour(mode);
        QSvgRenderer renderer(file.readAll().replace("currentColor", colour.name().toLatin1()));
        renderer.setAspectRatioMode(Qt::KeepAspectRatio);
        painter->save();
        painter->setOpacity(painter->opacity() * colour.alphaF());
        renderer.render(painter, rect);
        painter->restore();
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
        QPixmap result(size);
        result.fill(Qt::transparent);
        QPainter painter(&result);
        paint(&painter, result.rect(), mode, state);
        return result;
    }

private:
    QColor selectColour(QIcon::Mode mode) const {
        if (mode == QIcon::Disabled) return applyAlpha(getTheme().muted, 130);
        if (iconId_ == IconId::Warning) return getTheme().warning;
        if (iconId_ == IconId::Question) return getTheme().accent;
        return isOnAccentBackground_ ? getTheme().surface : getTheme().text;
    }

    IconId iconId_;
    bool isOnAccentBackground_;
};

}  // namespace

QIcon makeIcon(IconId iconId, bool isOnAccentBackground) {
    return QIcon(new TintedSvgIconEngine(iconId, isOnAccentBackground));
}

}  // namespace mscred::ui
