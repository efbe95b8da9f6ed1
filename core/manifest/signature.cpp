#include "manifest/signature.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/text.hpp"
#include "manifest/names.hpp"
#include "manifest/types.hpp"

namespace lazyplug::manifest {
namespace {

using base::Cat;
using base::Quote;

// Every method that returns bool has recorded the error when it returns false.
class SignatureParser {
 public:
  SignatureParser(std::string_view text, Names names) : text_(text), names_(names) {}
  SignatureError& error() { return error_; }

  bool Parse(Signature& out) {
    if (!Expect("(") || !ParseParameters(out.parameters)) return false;
    if (!Eat("->")) return Fail("expected '->' and the result's type", "write '-> None' for no result");
    if (!(Eat("(") ? ParseTuple(out.result) : ParseType(out.result, 0))) return false;
    return Next() == text_.size() || Fail("there is text after the result's type");
  }

 private:
  // Skips white space, and returns the offset of what follows.
  size_t Next() {
    while (at_ < text_.size() && (text_[at_] == ' ' || (text_[at_] >= '\t' && text_[at_] <= '\r'))) ++at_;
    return at_;
  }
  bool Eat(std::string_view token) {
    if (!StartsWithToken(text_.substr(Next()), token)) return false;
    at_ += token.size();
    return true;
  }
  std::string_view Word() {
    const size_t start = Next();
    while (at_ < text_.size() && IsWordCharacter(text_[at_])) ++at_;
    return text_.substr(start, at_ - start);
  }
  bool Expect(std::string_view token) { return Eat(token) || Fail(Cat("expected '", token, "'")); }
  bool Fail(std::string message, std::string help = {}) {
    return FailAt(Next(), std::move(message), std::move(help));
  }
  bool FailAt(size_t offset, std::string message, std::string help = {}) {
    error_ = {offset, std::move(message), std::move(help)};
    if (error_.help.empty()) error_.help = "write it as in Python: (x: tensor, *, bits: int = 8) -> tensor";
    return false;
  }
  bool FailUnknown(size_t offset, std::string message, std::string help) {
    FailAt(offset, std::move(message), std::move(help));
    error_.unknown_type = true;
    return false;
  }

  bool ParseParameters(std::vector<Parameter>& parameters) {
    parameters.reserve(std::min<size_t>(std::ranges::count(text_, ',') + 1, kMaxParameters));
    std::optional<size_t> first_keyword;
    while (!Eat(")")) {
      const size_t start = Next();
      if (Eat("*")) {
        if (first_keyword) return FailAt(start, "there is a second '*'");
        if (!Eat(",")) return FailAt(start, "'*' must stand alone, with parameters after it");
        first_keyword = parameters.size();
        continue;
      }
      if (parameters.size() == kMaxParameters) {
        return Fail(Cat("there are more than ", kMaxParameters, " parameters"), "pass a list or a handle");
      }
      Parameter parameter{.keyword_only = first_keyword.has_value()};
      if (!ParseParameter(parameter)) return false;
      if (!parameter.name.empty() && std::ranges::count(parameters, parameter.name, &Parameter::name) > 0) {
        return FailAt(start, Cat("two parameters are called '", parameter.name, "'"), "rename one");
      }
      if (!first_keyword && !parameter.default_value && !parameters.empty() &&
          parameters.back().default_value) {
        return FailAt(start, "a parameter without a default follows one with a default",
                      "give it a default, move it forward, or put '*' before it");
      }
      parameters.push_back(std::move(parameter));
      if (Eat(",")) continue;
      if (!Eat(")")) return Fail("expected ',' or ')'");
      break;
    }
    return first_keyword != parameters.size() || Fail("'*' must stand alone, with parameters after it");
  }

  bool ParseParameter(Parameter& out) {
    const size_t start = Next();
    const std::string_view name = Word();
    if (Eat(":")) {
      if (const std::string_view why = CheckIdentifier(name); !why.empty()) {
        return FailAt(start, Cat(Quote(name), " cannot name a parameter: ", why), "rename it");
      }
      out.name = name;
    } else if (names_ == Names::kRequired) {
      return FailAt(start, "expected a parameter as 'name: type'");
    } else {
      at_ = start;
    }
    if (!ParseType(out.type, 0)) return false;
    if (!Eat("=")) return true;
    const size_t default_start = Next();
    if (!ParseLiteral(out.default_value.emplace(), 0)) return false;
    return Fits(*out.default_value, out.type) ||
           FailAt(default_start, Cat("the default of '", out.name, "' is not of type ", out.type.ToString()),
                  KindOf(*out.default_value) == LAZYPLUG_NONE ? "add '| None' to the type"
                                                              : "change the default or the type");
  }

  bool ParseTuple(Type& out) {
    out.kinds = KindBit(LAZYPLUG_TUPLE);
    do {
      if (!out.items.empty() && Eat(")")) return true;
      if (!ParseType(out.items.emplace_back(), 0)) return false;
    } while (Eat(","));
    return Expect(")");
  }

  bool ParseType(Type& out, int depth) {
    do {
      const size_t start = Next();
      std::string_view word = Word();
      if (word == "mut") {
        out.writable = true;
        word = Word();
        if (word != "tensor") return FailAt(start, "only a tensor can be 'mut'");
      }
      uint32_t kinds = word == "scalar" ? KindBit(LAZYPLUG_INT) | KindBit(LAZYPLUG_FLOAT) : 0;
      for (uint32_t kind = LAZYPLUG_NONE; kind <= LAZYPLUG_LIST && kinds == 0; ++kind) {
        const std::string_view name = KindName(kind);
        if (word.size() == name.size() && StartsWithToken(word, name)) kinds = KindBit(kind);
      }
      if (word.empty()) return Fail("expected a type");
      if (kinds == 0) {
        static constexpr std::string_view kTypes[] = {"None", "bool",  "int",    "float",  "scalar",
                                                      "str",  "bytes", "tensor", "handle", "list"};
        return FailUnknown(start, Cat("unknown type ", Quote(word)),
                           base::Suggest(word, kTypes,
                                         "the types are bool, int, float, scalar, str, bytes, tensor, "
                                         "handle, list[T] and None"));
      }
      if ((out.kinds & kinds) != 0) return FailAt(start, Cat(Quote(word), " is already part of this type"));
      out.kinds |= kinds;
      if (word == "tensor" && Eat("[") && !ParseDTypes(out.dtypes)) return false;
      if (word == "list") {
        if (depth == kMaxListDepth)
          return FailAt(start, Cat("lists nest more than ", kMaxListDepth, " deep"));
        if (!Expect("[") || !ParseType(out.items.emplace_back(), depth + 1) || !Expect("]")) return false;
      }
    } while (Eat("|"));
    return true;
  }

  bool ParseDTypes(std::vector<DType>& out) {
    const std::span<const NamedDType> known = KnownDTypes();
    do {
      const size_t start = Next();
      const std::string_view word = Word();
      if (word.empty()) return Fail("expected a dtype");
      const auto found = std::ranges::find(known, word, &NamedDType::name);
      if (found == known.end()) {
        std::vector<std::string_view> names;
        for (const NamedDType& named : known) names.push_back(named.name);
        return FailUnknown(start, Cat("unknown dtype ", Quote(word)),
                           base::Suggest(word, names, "spell it as NumPy does: float32, int8, bool"));
      }
      if (std::ranges::count(out, found->dtype) == 0) out.push_back(found->dtype);
    } while (Eat("|"));
    return Expect("]");
  }

  bool ParseLiteral(Literal& out, int depth) {
    const size_t start = Next();
    if (Eat("\"") || Eat("'")) return ParseString(out, text_[start]);
    if (depth < kMaxListDepth && Eat("[")) {
      Literal::List list;
      while (!Eat("]")) {
        if (!ParseLiteral(list.emplace_back(), depth + 1)) return false;
        if (Eat(",")) continue;
        if (!Expect("]")) return false;
        break;
      }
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
    return FailAt(start, "expected a literal default",
                  "write None, True, False, a 64-bit number, a string in quotes or a list of these");
  }

  template <class Number>
  static bool ParseNumber(std::string_view token, Literal& out) {
    Number number{};
    const auto [end, error] = std::from_chars(token.data(), token.data() + token.size(), number);
    out = number;
    return error == std::errc() && end == token.data() + token.size();
  }

  bool ParseString(Literal& out, char quote) {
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

  std::string_view text_;
  Names names_;
  size_t at_ = 0;
  SignatureError error_;
};

}  // namespace

std::optional<Signature> ParseSignature(std::string_view text, Names names, SignatureError* error) {
  SignatureParser parser(text, names);
  Signature signature;
  if (parser.Parse(signature)) return signature;
  if (error != nullptr) *error = std::move(parser.error());
  return std::nullopt;
}

bool SpellsSameTypes(std::string_view signature, std::string_view bare) {
  auto skip_to = [&](std::string_view ends) {
    signature.remove_prefix(std::min(signature.find_first_of(ends), signature.size()));
  };
  char previous = 0;
  for (bool in_parameters = true; !signature.empty();) {
    const char c = signature[0];
    const bool opens_dtypes = std::exchange(previous, c) == 'r' && c == '[';  // "tensor[", not "list["
    signature.remove_prefix(1);
    if (c == '=') {
      skip_to(",)'\"[");
      if (signature.starts_with('[')) return false;
      if (signature.starts_with('"') || signature.starts_with('\'')) {
        const size_t end = signature.find(signature[0], 1);
        if (signature.find('\\') < end) return false;
        signature.remove_prefix(end + 1);
      }
    } else if (opens_dtypes) {
      signature.remove_prefix(signature.find(']') + 1);
    } else if (c != ' ') {
      while (bare.starts_with(' ')) bare.remove_prefix(1);
      if (!bare.starts_with(c)) return false;
      bare.remove_prefix(1);
      in_parameters = in_parameters && c != ')';
      if (in_parameters && (c == '(' || c == ',') && !signature.starts_with(')')) {
        signature.remove_prefix(signature.find(':') + 1);
      }
    }
  }
  return bare.empty();
}

}  // namespace lazyplug::manifest
