#include "core/io/table/sensor_values.h"

#include <cmath>
#include <format>

#include "core/base/strings.h"
#include "core/io/cells/keywords.h"
#include "core/io/cells/numbers.h"

namespace mscred {
namespace {

/// The frequency of each token, the count of numeric cells, and whether all numbers are 0 or 1.
struct CellStatistics {
    std::vector<int64_t> tokenCounts;
    int64_t numberCount = 0;
    bool isBinary = true;
};

CellStatistics computeCellStatistics(const RawColumn& column) {
    CellStatistics cellStatistics{std::vector<int64_t>(column.tokens.size())};
    for (const double cell : column.cells) {
        if (!std::isnan(cell)) {
            ++cellStatistics.numberCount;
            cellStatistics.isBinary &= cell == 0 || cell == 1;
        } else if (decodeTokenIndex(cell) < column.tokens.size()) {
            ++cellStatistics.tokenCounts[decodeTokenIndex(cell)];
        }
    }
    return cellStatistics;
}

enum class ContentType { Numbers, States, Text };

ContentType classifyContent(const RawColumn& column, const CellStatistics& cellStatistics) {
    int64_t stateCount = 0;
    int64_t textCount = 0;
    int64_t distinctTextCount = 0;
    for (size_t i = 0; i < column.tokens.size(); ++i) {
        if (parseBinaryState(column.tokens[i])) {
            stateCount += cellStatistics.tokenCounts[i];
        } else if (cellStatistics.tokenCounts[i] > 0 && !isMissingValueKeyword(column.tokens[i])) {
            textCount += cellStatistics.tokenCounts[i];
            ++distinctTextCount;
        }
    }
    if (stateCount > 0 && cellStatistics.isBinary)
        return stateCount + cellStatistics.numberCount > 4 * textCount ? ContentType::States
                                                                       : ContentType::Text;
    const bool hasFewDistinctTokens =
        !column.isDictionaryFull() && cellStatistics.numberCount >= 10 * distinctTextCount;
    return cellStatistics.numberCount >= textCount || hasFewDistinctTokens ? ContentType::Numbers
                                                                           : ContentType::Text;
}

void replaceTokens(RawColumn& column, const CellStatistics& cellStatistics, bool isStateColumn,
                   std::span<const std::string> missingTokens, std::vector<Diagnostic>& notices) {
    std::vector<double> values(column.tokens.size(), kMissingCell);
    std::vector<std::string> discardedTokens;
    std::vector<std::string> stateMappings;
    int64_t discardedCellCount = 0;
    for (size_t i = 0; i < values.size(); ++i) {
        const std::string& token = column.tokens[i];
        if (cellStatistics.tokenCounts[i] == 0) continue;
        const bool isMissing =
            std::ranges::contains(missingTokens, normaliseKeyword(token), normaliseKeyword);
        if (isStateColumn && !isMissing) values[i] = parseBinaryState(token).value_or(kMissingCell);
        if (std::isnan(values[i])) {
            discardedTokens.push_back(token);
            discardedCellCount += cellStatistics.tokenCounts[i];
        } else {
            stateMappings.push_back(std::format("{} is {}", quoteText(token), values[i]));
        }
    }
    for (double& cell : column.cells) {
        if (decodeTokenIndex(cell) < values.size()) cell = values[decodeTokenIndex(cell)];
    }
    if (!stateMappings.empty())
        notices.push_back(makeDiagnostic(
            "binary-state-detected", "{column} was read as a binary state: {mapping}.",
            {{"column", quoteText(column.name)}, {"mapping", joinTexts(stateMappings)}}));
    if (discardedCellCount > 0) {
        notices.push_back(makeDiagnostic("text-read-as-missing",
                                         "{column} has text in {cells}, read as missing: {texts}.",
                                         {{"column", quoteText(column.name)},
                                          {"cells", formatCount(discardedCellCount, "cell")},
                                          {"texts", quoteList(discardedTokens)}}));
    }
}

void replaceWithMissing(RawColumn& column, double sentinel, std::vector<Diagnostic>& notices) {
    const int64_t cellCount = std::ranges::count(column.cells, sentinel);
    if (cellCount == 0) return;
    std::ranges::replace(column.cells, sentinel, kMissingCell);
    notices.push_back(makeDiagnostic("sentinel-read-as-missing",
                                     "{column} has {sentinel} in {cells}, read as missing.",
                                     {{"column", quoteText(column.name)},
                                      {"sentinel", std::format("{}", sentinel)},
                                      {"cells", formatCount(cellCount, "cell")}}));
}

/// Replaces infinities with missing values. With `detectSentinels`, also replaces data loggers'
/// sentinel values, such as -9999, if they are far from all measured values.
void replaceSentinelValues(RawColumn& column, bool detectSentinels,
                           std::vector<Diagnostic>& notices) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    static constexpr double kSentinelValues[]{-999,
                                              -999.25,
                                              -999.9,
                                              -7999,
                                              -9999,
                                              -9999.9,
                                              -99999,
                                              -999999,
                                              9.9e37,
                                              -9.9e37,
                                              9.91e37,
                                              9.96921e36,
                                              9.969209968386869e36};
    const auto isInSentinelRange = [](double cell) { return cell <= -999 || cell >= 1e36; };
    if (std::ranges::none_of(column.cells, isInSentinelRange)) return;

    replaceWithMissing(column, kInfinity, notices);
    replaceWithMissing(column, -kInfinity, notices);
    if (!detectSentinels) return;
    double minimum = kInfinity;
    for (const double cell : column.cells) {
        if (cell < minimum && !std::ranges::contains(kSentinelValues, cell)) minimum = cell;
    }
    for (const double sentinel : kSentinelValues) {
        if (std::abs(sentinel) > 1e36 || minimum > sentinel / 2)
            replaceWithMissing(column, sentinel, notices);
    }
}

}  // namespace

DifferenceStatistics computeDifferenceStatistics(std::span<const double> cells) {
    const auto forEachDifference = [&](const auto& visit) {
        double previous = kMissingCell;
        for (const double cell : cells) {
            if (!std::isfinite(cell)) continue;
            if (!std::isnan(previous) && cell != previous) visit(cell - previous);
            previous = cell;
        }
    };
    DifferenceStatistics statistics;
    std::vector<double> differences;
    forEachDifference([&](double difference) {
        ++(difference > 0 ? statistics.increaseCount : statistics.decreaseCount);
        if (differences.size() < 1001) differences.push_back(difference);
    });
    if (differences.empty()) return statistics;
    std::ranges::nth_element(differences, differences.begin() + std::ssize(differences) / 2);
    statistics.medianDifference = differences[differences.size() / 2];
    forEachDifference([&](double difference) {
        statistics.uniformDifferenceCount +=
            std::abs(difference / statistics.medianDifference - 1) < 1e-3 ? 1 : 0;
    });
    return statistics;
}

bool isNumericColumn(const RawColumn& column) {
    return column.kind == RawColumn::Kind::Cells &&
           (column.tokens.empty() ||
            classifyContent(column, computeCellStatistics(column)) != ContentType::Text);
}

bool resolveTokens(RawColumn& column, bool isForcedSensor, const ImportOptions& options,
                   std::vector<Diagnostic>& notices) {
    const bool keepSentinels = options.missing == "none";
    const std::vector<std::string> missingTokens = splitList(keepSentinels ? "" : options.missing);
    if (!column.tokens.empty()) {
        const CellStatistics cellStatistics = computeCellStatistics(column);
        const ContentType contentType = classifyContent(column, cellStatistics);
        if (contentType == ContentType::Text && !isForcedSensor) return false;
        replaceTokens(column, cellStatistics,
                      contentType != ContentType::Numbers && cellStatistics.isBinary, missingTokens,
                      notices);
    }
    for (const std::string& text : missingTokens) {
        if (const auto sentinel = parseNumber(text, '.'))
            replaceWithMissing(column, sentinel->value, notices);
    }
    replaceSentinelValues(column, !keepSentinels, notices);
    return true;
}

std::optional<std::vector<uint8_t>> parseLabels(const RawColumn& column) {
    if (column.kind != RawColumn::Kind::Cells) return {};
    std::vector<double> tokenValues;
    for (const std::string& token : column.tokens) {
        const std::optional<double> value =
            isMissingValueKeyword(token) ? 0.0 : parseLabelKeyword(token);
        if (!value) return {};
        tokenValues.push_back(*value);
    }
    // In scikit-learn's convention, 1 is normal and -1 is anomalous.
    const bool usesSignConvention = std::ranges::contains(column.cells, -1.0);
    if (usesSignConvention && std::ranges::contains(column.cells, 0.0)) return {};
    std::vector<uint8_t> labels;
    labels.reserve(column.cells.size());
    for (double cell : column.cells) {
        if (std::isnan(cell))
            cell = decodeTokenIndex(cell) < tokenValues.size() ? tokenValues[decodeTokenIndex(cell)]
                                                               : 0;
        if (cell != std::floor(cell) || cell < -1) return {};
        labels.push_back((usesSignConvention ? cell < 0 : cell > 0) ? 1 : 0);
    }
    return labels;
}

std::optional<std::vector<bool>> parseBadQualityMask(const RawColumn& column, bool allowOpcCodes) {
    constexpr double kOpcGood = 192;
    constexpr double kOpcUncertain = 64;
    std::vector<bool> badTokenMask;
    bool hasGoodToken = false;
    for (const std::string& token : column.tokens) {
        const std::string key = normaliseKeyword(token);
        const bool isGood = key.starts_with("good") || key == "ok";
        const bool isBad = key.starts_with("bad") || isMissingValueKeyword(token);
        if (!isGood && !isBad && !key.starts_with("uncertain") &&
            !isOneOf(key, {"questionable", "substituted"}))
            return {};
        hasGoodToken |= isGood;
        badTokenMask.push_back(isBad);
    }
    const bool hasOpcCodes =
        allowOpcCodes && column.tokens.empty() && std::ranges::contains(column.cells, kOpcGood);
    if (!hasGoodToken && !hasOpcCodes) return {};
    std::vector<bool> badQualityMask;
    badQualityMask.reserve(column.cells.size());
    for (const double cell : column.cells) {
        if (!std::isnan(cell) &&
            (!hasOpcCodes || cell < 0 || cell > 255 || cell != std::floor(cell)))
            return {};
        badQualityMask.push_back(decodeTokenIndex(cell) < badTokenMask.size()
                                     ? badTokenMask[decodeTokenIndex(cell)]
                                     : cell < kOpcUncertain);
    }
    return badQualityMask;
}

}  // namespace mscred
