#include "core/io/import_options.h"

#include <charconv>
#include <format>

#include <ranges>
#include "core/base/strings.h"
#include "core/io/text/record_reader.h"
#include "core/io/time_parsing.h"

namespace mscred {
namespace {

bool isLineNumber(std::string_view text) {
    int line = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), line);
    return error == std::errc() && end == text.end() && line > 0;
}

bool isValidOptionValue(const ImportOptionDescriptor& descriptor, std::string_view value) {
    if (value.empty() || std::ranges::contains(descriptor.choices, value)) return true;
    if (descriptor.field == &ImportOptions::headerLine ||
        descriptor.field == &ImportOptions::dataLine) {
        return isLineNumber(value);
    }
    if (descriptor.field == &ImportOptions::delimiter) {
        return value.size() == 1 && !isDigit(value[0]) && !isOneOf(value, {"\"", "\n", "\r"});
    }
    if (descriptor.field == &ImportOptions::align) return parseDuration(value).has_value();
    return descriptor.allowsFreeText;
}

}  // namespace

std::span<const ImportOptionDescriptor> getImportOptionDescriptors() {
    using Options = ImportOptions;
    static const std::vector<ImportOptionDescriptor> descriptors{
        {"dataset",
         "Dataset or sheet",
         "The sheet, or the HDF5 dataset or group; several, separated by commas, are concatenated "
         "in time order",
         &Options::dataset,
         {"all"},
         true},
        {"encoding",
         "Encoding",
         "The text encoding, as any name that iconv accepts",
         &Options::encoding,
         {"UTF-8", "UTF-16", "UTF-16LE", "WINDOWS-1252"},
         true},
        {"delimiter",
         "Delimiter",
         "The field delimiter: a name or one character",
         &Options::delimiter,
         {"comma", "semicolon", "tab", "pipe", "space"},
         true},
        {"decimal",
         "Decimal mark",
         "The decimal mark; the other mark is then the thousands separator",
         &Options::decimal,
         {"point", "comma"}},
        {"header-line",
         "Header line",
         "The line with the column names, counted from 1",
         &Options::headerLine,
         {"none"},
         true},
        {"data-line",
         "First data line",
         "The first line of data, counted from 1",
         &Options::dataLine,
         {},
         true},
        {"bad-rows",
         "Malformed rows",
         "The handling of rows with a wrong field count, an invalid time or a different decimal "
         "mark",
         &Options::badRows,
         {"refuse", "drop"}},
        {"layout",
         "Layout",
         "One column per sensor, one row per value (time, tag, value), or one row per sensor",
         &Options::layout,
         {"wide", "long", "transposed"}},
        {"time-column",
         "Time column",
         "The time column, or a date and a time column as DATE,TIME",
         &Options::timeColumn,
         {"none"},
         true},
        {"time-format",
         "Time format",
         "The field order of dates, or the unit and epoch of numeric times",
         &Options::timeFormat,
         {"day-first", "month-first", "year-first", "unix-s", "unix-ms", "unix-us", "unix-ns",
          "excel", "digits", "milliseconds", "seconds", "minutes", "hours", "days"}},
        {"clock-changes",
         "Clock changes",
         "Whether a repeated or skipped hour is treated as a daylight-saving transition",
         &Options::clockChanges,
         {"detect", "none"}},
        {"row-order",
         "Row order",
         "The chronological order of the rows in the file",
         &Options::rowOrder,
         {"oldest-first", "newest-first"}},
        {"duplicates",
         "Duplicate times",
         "How rows with equal times are merged; spread keeps all of them, evenly spaced",
         &Options::duplicates,
         {"last", "first", "mean", "spread"}},
        {"align",
         "Align tags to",
         "The interval, such as 10s, to which tags with different timestamps are aligned",
         &Options::align,
         {"none"},
         true},
        {"tag-column",
         "Tag column",
         "In the long layout, the column that names the sensor",
         &Options::tagColumn,
         {},
         true},
        {"value-column",
         "Value column",
         "In the long layout, the column with the values",
         &Options::valueColumn,
         {},
         true},
        {"label-column",
         "Label column",
         "The column that marks known anomalies",
         &Options::labelColumn,
         {"none"},
         true},
        {"ignore",
         "Exclude",
         "Columns or tags to exclude, separated by commas",
         &Options::ignore,
         {},
         true},
        {"keep",
         "Keep as sensors",
         "Columns to import as sensors regardless of their name and content, separated by commas",
         &Options::keep,
         {},
         true},
        {"missing",
         "Missing values",
         "Numbers or text that denote a missing value, separated by commas; none keeps sentinel "
         "values such as -9999",
         &Options::missing,
         {"none"},
         true},
    };
    return descriptors;
}

void setImportOption(ImportOptions& options, std::string_view key, std::string_view value) {
    const auto descriptors = getImportOptionDescriptors();
    const auto descriptor = std::ranges::find(descriptors, key, &ImportOptionDescriptor::key);
    if (descriptor == descriptors.end())
        throw InputError(std::format("Unknown import option {}.", quoteText(key)));
    if (!isValidOptionValue(*descriptor, value)) {
        const std::string choices =
            descriptor->choices.empty() ? "" : " Choices: " + joinTexts(descriptor->choices) + '.';
        throwInvalidOptionValue(key, std::format("The import option {} cannot be {}. {}.{}", key,
                                                 quoteText(value), descriptor->help, choices));
    }
    options.*descriptor->field = value;
}

KeyValuePairs serialiseImportOptions(const ImportOptions& options) {
    KeyValuePairs pairs;
    for (const ImportOptionDescriptor& descriptor : getImportOptionDescriptors()) {
        if (!(options.*descriptor.field).empty())
            pairs.emplace_back(descriptor.key, options.*descriptor.field);
    }
    return pairs;
}

ImportOptions parseImportOptions(const KeyValuePairs& pairs) {
    ImportOptions options;
    for (const auto& [key, value] : pairs) setImportOption(options, key, value);
    return options;
}

std::string joinList(std::span<const std::string> names) {
    std::string list;
    for (const std::string& name : names) {
        if (!list.empty()) list += ',';
        appendEscapedField(list, name, ",");
    }
    return list;
}

std::vector<std::string> splitList(std::string_view list) {
    std::vector<std::string> names;
    RecordReader reader(list, ',');
    for (std::vector<std::string_view> fields; reader.readRecord(fields);) {
        for (const std::string_view field : fields) {
            if (!trimWhitespace(field).empty()) names.emplace_back(trimWhitespace(field));
        }
    }
    return names;
}

void throwAmbiguousInput(Diagnostic cause, std::string_view option,
                         const std::vector<OptionChoice>& choices) {
    cause.fields["option"] = option;
    for (const auto& [index, choice] : std::views::enumerate(choices)) {
        cause.fields[std::format("choice_{}", index)] = choice.value;
        cause.fields[std::format("choice_{}_description", index)] = choice.description;
    }
    throw InputError(std::move(cause));
}

std::vector<OptionChoice> listOptionChoices(const Diagnostic& diagnostic) {
    for (std::vector<OptionChoice> choices;;) {
        const std::string key = std::format("choice_{}", choices.size());
        if (!diagnostic.fields.contains(key)) return choices;
        choices.push_back({diagnostic.fields.at(key), diagnostic.fields.at(key + "_description")});
    }
}

void throwInvalidOptionValue(std::string_view option, std::string message) {
    throw InputError(
        Diagnostic{"invalid-option-value", std::move(message), {{"option", std::string(option)}}});
}

}  // namespace mscred
