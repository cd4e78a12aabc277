#include "core/io/text/text_layout.h"

#include <format>
#include <map>
#include <set>
#include <tuple>

#include "core/base/strings.h"
#include "core/io/cells/keywords.h"
#include "core/io/table/raw_table.h"
#include "core/io/text/record_reader.h"
#include "core/timeseries/limits.h"

namespace mscred {
namespace {

using CellKind = TextSample::Kind;
using Record = TextSample::Record;
using Records = std::span<const Record>;
using ColumnKinds = std::vector<CellKind>;

bool hasData(const Record& record) {
    return std::ranges::any_of(record.cells, &TextSample::Cell::isData);
}

int64_t estimateColumnCount(Records records) {
    std::map<int64_t, int64_t> weightByFieldCount;
    for (const Record& record : records)
        weightByFieldCount[record.fieldCount] += hasData(record) ? record.countNonBlankCells() : 0;
    return std::ranges::max_element(weightByFieldCount, {},
                                    [](const auto& entry) { return entry.second; })
        ->first;
}

/// Returns the predominant cell kind of each column.
ColumnKinds inferColumnKinds(Records records) {
    ColumnKinds columnKinds(std::min(estimateColumnCount(records), kMaxColumnCount + 1),
                            CellKind::Blank);
    for (size_t column = 0; column < columnKinds.size(); ++column) {
        std::map<CellKind, int64_t> counts;
        for (const Record& record : records) {
            if (hasData(record)) ++counts[record[column].kind];
        }
        const int64_t numberCount = counts[CellKind::Number] + counts[CellKind::BinaryState];
        const int64_t timestampCount = counts[CellKind::Timestamp];
        if (counts[CellKind::Text] > 2 * std::max(numberCount, timestampCount)) {
            columnKinds[column] = CellKind::Text;
        } else if (numberCount + timestampCount > 0) {
            columnKinds[column] =
                timestampCount >= numberCount ? CellKind::Timestamp : CellKind::Number;
        }
    }
    return columnKinds;
}

Records getSecondHalf(Records records) {
    return records.subspan(records.size() / 2 - (records.size() > 2 ? 1 : 0));
}

bool matchesColumnKinds(const Record& record, const ColumnKinds& columnKinds) {
    const auto timestampColumn = std::ranges::find(columnKinds, CellKind::Timestamp);
    if (timestampColumn != columnKinds.end() &&
        record[timestampColumn - columnKinds.begin()].kind == CellKind::Timestamp)
        return true;
    int64_t matchCount = 0;
    int64_t mismatchCount = 0;
    for (size_t column = 0; column < columnKinds.size(); ++column) {
        const CellKind kind = record[column].kind;
        if (columnKinds[column] == CellKind::Timestamp && kind == CellKind::Text) {
            // A row with an invalid time is still a data row; the error is reported later.
            if (!isDigit(record[column].text.front())) return false;
        } else if (columnKinds[column] == CellKind::Number) {
            matchCount += kind == CellKind::Number || kind == CellKind::BinaryState ? 1 : 0;
            mismatchCount += kind == CellKind::Text || kind == CellKind::Timestamp ? 1 : 0;
            if (column == 0 && classifyColumnName(record[0].text) != ColumnNameHint::None)
                return false;
        }
    }
    return matchCount > mismatchCount ||
           record.countCells(CellKind::MissingKeyword) == record.countNonBlankCells();
}

/// Returns whether the first record is the header 0,1,2,..., which pandas writes for unnamed
/// columns.
bool isIndexHeader(Records records) {
    const Record& record = records.front();
    const int first = record[0].text.empty() ? 1 : 0;
    for (int column = first; column < std::ssize(record.cells); ++column) {
        if (record[column].text != std::to_string(column - first)) return false;
    }
    const auto hasFraction = [](const TextSample::Cell& cell) {
        return cell.text.find_first_of(".,") != std::string::npos;
    };
    return record.countNonBlankCells() > 1 && records.size() > 1 &&
           std::ranges::any_of(records[1].cells, hasFraction);
}

size_t findFirstDataRecord(Records records, const ColumnKinds& columnKinds) {
    const int64_t nonBlankColumnCount =
        std::ssize(columnKinds) - std::ranges::count(columnKinds, CellKind::Blank);
    const auto resemblesHeader = [&](const Record& record) {
        return !matchesColumnKinds(record, columnKinds) &&
               2 * record.countCells(CellKind::Text) > nonBlankColumnCount;
    };
    for (size_t i = 0; i < records.size(); ++i) {
        if (!matchesColumnKinds(records[i], columnKinds) || isIndexHeader(records.subspan(i)))
            continue;
        if (records[i][0].text.starts_with('#') && records[i][0].kind == CellKind::Text) continue;
        // Numbers in the line before the first timestamp are names or units.
        const bool isNextRecordTimestamped =
            i + 1 < records.size() && records[i + 1][0].kind == CellKind::Timestamp;
        if (isNextRecordTimestamped && records[i][0].kind == CellKind::Blank) continue;
        // A title may contain a date or a number, but it has few cells and precedes the header.
        const Records lookAheadRecords =
            records.subspan(i).first(std::min<size_t>(records.size() - i, 12));
        const bool isSparse = 2 * records[i].countNonBlankCells() <= nonBlankColumnCount ||
                              records[i].countCells(CellKind::Number) == 0;
        if (!isSparse || std::ranges::none_of(lookAheadRecords, resemblesHeader)) return i;
    }
    return records.size();
}

/// Selects the record with the column names from the titles, names, units and descriptions that
/// precede the data.
const Record* findHeader(Records precedingRecords, const ColumnKinds& columnKinds) {
    const int64_t nonBlankColumnCount =
        std::ssize(columnKinds) - std::ranges::count(columnKinds, CellKind::Blank);
    const auto rankHeaderCandidate = [&](const Record& record) {
        std::set<std::string_view> distinctNames;
        bool hasTimeName = false;
        for (size_t column = 0; column < columnKinds.size(); ++column) {
            if (record[column].kind == CellKind::Blank) continue;
            distinctNames.insert(record[column].text);
            hasTimeName |= classifyColumnName(record[column].text) == ColumnNameHint::Time;
        }
        const bool isMostlyFilled = 2 * record.countNonBlankCells() > nonBlankColumnCount;
        const bool hasNoTimestamp = record.countCells(CellKind::Timestamp) == 0;
        return std::tuple(isMostlyFilled, hasNoTimestamp, hasTimeName, !hasData(record),
                          distinctNames.size());
    };

    const Record* bestCandidate = nullptr;
    for (const Record& record : precedingRecords) {
        // On a tie, the first record after a blank line is selected, because names precede units.
        const bool followsBlankLine =
            bestCandidate != nullptr && record.line > (&record - 1)->line + 1;
        if (bestCandidate == nullptr ||
            rankHeaderCandidate(record) > rankHeaderCandidate(*bestCandidate) ||
            (followsBlankLine &&
             rankHeaderCandidate(record) == rankHeaderCandidate(*bestCandidate))) {
            bestCandidate = &record;
        }
    }
    if (bestCandidate == nullptr || std::get<0>(rankHeaderCandidate(*bestCandidate)))
        return bestCandidate;
    const bool hasTooFewNames =
        !hasData(*bestCandidate) && (bestCandidate->countNonBlankCells() > 1 ||
                                     (nonBlankColumnCount == 2 && bestCandidate->fieldCount == 1));
    return hasTooFewNames ? bestCandidate : nullptr;  // Parsing the rows reports the mismatch.
}

const Record* findRecordAtLine(Records records, const std::string& line, std::string_view option) {
    const auto match = std::ranges::lower_bound(records, std::stoll(line), {}, &Record::line);
    if (match == records.end()) {
        throwInvalidOptionValue(option, std::format("The file ends before line {}.", line));
    }
    return &*match;
}

/// Returns the names in `header`, aligned with the columns of the data.
std::vector<std::string> alignHeaderNames(const Record& header, Records dataRecords,
                                          const ColumnKinds& columnKinds, char delimiter) {
    std::vector<std::string> names;
    names.reserve(header.cells.size());
    for (const auto& cell : header.cells) names.push_back(cell.text);
    if (names[0] == "#" && delimiter == kWhitespaceDelimiter && names.size() > columnKinds.size()) {
        names.erase(names.begin());
    } else if (names[0].starts_with("# ")) {  // NumPy prefixes its header with "# ".
        names[0].erase(0, 2);
    }

    const bool hasTimeName = classifyColumnName(names[0]) == ColumnNameHint::Time;
    const bool hasTimestamps = columnKinds[0] == CellKind::Timestamp;
    if (delimiter == kWhitespaceDelimiter && hasTimestamps &&
        names.size() == columnKinds.size() + 1 &&
        classifyColumnName(names[1]) == ColumnNameHint::Time) {
        names[1] = names[0] + ' ' + names[1];
        names.erase(names.begin());
    }
    // R writes no header cell for its column of row names.
    const bool hasRowNumbers =
        dataRecords.size() > 1 && dataRecords[0][0].text == "1" && dataRecords[1][0].text == "2";
    if (names.size() + 1 == columnKinds.size() && columnKinds.back() != CellKind::Blank &&
        !hasTimeName && (hasTimestamps || hasRowNumbers)) {
        names.insert(names.begin(), "");
    }
    return names;
}

bool resemblesUnitsRow(const Record& record) {
    const auto isShort = [](const TextSample::Cell& cell) { return cell.text.size() <= 12; };
    return 2 * record.countCells(CellKind::Number) < record.countNonBlankCells() &&
           4 * std::ranges::count_if(record.cells, isShort) >= 3 * std::ssize(record.cells);
}

void readUnits(const Record& units, char delimiter, TextLayout& layout) {
    // With the whitespace delimiter, a column without a unit has no field, so the units cannot be
    // assigned to columns.
    if (delimiter == kWhitespaceDelimiter && units.cells.size() != layout.columns.size()) return;
    for (size_t column = 0; column < layout.columns.size(); ++column) {
        std::string_view unit = units[column].text;
        if ((unit.ends_with(']') && consumePrefix(unit, "[")) ||
            (unit.ends_with(')') && consumePrefix(unit, "("))) {
            unit.remove_suffix(1);
        }
        layout.columns[column].unit = unit;
    }
}

[[noreturn]] void throwNoDataError(Records records) {
    const Record& lastRecord = records.back();
    if (lastRecord.countNonBlankCells() == 1 &&
        std::ranges::count_if(lastRecord[0].text, [](char c) { return c == ',' || c == ';'; }) >
            1) {
        throw InputError(
            std::format("Line {} is a single field, {}. A spreadsheet writes such lines after "
                        "opening a file with the wrong delimiter: use the original file.",
                        lastRecord.line, quoteText(lastRecord[0].text)));
    }
    if (records.size() <= 4 && lastRecord.countNonBlankCells() > 1) {
        throw InputError("The file has a header but no data rows.");
    }
    throw InputError(makeDiagnostic(
        "no-data-rows", "No rows of numbers were found; line {line} starts with {text}.",
        {{"line", lastRecord.line},
         {"text", quoteText(lastRecord[0].text)},
         {"option", "delimiter,data-line"}}));
}

}  // namespace

TextLayout detectLayout(const TextSample& sample, const ImportOptions& options) {
    const Records records = sample.records;
    if (records.empty()) throw InputError("The file is empty.");

    const Record* header = nullptr;
    if (!isOneOf(options.headerLine, {"", "none"}))
        header = findRecordAtLine(records, options.headerLine, "header-line");
    size_t firstDataIndex = header != nullptr ? header + 1 - records.data() : 0;
    if (!options.dataLine.empty()) {
        const size_t requestedIndex =
            findRecordAtLine(records, options.dataLine, "data-line") - records.data();
        if (requestedIndex < firstDataIndex)
            throwInvalidOptionValue("data-line",
                                    "The first data line must come after the header line.");
        firstDataIndex = requestedIndex;
    }
    if (std::ranges::none_of(records.subspan(firstDataIndex), hasData)) throwNoDataError(records);
    ColumnKinds columnKinds = inferColumnKinds(getSecondHalf(records.subspan(firstDataIndex)));
    if (std::ranges::count(columnKinds, CellKind::Blank) == std::ssize(columnKinds))
        columnKinds = inferColumnKinds(records.subspan(firstDataIndex));
    if (options.dataLine.empty()) {
        const bool startsAtFirstRecord = options.headerLine == "none" && isIndexHeader(records);
        if (!startsAtFirstRecord)
            firstDataIndex += findFirstDataRecord(records.subspan(firstDataIndex), columnKinds);
    }
    if (firstDataIndex == records.size()) throwNoDataError(records);

    TextLayout layout{.dataRecords = records.subspan(firstDataIndex)};
    checkTableSize(1, estimateColumnCount(layout.dataRecords));
    columnKinds = inferColumnKinds(layout.dataRecords);
    if (options.headerLine.empty()) header = findHeader(records.first(firstDataIndex), columnKinds);

    std::vector<std::string> names(columnKinds.size());
    if (header != nullptr) {
        layout.headerLine = header->line;
        names = alignHeaderNames(*header, layout.dataRecords, columnKinds, sample.delimiter);
    }
    checkTableSize(1, names.size());
    columnKinds.resize(names.size(), CellKind::Blank);
    for (size_t i = 0; i < names.size(); ++i)
        layout.columns.push_back({names[i], "", columnKinds[i]});

    int64_t skippedLineCount = static_cast<int64_t>(firstDataIndex) - (header != nullptr ? 1 : 0);
    if (header != nullptr && header + 1 != layout.dataRecords.data() &&
        resemblesUnitsRow(header[1])) {
        readUnits(header[1], sample.delimiter, layout);
        layout.notices.push_back(makeDiagnostic("units-row-found",
                                                "Line {line} contains units, not data.",
                                                {{"line", header[1].line}}));
        --skippedLineCount;
    }
    if (skippedLineCount > 0) {
        layout.notices.push_back(
            makeDiagnostic("preamble-skipped",
                           "Skipped {lines} of text above the data, which starts at line {line}.",
                           {{"lines", formatCount(skippedLineCount, "line")},
                            {"line", layout.dataRecords.front().line}}));
    }
    return layout;
}

const Record* findTransposedTable(const TextSample& sample, const ImportOptions& options) {
    if (sample.records.empty()) return nullptr;
    const int64_t columnCount = estimateColumnCount(sample.records);
    const auto firstRecord = std::ranges::find_if(sample.records, [&](const Record& record) {
        return 2 * record.countNonBlankCells() > std::min(columnCount, kMaxColumnCount);
    });
    if (firstRecord == sample.records.end()) return nullptr;
    if (!options.layout.empty()) return options.layout == "transposed" ? &*firstRecord : nullptr;

    const Records table(firstRecord, sample.records.end());
    const auto isTimestampRecord = [](const Record& record) {
        const int64_t timestampCount = record.countCells(CellKind::Timestamp);
        return timestampCount > 2 && timestampCount + 2 >= record.countNonBlankCells();
    };
    if (isTimestampRecord(*firstRecord) && !isTimestampRecord(table.back())) return &*firstRecord;

    const bool hasTimestamps = table.back().countCells(CellKind::Timestamp) > 0;
    const bool hasSensorHeader =
        2 * firstRecord->countCells(CellKind::Text) > firstRecord->countNonBlankCells() &&
        table.back()[0].kind != CellKind::Text;
    if (hasTimestamps || hasSensorHeader || !hasData(table.back())) return nullptr;
    const int64_t rowCount = sample.estimatedRecordCount - (firstRecord - sample.records.begin());
    return isTransposedShape(rowCount, columnCount, options) ? &*firstRecord : nullptr;
}

}  // namespace mscred
