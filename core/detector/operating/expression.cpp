#include "core/detector/operating/expression.h"

// The C interface keeps muparser's exceptions within its own C++ runtime, which is not the one that
// the programs embed.
#include <muParserDLL.h>
#include <muParserDef.h>

#include <cmath>
#include <format>

#include "core/base/strings.h"
#include "core/detector/operating/expression_tokens.h"

namespace mscred {
namespace {

constexpr size_t kMaxExpressionLength = 2000;

/// Returns why muparser rejected `token`.
std::string describeSyntaxError(int errorCode, const ExpressionToken& token) {
    if (errorCode == mu::ecUNEXPECTED_EOF) return "a name or a number is missing";
    if (errorCode == mu::ecMISSING_PARENS) return "a closing parenthesis is missing";
    if (errorCode == mu::ecMISSING_ELSE_CLAUSE) return "\"?\" has no \":\"";
    if (errorCode == mu::ecTOO_FEW_PARAMS) return "the function has too few arguments";
    if (errorCode == mu::ecTOO_MANY_PARAMS) return "the function has too many arguments";
    const std::string text = quoteText(token.text);
    if (token.kind == ExpressionToken::Kind::Function && errorCode == mu::ecUNASSIGNABLE_TOKEN)
        return text + " is not a function; put a name that contains parentheses in quotes";
    if (token.kind == ExpressionToken::Kind::Operator) return text + " is unexpected";
    return "an operator is missing before " + text + "; put a name of several words in quotes";
}

}  // namespace

InputError makeExpressionError(std::string_view text, size_t offset, std::string_view cause) {
    const auto isLeadByte = [](char c) { return (c & 0xC0) != 0x80; };
    return InputError(
        makeDiagnostic("invalid-expression",
                       "The expression {expression} is invalid at position {position}: {cause}.",
                       {{"expression", quoteText(text)},
                        {"position", 1 + std::ranges::count_if(text.substr(0, offset), isLeadByte)},
                        {"cause", cause}}));
}

Expression::Expression(const std::string& text)
    : parser_(mupCreate(muBASETYPE_FLOAT), &mupRelease) {
    using Kind = ExpressionToken::Kind;
    if (text.size() > kMaxExpressionLength) {
        throw makeExpressionError(text, kMaxExpressionLength,
                                  std::format("the limit is {} bytes", kMaxExpressionLength));
    }
    const std::vector<ExpressionToken> tokens = tokeniseExpression(text);
    if (tokens.empty()) throw makeExpressionError(text, 0, "it is empty");
    const auto findOperand = [&](const std::string& name) -> size_t {
        return std::ranges::find(operands_, name, &Operand::name) - operands_.begin();
    };
    for (const ExpressionToken& token : tokens)
        if (token.kind == Kind::Name && findOperand(token.text) == operands_.size())
            operands_.push_back({token.text, token.offset});

    // Names and numbers become the variables v0, v1 and so on.
    variables_.resize(operands_.size());
    std::string formula;
    std::vector<size_t> formulaOffsets;
    for (const ExpressionToken& token : tokens) {
        formulaOffsets.push_back(formula.size());
        if (token.kind == Kind::Name) {
            formula += std::format("v{} ", findOperand(token.text));
        } else if (token.kind == Kind::Number) {
            formula += std::format("v{} ", variables_.size());
            variables_.push_back(token.number);
        } else {
            formula += token.kind == Kind::Function ? token.text : token.text + ' ';
        }
    }
    for (size_t i = 0; i < variables_.size(); ++i)
        mupDefineVar(parser_.get(), std::format("v{}", i).c_str(), &variables_[i]);
    mupDefineFun1(parser_.get(), "not", [](double x) { return x == 0 ? 1.0 : 0.0; }, 1);
    mupSetExpr(parser_.get(), formula.c_str());
    mupEval(parser_.get());  // The first evaluation compiles the formula.
    if (mupError(parser_.get()) == 0) return;

    const auto formulaOffset = static_cast<size_t>(mupGetErrorPos(parser_.get()));
    const ExpressionToken& token = tokens[std::ranges::upper_bound(formulaOffsets, formulaOffset) -
                                          formulaOffsets.begin() - 1];
    throw makeExpressionError(text, formulaOffset < formula.size() ? token.offset : text.size(),
                              describeSyntaxError(mupGetErrorCode(parser_.get()), token));
}

double Expression::evaluate(std::span<const double> operandValues) {
    if (std::ranges::any_of(operandValues, [](double x) { return std::isnan(x); })) return NAN;
    std::ranges::copy(operandValues, variables_.begin());
    const double result = mupEval(parser_.get());
    return std::isfinite(result) ? result : NAN;
}

}  // namespace mscred
