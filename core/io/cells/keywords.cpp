#include "core/io/cells/keywords.h"

#include "core/base/strings.h"

namespace mscred {
namespace {

/// Each entry of `keywords` must have a space on both sides.
bool isInKeywordList(const std::string& key, std::string_view keywords) {
    return !key.empty() && keywords.contains(' ' + key + ' ');
}

struct ColumnNameList {
    ColumnNameHint hint;
    std::string_view names;
};

constexpr ColumnNameList kKnownColumnNames[]{
    {ColumnNameHint::Time,
     " time times timestamps timestamp datetime date date/time dateandtime timeutc utc utctime"
     " localtime epoch unix unixtime epochtime elapsed elapsedtime seconds zeit zeitstempel datum "
     "uhrzeit"
     " datum/zeit datum/uhrzeit fecha hora heure horodatage tijd "},
    {ColumnNameHint::PossibleTime, " t ts "},
    {ColumnNameHint::Index,
     " index idx id row rownumber record recordnumber rec no no. nr nr. n # sample scan counter"
     " seq sequence unnamed:0 "},
    {ColumnNameHint::Label,
     " anomaly anomalies anomalous isanomaly label labels anomalylabel attack isattack"
     " normal/attack faultnumber groundtruth "},
    {ColumnNameHint::OtherAnnotation, " changepoint millitm msec millisecond milliseconds "},
    {ColumnNameHint::Tag,
     " tag tagname tagid name sensor sensorname sensorid variable varname signal point pointname"
     " channel metric parameter item field "},
    {ColumnNameHint::Value, " value values val varvalue reading wert messwert valeur valor "},
    {ColumnNameHint::Unit, " unit units uom einheit "},
    {ColumnNameHint::Quality, " quality status qualitycode "},
    {ColumnNameHint::Comment, " comment comments note notes remark remarks kommentar bemerkung "},
};

}  // namespace

bool isMissingValueKeyword(std::string_view token) {
    const std::string key = normaliseKeyword(token);
    return key.empty() ||
           isInKeywordList(
               key,
               " nan +nan na n/a n.a. null none nil nat inf +inf infinity ? . * ** *** bad"
               " badinput badquality i/otimeout iotimeout timeout shutdown intfshut commfail"
               " calcfailed ptcreated scanoff nodata noresult nosample configure notconnect"
               " overrange underrange offline invalid error err missing failed #n/a #nv"
               " #value! #wert! #div/0! #ref! #num! #name? #null! ");
}

std::optional<double> parseBinaryState(std::string_view token) {
    const std::string key = normaliseKeyword(token);
    if (isInKeywordList(key,
                        " on true yes open opened run running started active enabled high ein an"
                        " wahr vrai ")) {
        return 1;
    }
    if (isInKeywordList(key,
                        " off false no closed close shut stop stopped inactive disabled low aus"
                        " falsch faux ")) {
        return 0;
    }
    return {};
}

std::optional<double> parseLabelKeyword(std::string_view token) {
    const std::string key = normaliseKeyword(token);
    if (isInKeywordList(key, " attack anomaly anomalous abnormal fault faulty ")) return 1;
    if (isInKeywordList(key, " normal ok healthy ")) return 0;
    return parseBinaryState(token);
}

bool isSummaryKeyword(std::string_view token) {
    if (token.ends_with(':')) token.remove_suffix(1);
    return isInKeywordList(normaliseKeyword(token),
                           " total totals grandtotal subtotal sum summe gesamt average avg mean"
                           " mittelwert min max minimum maximum count stdev ");
}

std::string_view extractUnitFromName(std::string_view columnName) {
    const size_t start = columnName.find_last_of("[(_ ");
    if (start == std::string_view::npos) return {};
    const std::string_view unit = columnName.substr(start + 1);
    return unit.substr(0, unit.find_first_of("])"));
}

ColumnNameHint classifyColumnName(std::string_view columnName) {
    std::string_view stem = columnName.substr(0, columnName.find_first_of("[("));
    const std::string_view unit = extractUnitFromName(columnName);
    if (stem == columnName &&
        isOneOf(normaliseKeyword(unit), {"s", "sec", "ms", "us", "ns", "min", "h", "utc"})) {
        stem.remove_suffix(std::min(unit.size(), stem.size()));
    }
    const std::string normalisedName = normaliseKeyword(columnName);
    const std::string normalisedStem = normaliseKeyword(stem);
    for (const auto& [hint, names] : kKnownColumnNames) {
        const bool allowsUnitSuffix =
            hint == ColumnNameHint::Time || hint == ColumnNameHint::PossibleTime;
        if (isInKeywordList(normalisedName, names) ||
            (allowsUnitSuffix && isInKeywordList(normalisedStem, names)))
            return hint;
    }
    return ColumnNameHint::None;
}

}  // namespace mscred
