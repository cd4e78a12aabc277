#pragma once

#include <QIcon>

namespace mscred::ui {

enum class IconId {
    Open,
    Save,
    Play,
    Pause,
    Stop,
    Previous,
    Next,
    Compare,
    Report,
    Pan,
    Mark,
    Exclude,
    Fit,
    CheckMark,
    Up,
    Down,
    Float,
    Close,
    Warning,
    Question
};

/// An SVG icon in the current theme's colours, sharp at any size.
QIcon makeIcon(IconId iconId, bool isOnAccentBackground = false);

}  // namespace mscred::ui
