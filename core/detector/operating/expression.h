#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/base/errors.h"

namespace mscred {

/// An arithmetic or logical expression over sensors, compiled by muparser.
///
/// A sensor name is a bare word, or any text in single quotes, double quotes or backticks. Numbers
/// have a decimal point in every locale.
class Expression {
public:
    struct Operand {
        std::string name;
        size_t offset = 0;  ///< Of its first occurrence in the text, in bytes.
    };

    /// Throws the error of makeExpressionError() for invalid syntax.
    explicit Expression(const std::string& text);

    /// The distinct sensor names, in the order of their first occurrence.
    const std::vector<Operand>& getOperands() const { return operands_; }

    /// `operandValues` has one value for each operand. Returns NaN where one of them is NaN, and
    /// where the result is not finite.
    double evaluate(std::span<const double> operandValues);

private:
    std::vector<Operand> operands_;
    /// The operands, then the numeric literals. The parser points into it.
    std::vector<double> variables_;
    std::unique_ptr<void, void (*)(void*)> parser_;
};

/// Returns an "invalid-expression" error. Its field "position" is the character at byte `offset`,
/// counted from 1.
InputError makeExpressionError(std::string_view text, size_t offset, std::string_view cause);

}  // namespace mscred
