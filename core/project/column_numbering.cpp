#include "core/project/column_numbering.h"

#include <algorithm>
#include <charconv>
#include <format>
#include <ranges>

#include "core/base/strings.h"
#include "core/detector/sensor_binding.h"
#include "core/io/import.h"

namespace mscred {
namespace {

/// Returns N for "column N", in any letter case and spacing that the import accepts.
std::optional<int> parseColumnNumber(std::string_view name) {
    const std::string keyword = normaliseKeyword(name);
    std::string_view digits = keyword;
    int number = 0;
    if (!consumePrefix(digits, "column") || digits.empty() ||
        std::from_chars(digits.begin(), digits.end(), number).ptr != digits.end())
        return std::nullopt;
    return number;
}

/// Returns the number of datasets that format 1 counted before the first column of the matrix.
int countAnnotationDatasets(const Series& series) {
    if (!series.traits.hasUnnamedMatrix) return 0;
    return static_cast<int>(std::ranges::count_if(
        series.sourceColumns,
        [](const SourceColumn& column) { return !parseColumnNumber(column.name); }));
}

std::string shiftColumnNumber(const std::string& name, int offset) {
    const std::optional<int> number = parseColumnNumber(name);
    return number ? std::format("column {}", *number - offset) : name;
}

/// Returns `options` without the column numbers, so that the import succeeds under any numbering.
ImportOptions removeColumnNumbers(ImportOptions options) {
    for (std::string* list : {&options.ignore, &options.keep}) {
        std::vector<std::string> names = splitList(*list);
        if (std::erase_if(names, parseColumnNumber) > 0) *list = joinList(names);
    }
    if (parseColumnNumber(options.labelColumn)) options.labelColumn.clear();
    if (std::ranges::any_of(splitList(options.timeColumn), [](const std::string& name) {
            return parseColumnNumber(name).has_value();
        })) {
        options.timeColumn = "none";
        options.timeFormat.clear();
    }
    if (parseColumnNumber(options.tagColumn) || parseColumnNumber(options.valueColumn)) {
        options.layout = "wide";
        options.tagColumn.clear();
        options.valueColumn.clear();
    }
    return options;
}

}  // namespace

ImportOptions resolveImportOptions(const Project& project, const std::filesystem::path& dataPath,
                                   const JobControl& job) {
    ImportOptions options = project.importOptions;
    const ImportOptions probeOptions = removeColumnNumbers(options);
    // Only an HDF5 file or a workbook has datasets.
    if (project.format > 1 || probeOptions == options || listDatasets(dataPath, job).empty())
        return options;
    const int offset = countAnnotationDatasets(previewImport(dataPath, probeOptions, job).series);
    if (offset == 0) return options;
    for (std::string* list : {&options.ignore, &options.keep, &options.timeColumn,
                              &options.labelColumn, &options.tagColumn, &options.valueColumn}) {
        std::vector<std::string> names = splitList(*list);
        for (std::string& name : names) name = shiftColumnNumber(name, offset);
        *list = joinList(names);
    }
    return options;
}

ProjectState migrateColumnNumbers(ProjectState state, const Series& series) {
    if (!series.traits.hasUnnamedMatrix) return state;
    const auto shiftNumbers =
        std::views::transform([offset = countAnnotationDatasets(series)](const std::string& name) {
            return shiftColumnNumber(name, offset);
        });
    state.excludedSensors = state.excludedSensors | shiftNumbers | std::ranges::to<std::set>();
    if (!state.model) return state;

    Model model = *state.model;
    model.sensorNames = model.sensorNames | shiftNumbers | std::ranges::to<std::vector>();
    const std::vector<RowRange> trainedRows = findTrainedRows(series, model);
    if (trainedRows.empty()) return state;
    // migrateModelColumns() does not renumber a model whose origin is known.
    model.origin = {series.fileNames, series.formatRowTime(trainedRows.front().first),
                    series.formatRowTime(trainedRows.back().last)};
    state.model = std::make_shared<const Model>(std::move(model));
    return state;
}

}  // namespace mscred
