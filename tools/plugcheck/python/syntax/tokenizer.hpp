// Python text as tokens. Comments, blank lines and line continuations leave none.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "plugcheck/python/syntax/source.hpp"

namespace plugcheck::python {

// clang-format off
enum class TokenKind : std::uint8_t {
  kEnd, kError, kNewline, kIndent, kDedent, kName, kNumber, kString,
  // An f-string or t-string: a start, then text and fields in braces, then an end.
  kFormatStart, kFormatText, kFormatEnd,
  kLeftParen, kRightParen, kLeftBracket, kRightBracket, kLeftBrace, kRightBrace,
  kComma, kColon, kSemicolon, kDot, kEllipsis, kArrow, kBang, kAssign, kWalrus,
  kPlusAssign, kOtherAssign,  // += and every other augmented assignment
  kLess, kLessEqual, kGreater, kGreaterEqual, kEqual, kNotEqual,
  kPipe, kCaret, kAmpersand, kShift, kPlus, kMinus, kStar, kSlash, kPercent, kAt, kDoubleStar, kTilde,
  kFalse, kNone, kTrue, kAnd, kAs, kAssert, kAsync, kAwait, kBreak, kClass, kContinue, kDef, kDel, kElif, kElse,
  kExcept, kFinally, kFor, kFrom, kGlobal, kIf, kImport, kIn, kIs, kLambda, kNonlocal, kNot, kOr, kPass, kRaise,
  kReturn, kTry, kWhile, kWith, kYield,
  kNotIn, kIsNot,  // operators of two words; only the parser makes these
};
// clang-format on

struct Token {
  TokenKind kind;
  std::uint32_t begin;
  std::uint32_t end;
};

// Replaces `tokens` with those of `text`, which holds no null byte. They end in kEnd, or else in kError, and
// then `error` says why: the parser may yet find an earlier mistake.
void Tokenize(const std::string& text, std::vector<Token>& tokens, SyntaxError& error);

// Whether `import` could name `word`: an identifier that is not a keyword.
bool IsIdentifier(std::string_view word);

}  // namespace plugcheck::python
