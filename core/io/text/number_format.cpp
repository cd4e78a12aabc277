#include "core/io/text/number_format.h"

#include <format>
#include <map>

#include "core/base/strings.h"
#include "core/io/cells/numbers.h"

namespace mscred {
namespace {

struct DecimalMarkEvidence {
    int64_t pointOnlyCount = 0;  ///< Cells that parse only with a decimal point.
    int64_t commaOnlyCount = 0;
    /// A cell is an integer such as 998, which suggests that 1.002 means 1002.
    bool hasLargeIntegers = false;
    std::string ambiguousCell;  ///< The first cell that parses with both marks, such as 1,234.
    int64_t ambiguousCellLine = 0;
};

std::string findMajorityUnit(const TextLayout& layout, size_t column) {
    std::map<std::string_view, int64_t> unitCounts;
    int64_t numberCount = 0;
    for (const auto& record : layout.dataRecords) {
        if (record[column].kind != TextSample::Kind::Number) continue;
        ++unitCounts[extractUnitSuffix(record[column].text)];
        ++numberCount;
    }
    for (const auto& [unit, cellCount] : unitCounts) {
        if (2 * cellCount > numberCount) return std::string(unit);
    }
    return {};
}

DecimalMarkEvidence collectDecimalMarkEvidence(const TextLayout& layout, size_t column,
                                               const NumberFormat& numberFormat) {
    DecimalMarkEvidence evidence;
    for (const auto& record : layout.dataRecords) {
        const std::string_view cell = removeUnitSuffix(record[column].text, numberFormat);
        const auto pointNumber = parseNumber(cell, '.');
        const auto commaNumber = parseNumber(cell, ',');
        evidence.pointOnlyCount += pointNumber && !commaNumber ? 1 : 0;
        evidence.commaOnlyCount += commaNumber && !pointNumber ? 1 : 0;
        if (!pointNumber || !commaNumber) continue;
        if (pointNumber->value == commaNumber->value) {
            evidence.hasLargeIntegers |= std::abs(pointNumber->value) >= 500;
        } else if (evidence.ambiguousCell.empty()) {
            evidence.ambiguousCell = cell;
            evidence.ambiguousCellLine = record.line;
        }
    }
    return evidence;
}

/// Infers the decimal mark of a column whose own cells are inconclusive. `consensusMark` is the
/// mark that all conclusive columns share, or 0. `hasBothMarks` is true if both marks occur in the
/// file as possible decimal marks.
char inferDecimalMark(const DecimalMarkEvidence& evidence, char consensusMark, bool hasBothMarks,
                      char delimiter, const std::string& name) {
    if (consensusMark != 0) return consensusMark;
    if (evidence.ambiguousCell.empty()) return '.';
    const char cellMark = evidence.ambiguousCell.contains(',') ? ',' : '.';
    const bool isConventional = cellMark == '.' || delimiter == ';';
    const bool isPointInCommaFile = cellMark == '.' && delimiter == ',';
    if (isPointInCommaFile || (isConventional && !hasBothMarks && !evidence.hasLargeIntegers))
        return cellMark;
    const auto formatParsedValue = [&](char mark) {
        return std::format(
            "{}", parseNumber(evidence.ambiguousCell, mark).value_or(ParsedNumber()).value);
    };
    throwAmbiguousInput(makeDiagnostic("ambiguous-decimal-mark",
                                       "Line {line}: in {cell} of column {column}, the mark could "
                                       "be a decimal mark or a thousands separator.",
                                       {{"line", evidence.ambiguousCellLine},
                                        {"cell", quoteText(evidence.ambiguousCell)},
                                        {"column", quoteText(name)}}),
                        "decimal",
                        {{"point", formatParsedValue('.')}, {"comma", formatParsedValue(',')}});
}

}  // namespace

std::string_view removeUnitSuffix(std::string_view cell, const NumberFormat& numberFormat) {
    if (numberFormat.unit.empty() || !cell.ends_with(numberFormat.unit)) return cell;
    return trimWhitespace(cell.substr(0, cell.size() - numberFormat.unit.size()));
}

std::vector<NumberFormat> detectNumberFormats(const TextLayout& layout, char delimiter,
                                              const ImportOptions& options) {
    const size_t columnCount = layout.columns.size();
    std::vector<NumberFormat> numberFormats(columnCount);
    std::vector<DecimalMarkEvidence> evidence(columnCount);
    const std::vector<std::string> ignoredNames = splitList(options.ignore);
    std::string confirmedMarks;
    std::string observedMarks;
    for (size_t column = 0; column < columnCount; ++column) {
        NumberFormat& numberFormat = numberFormats[column];
        numberFormat.isIgnored = std::ranges::contains(ignoredNames, layout.columns[column].name);
        if (numberFormat.isIgnored || layout.columns[column].kind != TextSample::Kind::Number)
            continue;
        numberFormat.unit = findMajorityUnit(layout, column);
        const DecimalMarkEvidence& columnEvidence = evidence[column] =
            collectDecimalMarkEvidence(layout, column, numberFormat);
        numberFormat.isConfirmed =
            columnEvidence.pointOnlyCount + columnEvidence.commaOnlyCount > 0;
        numberFormat.decimalMark =
            columnEvidence.commaOnlyCount > columnEvidence.pointOnlyCount ? ',' : '.';
        if (numberFormat.isConfirmed) confirmedMarks += numberFormat.decimalMark;
        observedMarks += numberFormat.isConfirmed ? std::string{numberFormat.decimalMark}
                                                  : columnEvidence.ambiguousCell;
    }

    const auto containsBothMarks = [](const std::string& marks) {
        return marks.contains('.') && marks.contains(',');
    };
    const char consensusMark =
        confirmedMarks.empty() || containsBothMarks(confirmedMarks) ? '\0' : confirmedMarks.front();
    const bool hasBothMarks = containsBothMarks(observedMarks);
    for (size_t column = 0; column < columnCount; ++column) {
        NumberFormat& numberFormat = numberFormats[column];
        if (!options.decimal.empty()) {
            numberFormat.decimalMark = options.decimal == "comma" ? ',' : '.';
            numberFormat.isConfirmed = true;
        } else if (!numberFormat.isConfirmed) {
            numberFormat.decimalMark =
                inferDecimalMark(evidence[column], consensusMark, hasBothMarks, delimiter,
                                 layout.columns[column].name);
        }
    }
    return numberFormats;
}

}  // namespace mscred
