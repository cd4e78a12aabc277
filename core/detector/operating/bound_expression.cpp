#include "core/detector/operating/bound_expression.h"

#include "core/base/strings.h"
#include "core/timeseries/series_view.h"

namespace mscred {
namespace {

BoundExpression bindExpression(const std::string& text, const SeriesView& sources) {
    BoundExpression bound{Expression(text)};
    for (const auto& [name, offset] : bound.expression.getOperands()) {
        const std::optional<int> source = sources.findSensors({&name, 1}).front();
        if (!source) {
            throw makeExpressionError(text, offset,
                                      "the data has no sensor " + quoteText(name) +
                                          "; put a name that contains symbols in quotes");
        }
        bound.sources.push_back(*source);
    }
    return bound;
}

}  // namespace

std::vector<BoundExpression> bindExpressions(const OperatingRules& rules) {
    SeriesView sources;
    for (const ExpressionInput& input : rules.inputs) sources.sensors.push_back({input.name});
    std::vector<BoundExpression> expressions;
    for (const SensorDefinition& definition : rules.definitions) {
        expressions.push_back(bindExpression(definition.expression, sources));
        sources.sensors.push_back({definition.name});
    }
    if (rules.hasRunningCondition())
        expressions.push_back(bindExpression(rules.runningCondition, sources));
    return expressions;
}

}  // namespace mscred
