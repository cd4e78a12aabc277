#include <png.h>

#include <format>
#include <iterator>
#include <utility>

#include "core/project/encoding.h"
#include "core/report/exports.h"
#include "core/report/report.h"

namespace mscred {
namespace {

/// appendStyleSheet() defines the custom properties.
constexpr std::string_view kReportStyle = R"(
body{font:15px/1.5 system-ui,"Segoe UI",Roboto,sans-serif;color:var(--text);background:#fff;
max-width:900px;margin:40px auto;padding:0 20px;overflow-wrap:anywhere}
h1{font-size:28px;line-height:1.2;margin:0}
h2{font-size:20px;margin:36px 0 8px;padding-bottom:4px;border-bottom:2px solid var(--accent)}
h3{font-size:16px;margin:28px 0 4px}
h2,h3{break-after:avoid}
p{margin:8px 0}
.caption{color:var(--muted);font-size:13.5px}
.note{white-space:pre-wrap;background:var(--panel);border-left:3px solid var(--accent);padding:6px 12px}
.bullet{display:list-item;margin:3px 0 3px 20px}
.tiles{display:flex;flex-wrap:wrap;gap:10px;margin:18px 0}
.tiles div{flex:1 1 130px;background:var(--panel);border-radius:6px;padding:10px 14px;color:var(--muted);font-size:13px}
.tiles b{display:block;font-size:23px;color:var(--text)}
table{width:100%;border-collapse:collapse;table-layout:fixed;font-size:13.5px}
th,td{text-align:left;vertical-align:top;padding:5px 8px 5px 0;border-bottom:1px solid var(--grid)}
th{color:var(--muted);font-weight:600}
svg{display:block;width:100%;margin:4px 0 12px;break-inside:avoid}
polyline{fill:none;stroke-linejoin:round;stroke-linecap:round}
image{image-rendering:pixelated}
)";

std::string escapeMarkup(std::string_view text) {
    std::string escaped;
    for (const char character : text) {
        switch (character) {
            case '&': escaped += "&amp;"; break;
            case '<': escaped += "&lt;"; break;
            case '>': escaped += "&gt;"; break;
            case '"': escaped += "&quot;"; break;
            default: escaped += character;
        }
    }
    return escaped;
}

std::string encodePng(const Raster& raster) {
    const std::span<const Rgb> palette = raster.colourScale.getPalette();
    std::vector<uint8_t> channels;
    for (const uint8_t paletteIndex : raster.paletteIndices) {
        for (const int shift : {16, 8, 0}) channels.push_back(palette[paletteIndex] >> shift);
    }
    png_image image{.version = PNG_IMAGE_VERSION,
                    .width = static_cast<png_uint_32>(raster.width),
                    .height = static_cast<png_uint_32>(raster.height),
                    .format = PNG_FORMAT_RGB};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    std::string png(size, 0);
    if (png_image_write_to_memory(&image, png.data(), &size, 0, channels.data(), 0, nullptr) == 0)
        throw std::runtime_error(image.message);
    png.resize(size);
    return png;
}

/// A std::visit visitor that appends each report block or figure shape to `html`.
struct HtmlWriter {
    std::string html;

    template <typename... Values>
    void appendFormatted(std::format_string<Values...> format, Values&&... values) {
        std::format_to(std::back_inserter(html), format, std::forward<Values>(values)...);
    }

    void appendStyleSheet() {
        using namespace report_colours;
        appendFormatted(
            "<style>:root{{--text:#{:06x};--muted:#{:06x};--grid:#{:06x};--panel:#{:06x};"
            "--accent:#{:06x}}}{}</style>",
            kText, kMutedText, kGridLine, kPanelBackground, kAccent, kReportStyle);
    }

    void appendRectAttributes(const Figure::Rect& area) {
        appendFormatted(R"( x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}")", area.x, area.y,
                        area.width, area.height);
    }

    void operator()(const Report::Heading& heading) {
        appendFormatted("<h{0}>{1}</h{0}>\n", heading.level, escapeMarkup(heading.text));
    }

    void operator()(const Report::Paragraph& paragraph) {
        constexpr const char* kCssClasses[] = {"plain", "caption", "note", "bullet"};
        appendFormatted("<p class=\"{}\">{}</p>\n",
                        kCssClasses[std::to_underlying(paragraph.style)],
                        escapeMarkup(paragraph.text));
    }

    void operator()(const Report::SummaryTiles& tiles) {
        html += R"(<div class="tiles">)";
        for (const LabelledValue& item : tiles.items)
            appendFormatted("<div><b>{}</b>{}</div>", escapeMarkup(item.value),
                            escapeMarkup(item.label));
        html += "</div>\n";
    }

    void operator()(const Report::Table& table) {
        html += "<table>";
        for (const int width : table.columnWidthPercentages)
            appendFormatted(R"(<col style="width:{}%">)", width);
        const auto appendRow = [&](const char* tag, const std::vector<std::string>& cells) {
            html += "<tr>";
            for (const std::string& cell : cells)
                appendFormatted("<{0}>{1}</{0}>", tag, escapeMarkup(cell));
            html += "</tr>\n";
        };
        if (!table.header.empty()) appendRow("th", table.header);
        for (const auto& row : table.rows) appendRow("td", row);
        html += "</table>\n";
    }

    void operator()(const Figure& figure) {
        appendFormatted(
            R"(<svg viewBox="0 0 {} {:.0f}" font-size="{}" role="img" aria-label="{}">)",
            kFigureWidth, figure.height, kFigureFontSize, escapeMarkup(figure.description));
        for (const Figure::Shape& shape : figure.shapes) std::visit(*this, shape);
        html += "</svg>\n";
    }

    void operator()(const Figure::FilledRect& box) {
        html += "<rect";
        appendRectAttributes(box.area);
        appendFormatted(R"( fill="#{:06x}" opacity="{}"/>)", box.colour, box.opacity);
    }

    void operator()(const Figure::Polyline& line) {
        appendFormatted(R"(<polyline stroke="#{:06x}"{} points=")", line.colour,
                        line.isDashed ? R"( stroke-dasharray="5 4")" : "");
        for (const Figure::Point& point : line.points)
            appendFormatted("{:.1f},{:.1f} ", point.x, point.y);
        html += "\"/>\n";
    }

    void operator()(const Figure::Text& text) {
        constexpr const char* kAnchors[] = {"start", "middle", "end"};
        appendFormatted(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" fill="#{:06x}">{}</text>)",
                        text.baseline.x, text.baseline.y, kAnchors[std::to_underlying(text.anchor)],
                        text.colour, escapeMarkup(text.text));
    }

    void operator()(const Figure::Image& figureImage) {
        html += "<image";
        appendRectAttributes(figureImage.area);
        appendFormatted(R"( preserveAspectRatio="none" href="data:image/png;base64,{}"/>)",
                        encodeBase64(encodePng(figureImage.raster)));
    }
};

}  // namespace

void serialiseHtmlReport(const ReportData& reportData, AtomicFile& file, const JobControl& job) {
    const Report report = composeReport(reportData, job);
    const std::string title = escapeMarkup(report.title);
    HtmlWriter writer{std::format("{}{}</title>", kHtmlPrologue, title)};
    writer.appendStyleSheet();
    writer.appendFormatted("</head>\n<body><h1>{}</h1>\n", title);
    for (const Report::Block& block : report.blocks) std::visit(writer, block);
    writer.html += "</body></html>\n";
    file.writeBytes(writer.html);
}

}  // namespace mscred
