#pragma once

#include <string>
#include <vector>

#include "core/io/import_options.h"
#include "core/io/text/text_source.h"

namespace mscred {

/// The first records of a text, split into classified cells, from which the layout is detected.
struct TextSample {
    enum class Kind { Blank, Number, Timestamp, BinaryState, MissingKeyword, Text };

    struct Cell {
        std::string text;
        Kind kind = Kind::Blank;

        bool isData() const {
            return kind == Kind::Number || kind == Kind::Timestamp || kind == Kind::BinaryState;
        }
    };

    struct Record {
        int64_t line = 0;   ///< 1-based.
        size_t offset = 0;  ///< The byte offset in the text.
        /// May exceed the size of `cells`, which is at most kMaxColumnCount + 1.
        int64_t fieldCount = 0;
        std::vector<Cell> cells;

        const Cell& operator[](size_t column) const;
        int64_t countCells(Kind kind) const;
        int64_t countNonBlankCells() const { return std::ssize(cells) - countCells(Kind::Blank); }
    };

    char delimiter = ',';
    std::vector<Record> records;       ///< Excludes blank records and a sep= line.
    int64_t estimatedRecordCount = 0;  ///< Extrapolated to the whole text.
};

TextSample readTextSample(TextSource& source, const ImportOptions& options);

/// Returns the value of ImportOptions::delimiter that selects `delimiter`.
std::string getDelimiterName(char delimiter);

}  // namespace mscred
