#include "manifest/signature.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/text.hpp"
#include "manifest/names.hpp"
#include "manifest/records.hpp"
#include "manifest/scanner.hpp"
#include "manifest/types.hpp"

namespace lazyplug::manifest {
namespace {

using base::Cat;
using base::Quote;

constexpr char kCallableHelp[] = "write it as callable[(int, str) -> bool]";

// Zero for a word that names no built-in type.
uint32_t KindsOfWord(std::string_view word) {
  if (word == "scalar") return KindBit(LAZYPLUG_INT) | KindBit(LAZYPLUG_FLOAT);
  for (uint32_t kind = LAZYPLUG_NONE; kind <= LAZYPLUG_CALLABLE; ++kind) {
    const std::string_view name = KindName(kind);
    if (word.size() == name.size() && StartsWithToken(word, name)) return KindBit(kind);
  }
  return 0;
}

class SignatureParser : public Scanner {
 public:
  SignatureParser(std::string_view text, Names names, Records* records)
      : Scanner(text), names_(names), records_(records) {}
  const Extent& extent() const { return extent_; }

  bool ParseWhole(Signature& out) {
    return ParseFunction(out, 0) && (Next() == text_.size() || Fail("there is text after the result's type"));
  }
  bool ParseWholeField(Parameter& out, int depth) {
    return ParseType(out.type, depth) && ParseDefault(out) &&
           (Next() == text_.size() || Fail("there is text after the type"));
  }

 private:
  // Past depth 0, it is a callable's.
  bool ParseFunction(Signature& out, int depth) {
    if (!Expect("(")) return false;
    auto of_callable = [&] {
      if (out.parameters.size() == kMaxParameters) return FailForParameters();
      Parameter& parameter = out.parameters.emplace_back();
      const size_t start = Next();
      if (const std::string_view name = Word(); Eat(":")) {
        parameter.name = name;
      } else {
        at_ = start;
      }
      if (!ParseType(parameter.type, depth)) return false;
      return !Eat("=") || FailAt(at_ - 1, "a callable's parameters have no defaults", kCallableHelp);
    };
    if (!(depth == 0 ? ParseParameters(out.parameters) : ParseUpTo(")", of_callable))) return false;
    if (!Eat("->")) return Fail("expected '->' and the result's type", "write '-> None' for no result");
    return ParseType(out.result, depth);
  }

  bool FailForParameters() {
    return Fail(Cat("there are more than ", kMaxParameters, " parameters"), "pass a list or a record");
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
      if (parameters.size() == kMaxParameters) return FailForParameters();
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
    return ParseType(out.type, 0) && ParseDefault(out);
  }

  bool ParseDefault(Parameter& out) {
    if (!Eat("=")) return true;
    const size_t default_start = Next();
    if (!ParseLiteral(out.default_value.emplace(), 0)) return false;
    return Fits(*out.default_value, out.type) ||
           FailAt(default_start, Cat("the default of '", out.name, "' is not of type ", out.type.ToString()),
                  out.type.Allows(LAZYPLUG_OBJECT) ? "an object's default is no list or dict; use None"
                  : KindOf(*out.default_value) == LAZYPLUG_NONE ? "add '| None' to the type"
                                                                : "change the default or the type");
  }

  bool ParseType(Type& out, int depth) {
    do {
      if (!ParseAlternative(out, depth)) return false;
    } while (Eat("|"));
    return true;
  }

  bool ParseAlternative(Type& out, int depth) {
    const size_t start = Next();
    ++extent_.size;
    if (!out.Allows(LAZYPLUG_OBJECT) && Eat("("))
      return AddNesting(out, LAZYPLUG_TUPLE, start, depth) && ParseMembers(out, ")", depth + 1);
    std::string_view word = Word();
    if (word.empty()) return Fail("expected a type");
    if (word == "mut") {
      out.writable = true;
      word = Word();
      if (word != "tensor") return FailAt(start, "only a tensor can be 'mut'");
    }
    if (names_ == Names::kOptional && Eat("{"))
      return AddNesting(out, LAZYPLUG_DICT, start, depth) && ParseFields(word, out, depth + 1);
    if (word == "object" || out.Allows(LAZYPLUG_OBJECT)) {
      const bool alone = word == "object" ? out.kinds <= KindBit(LAZYPLUG_NONE) : word == "None";
      out.kinds = detail::kObjectKinds;
      return alone || FailAt(start, "'object' is any value already", "let it stand alone");
    }
    const uint32_t kinds = KindsOfWord(word);
    if (kinds == 0) return UseRecord(word, out, start, depth);
    if (kinds >= KindBit(LAZYPLUG_LIST) && kinds != KindBit(LAZYPLUG_FILE_PATH)) {
      const auto kind = static_cast<uint32_t>(std::countr_zero(kinds));
      return AddNesting(out, kind, start, depth) && Expect("[") && ParseInside(out, kind, depth + 1);
    }
    if ((out.kinds & kinds) != 0) return FailAt(start, Cat(Quote(word), " is already part of this type"));
    out.kinds |= kinds;
    return word != "tensor" || !Eat("[") || ParseDTypes(out.dtypes);
  }

  bool AddNesting(Type& out, uint32_t kind, size_t start, int depth) {
    const bool sequence = kind == LAZYPLUG_LIST || kind == LAZYPLUG_TUPLE;
    if (sequence ? out.Allows(LAZYPLUG_LIST) || out.Allows(LAZYPLUG_TUPLE) : out.Allows(kind)) {
      const char* what = sequence ? "list or tuple" : kind == LAZYPLUG_DICT ? "dict or record" : "callable";
      return FailAt(start, Cat("a ", what, " is already part of this type"),
                    "give each a parameter or a field of its own");
    }
    out.kinds |= KindBit(kind);
    return Reach(depth + 1, start);
  }

  bool Reach(int depth, size_t start) {
    extent_.depth = std::max(extent_.depth, depth);
    return depth <= kMaxTypeDepth ||
           FailAt(start, Cat("types nest more than ", kMaxTypeDepth, " deep"), "flatten them");
  }

  // From after the opening bracket to after the closing one.
  bool ParseInside(Type& out, uint32_t kind, int depth) {
    if (kind == LAZYPLUG_TUPLE) return ParseMembers(out, "]", depth);
    if (kind == LAZYPLUG_LIST) return ParseType(out.items.emplace_back(), depth) && Expect("]");
    if (kind == LAZYPLUG_CALLABLE) {
      const auto callable = std::make_shared<Signature>();
      out.callable = callable;
      if (ParseFunction(*callable, depth)) return Expect("]");
      if (error().help.empty()) error().help = kCallableHelp;
      return false;
    }
    const size_t key = Next();
    if (Word() != "str") return FailAt(key, "a dict's keys are str", "for other keys, use a list of tuples");
    const auto values = std::make_shared<Type>();
    out.values = values;
    return Expect(",") && ParseType(*values, depth) && Expect("]");
  }

  bool ParseMembers(Type& out, std::string_view close, int depth) {
    return ParseUpTo(close, [&] { return ParseType(out.items.emplace_back(), depth); });
  }

  // A record that is written out, as C++ code does it: "Options{quality: int}".
  bool ParseFields(std::string_view name, Type& out, int depth) {
    const auto record = std::make_shared<Record>(Record{std::string(name), {}});
    out.record = record;
    return ParseUpTo("}", [&] {
      const size_t start = Next();
      const std::string_view field = Word();
      if (!CheckFieldName(field).empty() || FindField(*record, field) != nullptr ||
          record->fields.size() == kMaxFields)
        return FailAt(start, Cat("expected one of at most ", kMaxFields, " different fields"));
      return Expect(":") && ParseType(record->fields.emplace_back(Parameter{std::string(field)}).type, depth);
    });
  }

  bool UseRecord(std::string_view name, Type& out, size_t start, int depth) {
    if (records_ == nullptr || !CheckRecordName(name).empty()) return FailForWord(name, start);
    if (!Reach(depth + 1, start)) return false;
    const Records::Entry* entry = records_->Find(name, depth + 1);
    if (entry == nullptr) return FailForWord(name, start);
    if (entry->faulty != nullptr) {
      FailAt(start, Cat("the record ", Quote(name), " cannot be used"),
             Cat("correct its field ", Quote(entry->faulty->name)));
      error().unknown_type = entry->error.unknown_type;
      return false;
    }
    if (!entry->record)
      return FailAt(start, Cat("the record ", Quote(name), " contains itself"),
                    "refer to others by their place in a list, or use a handle");
    out.record = entry->record;
    extent_.size += entry->extent.size;
    return AddNesting(out, LAZYPLUG_DICT, start, depth) && Reach(depth + 1 + entry->extent.depth, start);
  }

  bool FailForWord(std::string_view word, size_t start) {
    std::vector<std::string_view> known = {"None", "bool",  "int",  "float",    "scalar",
                                           "str",  "bytes", "path", "tensor",   "handle",
                                           "list", "tuple", "dict", "callable", "object"};
    if (records_ != nullptr) std::ranges::copy(records_->SomeNames(), std::back_inserter(known));
    return FailUnknown(
        start, Cat("unknown type ", Quote(word)),
        base::Suggest(
            word, known,
            CheckRecordName(word).empty()
                ? Cat("declare it under [records.", word, "]")
                : "the types are bool, int, float, scalar, str, bytes, path, tensor, handle, "
                  "list[T], (A, B), dict[str, T], callable[(A) -> R], object, None and the records"));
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

  Names names_;
  Records* records_;
  Extent extent_;
};

}  // namespace

std::optional<Signature> ParseSignature(std::string_view text, Names names, SignatureError* error,
                                        Records* records) {
  SignatureParser parser(text, names, records);
  Signature signature;
  if (parser.ParseWhole(signature)) return signature;
  if (error == nullptr) return std::nullopt;
  *error = std::move(parser.error());
  if (error->help.empty()) error->help = "write it as in Python: (x: tensor, *, bits: int = 8) -> tensor";
  return std::nullopt;
}

bool ParseField(std::string_view text, int depth, Records& records, Parameter& field, Extent& extent,
                SignatureError& error) {
  SignatureParser parser(text, Names::kRequired, &records);
  if (!parser.ParseWholeField(field, depth)) {
    error = std::move(parser.error());
    if (error.help.empty()) error.help = "write a type, and perhaps a default: \"int = 90\"";
    return false;
  }
  extent = {std::max(extent.depth, parser.extent().depth - depth), extent.size + parser.extent().size};
  if (extent.size <= kMaxRecordSize) return true;
  error = {0, Cat("written out, the record has more than ", kMaxRecordSize, " types"), "use lists or dicts"};
  return false;
}

bool SpellsSameTypes(std::string_view signature, std::string_view bare) {
  auto skip_to = [&](std::string_view ends) {
    signature.remove_prefix(std::min(signature.find_first_of(ends), signature.size()));
  };
  char previous = 0;
  int depth = 0;
  for (bool in_parameters = true; !signature.empty();) {
    const char c = signature[0];
    const bool opens_dtypes = std::exchange(previous, c) == 'r' && c == '[';  // "tensor[", not "list["
    signature.remove_prefix(1);
    if (c == '=') {
      skip_to(",)'\"[({");
      if (signature.find_first_of("[({") == 0) return false;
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
      depth += c == '(' || c == '[' ? 1 : c == ')' || c == ']' ? -1 : 0;
      in_parameters = in_parameters && depth > 0;
      if (in_parameters && depth == 1 && (c == '(' || c == ',') && !signature.starts_with(')')) {
        signature.remove_prefix(signature.find(':') + 1);
      }
    }
  }
  return bare.empty();
}

}  // namespace lazyplug::manifest
