#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/io/text/text_sample.h"

namespace mscred {

/// The positions of the header and the data in a text, and the inferred kind of each column.
struct TextLayout {
    struct Column {
        std::string name;  ///< Empty if the file has no name for the column.
        std::string unit;
        /// Blank, Number, Timestamp or Text.
        TextSample::Kind kind = TextSample::Kind::Blank;
    };

    std::vector<Column> columns;
    int64_t headerLine = 0;  ///< 1-based; 0 if there is no header.
    /// Never empty; a view into the TextSample.
    std::span<const TextSample::Record> dataRecords;
    std::vector<Diagnostic> notices;
};

TextLayout detectLayout(const TextSample& sample, const ImportOptions& options);

/// Returns the first record of a table with one sensor per row, or nullptr for any other layout.
const TextSample::Record* findTransposedTable(const TextSample& sample,
                                              const ImportOptions& options);

}  // namespace mscred
