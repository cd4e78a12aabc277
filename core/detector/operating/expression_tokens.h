#pragma once

#include <string>
#include <vector>

namespace mscred {

struct ExpressionToken {
    enum class Kind { Name, Number, Function, Operator };

    Kind kind = Kind::Operator;
    std::string text;   ///< A name without its quotes, or muparser's spelling of anything else.
    size_t offset = 0;  ///< In the expression, in bytes.
    double number = 0;
};

/// Splits `expression` into tokens, because muparser has no quoted names. It also rejects what
/// muparser would evaluate with another meaning than the user's: a decimal comma and a chained
/// comparison. "=" is equality, never assignment. Throws the error of makeExpressionError().
std::vector<ExpressionToken> tokeniseExpression(std::string_view expression);

}  // namespace mscred
