#include "ui/document/pdf_report.h"

#include <QBuffer>
#include <QPainter>
#include <QPdfWriter>
#include <QTextLayout>
#include <deque>

#include "core/base/atomic_file.h"
#include "core/report/report.h"
#include "ui/style/raster_image.h"
#include "ui/style/widgets.h"

namespace mscred::ui {
namespace {

/// At this resolution, kFigureWidth equals the width of an A4 page minus its margins.
constexpr int kPdfDotsPerInch = 126;
constexpr double kPageMargin = 70;
constexpr double kPageHeight = 1320;

QFont makePdfFont(double pixelSize, bool isBold = false) {
    QFont font("DejaVu Sans");
    font.setPixelSize(static_cast<int>(pixelSize));
    font.setBold(isBold);
    font.setHintingPreference(QFont::PreferNoHinting);
    return font;
}

QRectF toQRect(const Figure::Rect& area) {
    return {area.x, area.y, area.width, area.height};
}

/// A text layout that is wrapped to a given width.
struct WrappedText {
    WrappedText(const std::string& text, const QFont& font, double width)
        : layout(toQString(text).replace('\n', QChar::LineSeparator), font) {
        QTextOption option;
        option.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
        layout.setTextOption(option);
        layout.beginLayout();
        for (QTextLine line = layout.createLine(); line.isValid(); line = layout.createLine())
            line.setLineWidth(width);
        layout.endLayout();
    }

    double getLineHeight() const { return layout.font().pixelSize() * 1.45; }
    double getHeight() const { return layout.lineCount() * getLineHeight(); }

    QTextLayout layout;
};

/// A std::visit visitor that paints each report block or figure shape, from the top of the page
/// down.
class PdfReportRenderer {
public:
    PdfReportRenderer(QPdfWriter& pdfWriter, const std::string& title)
        : pdfWriter_(pdfWriter), painter_(&pdfWriter), title_(toQString(title)) {
        painter_.translate(kPageMargin, kPageMargin);
        painter_.setRenderHint(QPainter::LosslessImageRendering);
        drawFooter();
        drawFlowingText(WrappedText(title, makePdfFont(26, true), kFigureWidth), 0,
                        report_colours::kText);
    }

    void operator()(const Report::Heading& heading) {
        const bool isMajorHeading = heading.level == 2;
        cursorY_ += isMajorHeading ? 22 : 16;
        // Keeps the heading on the same page as the content that follows it.
        reserveHeight(isMajorHeading ? 260 : 480);
        drawFlowingText(
            WrappedText(heading.text, makePdfFont(isMajorHeading ? 19 : 15, true), kFigureWidth), 0,
            report_colours::kText);
        if (isMajorHeading)
            painter_.fillRect(QRectF(0, cursorY_, kFigureWidth, 2),
                              QColor(report_colours::kAccent));
        cursorY_ += isMajorHeading ? 8 : 0;
    }

    void operator()(const Report::Paragraph& paragraph) {
        using ParagraphStyle = Report::Paragraph::ParagraphStyle;
        const bool isCaption = paragraph.style == ParagraphStyle::Caption;
        const double indent = isCaption || paragraph.style == ParagraphStyle::Plain ? 0 : 16;
        const WrappedText text(paragraph.text, makePdfFont(isCaption ? 13 : 14),
                               kFigureWidth - indent);
        cursorY_ += 4;
        reserveHeight(text.getLineHeight());
        if (paragraph.style == ParagraphStyle::Bullet)
            painter_.fillRect(QRectF(3, cursorY_ + 7, 4, 4), QColor(report_colours::kText));
        drawFlowingText(text, indent,
                        isCaption ? report_colours::kMutedText : report_colours::kText,
                        paragraph.style == ParagraphStyle::Note);
        cursorY_ += 2;
    }

    void operator()(const Report::SummaryTiles& tiles) {
        const double tileSpacing = (kFigureWidth + 10) / tiles.items.size();
        cursorY_ += 10;
        for (double left = 0; const LabelledValue& item : tiles.items) {
            painter_.fillRect(QRectF(left, cursorY_, tileSpacing - 10, 64),
                              QColor(report_colours::kPanelBackground));
            drawTextAt(WrappedText(item.value, makePdfFont(20, true), tileSpacing),
                       {left + 12, cursorY_ + 10}, report_colours::kText);
            drawTextAt(WrappedText(item.label, makePdfFont(12), tileSpacing),
                       {left + 12, cursorY_ + 39}, report_colours::kMutedText);
            left += tileSpacing;
        }
        cursorY_ += 76;
    }

    void operator()(const Report::Table& table) {
        if (!table.header.empty()) drawTableRow(table, table.header);
        for (const auto& row : table.rows) drawTableRow(table, row);
        cursorY_ += 6;
    }

    void operator()(const Figure& figure) {
        reserveHeight(figure.height);
        painter_.save();
        painter_.translate(0, cursorY_ + 2);
        painter_.setFont(makePdfFont(kFigureFontSize));
        for (const Figure::Shape& shape : figure.shapes) std::visit(*this, shape);
        painter_.restore();
        cursorY_ += figure.height + 8;
    }

    void operator()(const Figure::FilledRect& box) {
        QColor colour(box.colour);
        colour.setAlphaF(static_cast<float>(box.opacity));
        painter_.fillRect(toQRect(box.area), colour);
    }

    void operator()(const Figure::Polyline& line) {
        QPolygonF points;
        for (const Figure::Point& point : line.points) points.append({point.x, point.y});
        painter_.setPen(QPen(QColor(line.colour), 1, line.isDashed ? Qt::DashLine : Qt::SolidLine,
                             Qt::RoundCap, Qt::RoundJoin));
        painter_.drawPolyline(points);
    }

    void operator()(const Figure::Text& text) {
        const QString label = toQString(text.text);
        const double width = QFontMetricsF(painter_.font()).horizontalAdvance(label);
        painter_.setPen(QColor(text.colour));
        painter_.drawText(
            QPointF(text.baseline.x - width * static_cast<int>(text.anchor) / 2, text.baseline.y),
            label);
    }

    void operator()(const Figure::Image& figureImage) {
        // The image is upscaled by an integer factor, because PDF viewers blur small images when
        // they interpolate.
        const Raster& raster = figureImage.raster;
        const auto computeUpscaledSize = [](int cellCount, double size) {
            return cellCount * static_cast<int>(std::ceil(size / cellCount));
        };
        painter_.drawImage(toQRect(figureImage.area),
                           convertToImage(raster).scaled(
                               computeUpscaledSize(raster.width, figureImage.area.width),
                               computeUpscaledSize(raster.height, figureImage.area.height)));
    }

private:
    /// Starts a new page unless `height` fits on the current one. Returns whether it started one.
    bool reserveHeight(double height) {
        if (cursorY_ == 0 || cursorY_ + height <= kPageHeight) return false;
        pdfWriter_.newPage();
        cursorY_ = 0;
        drawFooter();
        return true;
    }

    void drawFooter() {
        const QRectF footerRect(0, kPageHeight + 22, kFigureWidth, 20);
        painter_.setFont(makePdfFont(11));
        painter_.setPen(QColor(report_colours::kMutedText));
        painter_.drawText(footerRect,
                          painter_.fontMetrics().elidedText(title_, Qt::ElideMiddle, 800));
        painter_.drawText(footerRect, Qt::AlignRight, QString::number(++pageNumber_));
    }

    void drawTextAt(const WrappedText& text, QPointF topLeft, Rgb colour) {
        painter_.setPen(QColor(colour));
        for (int line = 0; line < text.layout.lineCount(); ++line)
            text.layout.lineAt(line).draw(&painter_,
                                          topLeft + QPointF(0, line * text.getLineHeight()));
    }

    /// Draws `text` at cursorY_, and inserts page breaks between lines as required.
    void drawFlowingText(const WrappedText& text, double indent, Rgb colour,
                         bool isQuoted = false) {
        for (int line = 0; line < text.layout.lineCount(); ++line) {
            reserveHeight(text.getLineHeight());
            if (isQuoted) {
                painter_.fillRect(QRectF(0, cursorY_ - 2, kFigureWidth, text.getLineHeight() + 1),
                                  QColor(report_colours::kPanelBackground));
                painter_.fillRect(QRectF(0, cursorY_ - 2, 3, text.getLineHeight() + 1),
                                  QColor(report_colours::kAccent));
            }
            painter_.setPen(QColor(colour));
            text.layout.lineAt(line).draw(&painter_, {indent, cursorY_});
            cursorY_ += text.getLineHeight();
        }
    }

    void drawTableRow(const Report::Table& table, const std::vector<std::string>& cellTexts) {
        const bool isHeader = &cellTexts == &table.header;
        std::deque<WrappedText> texts;
        double height = 0;
        for (const std::string& cell : cellTexts) {
            const double width =
                kFigureWidth * table.columnWidthPercentages[texts.size()] / 100 - 8;
            height = std::max(
                height, texts.emplace_back(cell, makePdfFont(12, isHeader), width).getHeight() + 8);
        }
        if (reserveHeight(height) && !isHeader && !table.header.empty())
            drawTableRow(table, table.header);
        double left = 0;
        for (size_t column = 0; column < texts.size(); ++column) {
            drawTextAt(texts[column], {left, cursorY_ + 5},
                       isHeader ? report_colours::kMutedText : report_colours::kText);
            left += kFigureWidth * table.columnWidthPercentages[column] / 100;
        }
        cursorY_ += height;
        painter_.fillRect(QRectF(0, cursorY_, kFigureWidth, 0.7),
                          QColor(report_colours::kGridLine));
    }

    QPdfWriter& pdfWriter_;
    QPainter painter_;
    QString title_;
    double cursorY_ = 0;
    int pageNumber_ = 0;
};

}  // namespace

void writePdfReport(const ReportData& reportData, const std::filesystem::path& path,
                    const JobControl& job) {
    const Report report = composeReport(reportData, job);
    // QPdfWriter does not report I/O errors, so it writes to a memory buffer.
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    {
        QPdfWriter pdfWriter(&buffer);
        pdfWriter.setResolution(kPdfDotsPerInch);
        pdfWriter.setPageSize(QPageSize(QPageSize::A4));
        pdfWriter.setPageMargins({});
        pdfWriter.setTitle(toQString(report.title));
        pdfWriter.setCreator("MSCRED Workbench");
        PdfReportRenderer renderer(pdfWriter, report.title);
        for (size_t blockIndex = 0; blockIndex < report.blocks.size(); ++blockIndex) {
            job.reportProgress("Laying out pages",
                               static_cast<double>(blockIndex) / report.blocks.size());
            std::visit(renderer, report.blocks[blockIndex]);
        }
    }
    writeFileAtomically(path, std::string_view(buffer.data().data(), buffer.data().size()));
}

}  // namespace mscred::ui
