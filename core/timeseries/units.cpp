#include "core/timeseries/units.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <string>

namespace mscred {
namespace {

/// A value in this unit is factor * value + offset in the reference unit of `quantity`.
struct Unit {
    std::string quantity;
    double factor = 1;
    double offset = 0;
};

struct UnitDefinition {
    std::string_view spellings;  ///< Normalised, in lower case, and separated by spaces.
    std::string_view quantity;
    double factor = 1;
    double offset = 0;
};

constexpr double kPascalsPerPsi = 6894.757293168;

// Gauge and absolute pressure are separate quantities, because the atmosphere's is not known.
constexpr UnitDefinition kUnits[]{
    {"degc c celsius degreesc degreec degreescelsius degreecelsius", "temperature", 1, 273.15},
    {"degf f fahrenheit degreesf degreef degreesfahrenheit", "temperature", 5. / 9, 459.67 * 5 / 9},
    {"k degk kelvin", "temperature"},
    {"pa", "pressure"},
    {"bar", "pressure", 1e5},
    {"psi", "pressure", kPascalsPerPsi},
    {"atm", "pressure", 101'325},
    {"barg", "gauge pressure", 1e5},
    {"psig", "gauge pressure", kPascalsPerPsi},
    {"pag", "gauge pressure"},
    {"bara", "absolute pressure", 1e5},
    {"psia", "absolute pressure", kPascalsPerPsi},
    {"paa", "absolute pressure"},
    {"m", "length"},
    {"in inch", "length", 0.0254},
    {"ft", "length", 0.3048},
    {"m3", "volume"},
    {"l litre liter", "volume", 1e-3},
    {"g", "mass", 1e-3},
    {"t", "mass", 1e3},
    {"lb", "mass", 0.45359237},
    {"s sec", "time"},
    {"min", "time", 60},
    {"h hr", "time", 3600},
    {"d day", "time", 86'400},
    {"a amp amps", "current"},
    {"v volt volts", "voltage"},
    {"w", "power"},
    {"wh", "energy"},
    {"hz", "frequency"},
    {"rpm 1/min", "rotational speed"},
    {"% percent pct", "percentage"},
};

constexpr std::pair<std::string_view, double> kPrefixes[]{{"G", 1e9},  {"M", 1e6}, {"k", 1e3},
                                                          {"K", 1e3},  {"h", 1e2}, {"c", 1e-2},
                                                          {"m", 1e-3}, {"u", 1e-6}};
constexpr std::string_view kPrefixableUnits = "pa pag paa bar barg bara m l g s a v w wh hz";

constexpr std::pair<std::string_view, std::string_view> kEquivalentSpellings[]{
    {"°", "deg"}, {"º", "deg"}, {"℃", "degC"}, {"℉", "degF"}, {"³", "3"}, {"²", "2"}, {"µ", "u"},
    {"μ", "u"},   {" ", ""},    {"_", ""},     {"^", ""},     {"(", ""},  {")", ""}};

std::string normaliseSpelling(std::string_view unit) {
    std::string text(unit);
    for (const auto& [pattern, replacement] : kEquivalentSpellings) {
        text = text | std::views::split(pattern) | std::views::join_with(replacement) |
               std::ranges::to<std::string>();
    }
    return text;
}

std::string convertToLowerCase(std::string text) {
    for (char& character : text)
        if (character >= 'A' && character <= 'Z') character += 'a' - 'A';
    return text;
}

bool containsWord(std::string_view words, std::string_view word) {
    return std::ranges::any_of(words | std::views::split(' '),
                               [&](auto each) { return std::string_view(each) == word; });
}

std::optional<Unit> findUnit(const std::string& spelling) {
    for (const UnitDefinition& unit : kUnits) {
        if (containsWord(unit.spellings, convertToLowerCase(spelling)))
            return Unit{std::string(unit.quantity), unit.factor, unit.offset};
    }
    return std::nullopt;
}

/// Letter case matters in the prefix alone, since mW is not MW.
std::optional<Unit> parsePrefixedUnit(const std::string& spelling) {
    if (std::optional<Unit> unit = findUnit(spelling)) return unit;
    for (const auto& [prefix, factor] : kPrefixes) {
        if (!spelling.starts_with(prefix)) continue;
        const std::string base = spelling.substr(prefix.size());
        std::optional<Unit> unit = findUnit(base);
        if (!unit || !containsWord(kPrefixableUnits, convertToLowerCase(base))) continue;
        // Tag databases in one letter case write MA for mA and mw for MW.
        const bool isCaseAmbiguous = spelling == "mw" || spelling == "mwh" || spelling == "mpa" ||
                                     (prefix == "M" && !containsWord("W Wh Pa Pag Paa Hz", base));
        if (isCaseAmbiguous) return std::nullopt;
        unit->factor *= factor;
        return unit;
    }
    return std::nullopt;
}

/// Parses one unit, or the quotient of two such as m3/h.
std::optional<Unit> parseUnit(const std::string& spelling) {
    if (std::optional<Unit> unit = parsePrefixedUnit(spelling)) return unit;
    const size_t slash = spelling.find('/');
    if (slash == std::string::npos) return std::nullopt;
    const std::optional<Unit> numerator = parsePrefixedUnit(spelling.substr(0, slash));
    const std::optional<Unit> denominator = parsePrefixedUnit(spelling.substr(slash + 1));
    if (!numerator || !denominator) return std::nullopt;
    return Unit{numerator->quantity + '/' + denominator->quantity,
                numerator->factor / denominator->factor};
}

}  // namespace

std::optional<UnitConversion> findUnitConversion(std::string_view sourceUnit,
                                                 std::string_view targetUnit) {
    const std::string sourceSpelling = normaliseSpelling(sourceUnit);
    const std::string targetSpelling = normaliseSpelling(targetUnit);
    if (sourceSpelling.empty() || targetSpelling.empty()) return UnitConversion{};
    const std::optional<Unit> source = parseUnit(sourceSpelling);
    const std::optional<Unit> target = parseUnit(targetSpelling);
    if (!source || !target) {
        if (convertToLowerCase(sourceSpelling) != convertToLowerCase(targetSpelling))
            return std::nullopt;
        return UnitConversion{};
    }
    if (source->quantity != target->quantity) return std::nullopt;
    return UnitConversion{source->factor / target->factor,
                          (source->offset - target->offset) / target->factor};
}

}  // namespace mscred
