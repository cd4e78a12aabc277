#pragma once

#include "core/detector/operating/expression.h"
#include "core/detector/operating/operating_rules.h"

namespace mscred {

/// An expression whose operands are resolved. A source is an index into OperatingRules::inputs,
/// or the number of inputs plus an index into OperatingRules::definitions.
struct BoundExpression {
    Expression expression;
    std::vector<int> sources;  ///< One for each operand.
};

/// Compiles the definitions, followed by the running condition if there is one. Throws the error
/// of makeExpressionError(), also for a name that is neither an input nor an earlier definition.
std::vector<BoundExpression> bindExpressions(const OperatingRules& rules);

}  // namespace mscred
