#pragma once

#include "core/report/figure.h"
#include "core/report/report_data.h"
#include "core/report/text_formatting.h"

namespace mscred {

/// The content of a report, independent of the output format. All strings are unescaped plain text.
struct Report {
    struct Heading {
        std::string text;
        int level = 2;  ///< 2 or 3; the title is 1.
    };
    struct Paragraph {
        enum class ParagraphStyle { Plain, Caption, Note, Bullet };

        std::string text;
        ParagraphStyle style = ParagraphStyle::Plain;
    };
    /// A row of summary values.
    struct SummaryTiles {
        std::vector<LabelledValue> items;
    };
    struct Table {
        std::vector<int> columnWidthPercentages;  ///< In percent of the page width.
        std::vector<std::string> header;          ///< May be empty.
        std::vector<std::vector<std::string>> rows;
    };
    using Block = std::variant<Heading, Paragraph, SummaryTiles, Table, Figure>;

    std::string title;
    std::vector<Block> blocks;
};

/// Builds a report of bounded size. Above a limit, the weakest events are counted but not
/// listed.
Report composeReport(const ReportData& reportData, const JobControl& job = {});

}  // namespace mscred
