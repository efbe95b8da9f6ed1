#include "manifest/scanner.hpp"

#include <algorithm>

#include "base/real.hpp"
#include "base/text.hpp"

namespace lazyplug::manifest {
namespace {

template <class Number>
bool ParseNumber(std::string_view token, Literal& out) {
  Number number{};
  const auto [end, error] = base::FromChars(token.data(), token.data() + token.size(), number);
  out = number;
  return error == std::errc() && end == token.data() + token.size();
}

}  // namespace

bool Scanner::Expect(std::string_view token) {
  return Eat(token) || Fail(base::Cat("expected '", token, "'"));
}

bool Scanner::Fail(std::string message, std::string help) {
  return FailAt(Next(), std::move(message), std::move(help));
}

bool Scanner::FailAt(size_t offset, std::string message, std::string help) {
  error_ = {offset, std::move(message), std::move(help)};
  return false;
}

bool Scanner::FailUnknown(size_t offset, std::string message, std::string help) {
  error_ = {offset, std::move(message), std::move(help), true};
  return false;
}

bool Scanner::ParseLiteral(Literal& out, int depth) {
  const size_t start = Next();
  if (Eat("\"") || Eat("'")) return ParseString(out, text_[start]);
  if (depth < kMaxTypeDepth && Eat("{")) return ParseTable(out, depth);
  if (depth < kMaxTypeDepth && (Eat("[") || Eat("("))) {
    Literal::List list;
    if (!ParseUpTo(text_[start] == '[' ? "]" : ")",
                   [&] { return ParseLiteral(list.emplace_back(), depth + 1); }))
      return false;
    out = std::move(list);
    return true;
  }
  auto in_token = [](char c) { return IsWordCharacter(c) || c == '.' || c == '-' || c == '+'; };
  while (at_ < text_.size() && in_token(text_[at_])) ++at_;
  const std::string_view token = text_.substr(start, at_ - start);
  if (token == "None") return true;
  if (token == "True" || token == "False") return out = token == "True", true;
  if (token.find_first_of(".eE") == std::string_view::npos ? ParseNumber<int64_t>(token, out)
                                                           : ParseNumber<double>(token, out)) {
    return true;
  }
  return FailAt(
      start, "expected a literal default",
      "write None, True, False, a 64-bit number, a string in quotes or a list, tuple or dict of these");
}

bool Scanner::ParseTable(Literal& out, int depth) {
  const size_t start = at_ - 1;
  Literal::Table table;
  auto entry = [&] {
    const size_t key_start = Next();
    Literal key;
    if (!Eat("\"") && !Eat("'")) return Fail("expected a key in quotes", "write a dict as {'key': 1}");
    if (!ParseString(key, text_[key_start]) || !Expect(":")) return false;
    return ParseLiteral(table.emplace_back(*key.get_if<std::string>(), Literal()).second, depth + 1);
  };
  if (!ParseUpTo("}", entry)) return false;
  constexpr auto kKey = &Literal::Table::value_type::first;
  std::ranges::sort(table, {}, kKey);
  if (const auto twice = std::ranges::adjacent_find(table, {}, kKey); twice != table.end())
    return FailAt(start, base::Cat("this dict has the key ", base::Quote(twice->first), " twice"),
                  "remove one");
  out = std::move(table);
  return true;
}

bool Scanner::ParseString(Literal& out, char quote) {
  const size_t start = at_ - 1;
  std::string text;
  while (at_ < text_.size() && text_[at_] != quote) {
    char c = text_[at_++];
    if (c == '\\' && at_ < text_.size()) {
      const size_t which = std::string_view("\\'\"nrt").find(text_[at_++]);
      if (which == std::string_view::npos) {
        return FailAt(at_ - 2, "unknown escape", R"(the escapes are \\ \' \" \n \r and \t)");
      }
      c = "\\'\"\n\r\t"[which];
    }
    text += c;
  }
  if (at_ == text_.size()) return FailAt(start, "this string has no closing quote");
  ++at_;
  out = std::move(text);
  return true;
}

}  // namespace lazyplug::manifest
