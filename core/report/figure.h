#pragma once

#include <variant>

#include "core/report/score_plot_data.h"

namespace mscred {

/// The colours of a report, whose background is always white.
namespace report_colours {
inline constexpr Rgb kText = 0x1C2430;
inline constexpr Rgb kMutedText = 0x626D7E;
inline constexpr Rgb kGridLine = 0xD3D8E0;
inline constexpr Rgb kPanelBackground = 0xF2F4F7;
inline constexpr Rgb kAccent = 0x1F66C9;
inline constexpr Rgb kAlarm = 0xD6362F;
inline constexpr Rgb kTraining = 0x1E9460;
inline constexpr Rgb kExpected = 0xE08A12;
inline constexpr Rgb kLabel = 0x8A4FC9;
}  // namespace report_colours

inline constexpr double kFigureWidth = 900;
inline constexpr double kFigureFontSize = 11;

/// A vector drawing as a list of shapes, which both the SVG and the PDF writer render.
struct Figure {
    struct Point {
        double x, y;
    };
    struct Rect {
        double x, y, width, height;
    };
    enum class TextAnchor { Start, Middle, End };

    struct FilledRect {
        Rect area;
        Rgb colour;
        double opacity = 1;
    };
    struct Polyline {
        std::vector<Point> points;
        Rgb colour;
        bool isDashed = false;
    };
    struct Text {
        Point baseline;
        std::string text;
        TextAnchor anchor = TextAnchor::Start;
        Rgb colour = report_colours::kMutedText;
    };
    struct Image {
        Rect area;
        Raster raster;
    };
    using Shape = std::variant<FilledRect, Polyline, Text, Image>;

    std::string description;
    double height = 0;
    std::vector<Shape> shapes;
};

}  // namespace mscred
