#include "core/detector/operating/expression_tokens.h"

#include "core/base/strings.h"
#include "core/detector/operating/expression.h"

namespace mscred {
namespace {

using TokenKind = ExpressionToken::Kind;

/// Bytes above 127 belong to the letters of other alphabets, and a full stop to tags such as
/// FIC101.PV.
bool isWordCharacter(char c) {
    return isLetter(c) || isDigit(c) || c == '_' || c == '.' || static_cast<unsigned char>(c) > 127;
}

// Each read function takes the token that starts at `offset`, and advances `offset` past it.

/// A doubled quote within the name stands for the quote itself.
ExpressionToken readQuotedName(std::string_view expression, size_t& offset) {
    ExpressionToken token{TokenKind::Name, {}, offset};
    const char quote = expression[offset];
    while (true) {
        const size_t end = expression.find(quote, offset + 1);
        if (end == std::string_view::npos)
            throw makeExpressionError(expression, token.offset, "the quote is not closed");
        token.text += expression.substr(offset + 1, end - offset - 1);
        offset = end + 1;
        if (!expression.substr(offset).starts_with(quote)) return token;
        token.text += quote;
    }
}

ExpressionToken readNumber(std::string_view expression, size_t& offset) {
    ExpressionToken token{TokenKind::Number, {}, offset};
    const auto [end, error] = std::from_chars(expression.data() + offset,
                                              expression.data() + expression.size(), token.number);
    if (error != std::errc())
        throw makeExpressionError(expression, offset, "the number is invalid or out of range");
    offset = end - expression.data();
    token.text = expression.substr(token.offset, offset - token.offset);
    return token;
}

ExpressionToken readWord(std::string_view expression, size_t& offset) {
    const size_t first = offset;
    while (offset < expression.size() && isWordCharacter(expression[offset])) ++offset;
    const std::string word(expression.substr(first, offset - first));
    const std::string keyword = toLowerCase(word);
    if (keyword == "and") return {TokenKind::Operator, "&&", first};
    if (keyword == "or") return {TokenKind::Operator, "||", first};
    if (trimWhitespace(expression.substr(offset)).starts_with('('))
        return {TokenKind::Function, keyword, first};
    return {TokenKind::Name, word, first};
}

ExpressionToken readOperator(std::string_view expression, size_t& offset) {
    const size_t first = offset;
    const std::string_view pair = expression.substr(first, 2);
    if (isOneOf(pair, {"<=", ">=", "==", "!=", "<>", "&&", "||"})) {
        offset += 2;
        return {TokenKind::Operator, std::string(pair == "<>" ? "!=" : pair), first};
    }
    const char symbol = expression[offset++];
    if (!std::string_view("+-*/^()<>=?:,").contains(symbol)) {
        throw makeExpressionError(
            expression, first,
            quoteText({&symbol, 1}) + " is not an operator; put a name that contains it in quotes");
    }
    return {TokenKind::Operator, symbol == '=' ? "==" : std::string(1, symbol), first};
}

void rejectMisleadingSyntax(std::string_view expression, std::span<const ExpressionToken> tokens) {
    struct Scope {
        bool isArgumentList = false;
        bool hasComparison = false;
    };
    std::vector<Scope> scopes(1);
    bool followsFunction = false;
    for (const ExpressionToken& token : tokens) {
        const bool isCall = std::exchange(followsFunction, token.kind == TokenKind::Function);
        if (token.kind != TokenKind::Operator) continue;
        if (token.text == "(") {
            scopes.push_back({isCall});
        } else if (token.text == ")" && scopes.size() > 1) {
            scopes.pop_back();
        } else if (token.text == "," && !scopes.back().isArgumentList) {
            throw makeExpressionError(
                expression, token.offset,
                "a comma only separates a function's arguments; write numbers as 1500 or 1.5");
        } else if (isOneOf(token.text, {"&&", "||", "?", ":", ","})) {
            scopes.back().hasComparison = false;
        } else if (isOneOf(token.text, {"<", "<=", ">", ">=", "==", "!="}) &&
                   std::exchange(scopes.back().hasComparison, true)) {
            throw makeExpressionError(expression, token.offset,
                                      "comparisons cannot be chained; join them with \"and\"");
        }
    }
}

}  // namespace

std::vector<ExpressionToken> tokeniseExpression(std::string_view expression) {
    std::vector<ExpressionToken> tokens;
    for (size_t offset = 0; offset < expression.size();) {
        const char c = expression[offset];
        if (c == ' ' || c == '\t' || c == '\n' || c == '\r')
            ++offset;
        else if (c == '"' || c == '\'' || c == '`')
            tokens.push_back(readQuotedName(expression, offset));
        else if (isDigit(c) || c == '.')
            tokens.push_back(readNumber(expression, offset));
        else if (isWordCharacter(c))
            tokens.push_back(readWord(expression, offset));
        else
            tokens.push_back(readOperator(expression, offset));
    }
    rejectMisleadingSyntax(expression, tokens);
    return tokens;
}

}  // namespace mscred
