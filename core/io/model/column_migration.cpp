#include "core/io/model/column_migration.h"

#include <charconv>
#include <cmath>
#include <format>
#include <ranges>

#include "core/base/errors.h"
#include "core/base/strings.h"

namespace mscred {
namespace {

/// Returns N for each name "column N", or an empty vector if any name has another form.
std::vector<int> parseColumnNumbers(std::span<const std::string> names) {
    std::vector<int> numbers;
    for (std::string_view name : names) {
        if (!consumePrefix(name, "column ")) return {};
        int& number = numbers.emplace_back();
        if (std::from_chars(name.begin(), name.end(), number).ptr != name.end()) return {};
    }
    return numbers;
}

std::shared_ptr<const Model> correctColumnNumbers(std::shared_ptr<const Model> model,
                                                  const Series& series) {
    constexpr int kMaxOffset =
        8;  // The maximum number of time, label and index datasets beside one matrix.
    const std::vector<int> numbers = parseColumnNumbers(model->sensorNames);
    if (numbers.empty() || std::ranges::min(numbers) <= 1) return model;
    std::vector<std::vector<std::string>> candidates;
    for (int offset = 0; offset <= kMaxOffset; ++offset) {
        std::vector<std::string> names;
        names.reserve(numbers.size());
        for (const int number : numbers) names.push_back(std::format("column {}", number - offset));
        if (offset < std::ranges::min(numbers) &&
            !std::ranges::contains(series.findSensors(names), std::optional<int>()))
            candidates.push_back(std::move(names));
    }
    if (candidates.size() != 1) {
        throw InputError(std::format(
            "Cannot tell which columns of the unnamed HDF5 matrix are the model's sensors {}: "
            "MSCRED 0.2.0 and earlier counted /time and /label in those numbers. Train the model "
            "again.",
            quoteList(model->sensorNames)));
    }
    const auto corrected = std::make_shared<Model>(*model);
    corrected->sensorNames = std::move(candidates.front());
    return corrected;
}

/// Throws if a sensor's normal range fits the median of its percentages only as a fraction.
void rejectFractionalRanges(const Model& model, const Series& series) {
    constexpr double kMaxFraction = 2;
    const std::vector<std::optional<int>> indices = series.findSensors(model.sensorNames);
    for (const auto& [index, range] : std::views::zip(indices, model.normalRanges)) {
        if (!index || series.sensors[*index].unit != "%" || range.high > kMaxFraction) continue;
        const Sensor& sensor = series.sensors[*index];
        std::vector<double> values = sensor.values;
        std::erase_if(values, [](double value) { return std::isnan(value) || value == 0; });
        if (values.empty()) continue;
        std::ranges::nth_element(values, values.begin() + std::ssize(values) / 2);
        const double median = values[values.size() / 2];
        // 10 is the geometric mean of the two possible factors, 1 and 100.
        const double magnitude = std::max(std::abs(range.low), std::abs(range.high));
        if (magnitude == 0 || std::abs(median) <= 10 * magnitude) continue;
        throw InputError(std::format(
            "{} has a median of {:.4g}%, but the model expects {:.4g} to {:.4g}: MSCRED 0.2.0 and "
            "earlier read percent cells as fractions. Train the model again.",
            quoteText(sensor.name), median, range.low, range.high));
    }
}

}  // namespace

std::shared_ptr<const Model> migrateModelColumns(std::shared_ptr<const Model> model,
                                                 const Series& series) {
    if (!model->origin.start.empty()) return model;
    if (series.traits.hasPercentCells) rejectFractionalRanges(*model, series);
    return series.traits.hasUnnamedMatrix ? correctColumnNumbers(std::move(model), series) : model;
}

}  // namespace mscred
