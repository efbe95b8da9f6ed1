#include "manifest/types.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "manifest/records.hpp"

namespace lazyplug {
namespace manifest {
namespace {

// Whether everything of type `given` is a `wanted`. An `argument` goes from the caller to what the manifest
// declares. It is also checked at each call, so its dtypes need not be known yet, and an int can still become
// a float.
class Subtyping {
 public:
  bool Holds(const Type& given, const Type& wanted, bool argument) {
    uint32_t allowed = wanted.kinds;
    if (argument && wanted.Allows(LAZYPLUG_FLOAT)) allowed |= KindBit(LAZYPLUG_INT);
    if (argument && wanted.Allows(LAZYPLUG_FILE_PATH)) allowed |= KindBit(LAZYPLUG_STR);
    if ((given.kinds & ~allowed) != 0) return false;
    if (given.Allows(LAZYPLUG_TENSOR)) {
      if (wanted.writable && !given.writable) return false;
      auto is_wanted = [&](DType dtype) { return std::ranges::count(wanted.dtypes, dtype) > 0; };
      const bool dtypes_fit = given.dtypes.empty() ? argument : std::ranges::all_of(given.dtypes, is_wanted);
      if (!wanted.dtypes.empty() && !dtypes_fit) return false;
    }
    if (given.values && !(wanted.values && Holds(*given.values, *wanted.values, argument))) return false;
    if (given.record && !(wanted.record && Holds(*given.record, *wanted.record, argument))) return false;
    if (given.callable && !Holds(*given.callable, *wanted.callable, argument)) return false;
    return (!given.Allows(LAZYPLUG_LIST) && !given.Allows(LAZYPLUG_TUPLE)) ||
           std::ranges::equal(given.items, wanted.items,
                              [&](const Type& a, const Type& b) { return Holds(a, b, argument); });
  }

  // If a record was at fault, how: two of one name look alike in a message.
  std::string detail;

 private:
  // Either side may have more fields. The manifest's need defaults then; a C++ struct has its own.
  bool Holds(const Record& given, const Record& wanted, bool argument) {
    if (&given == &wanted) return true;
    bool related = given.fields.empty() || wanted.fields.empty();
    for (const Parameter& field : wanted.fields) {
      const Parameter* same = FindField(given, field.name);
      related = related || same != nullptr;
      if (same == nullptr && argument && !field.default_value)
        return Blame(base::Cat("the field '", field.name, "' of ", wanted.name,
                               " has no default, and the caller lacks it"));
      if (same == nullptr || Holds(same->type, field.type, argument)) continue;
      const auto [declared, expected] = argument ? std::pair(&field, same) : std::pair(same, &field);
      return Blame(base::Cat("the field '", field.name, "' of ", (argument ? wanted : given).name, " is ",
                             declared->type.ToString(), ", not ", expected->type.ToString()));
    }
    return related || Blame("the two records have no field in common");
  }

  // A callable's arguments travel the other way.
  bool Holds(const Signature& given, const Signature& wanted, bool argument) {
    auto takes = [&](const Parameter& a, const Parameter& b) { return Holds(b.type, a.type, !argument); };
    return std::ranges::equal(given.parameters, wanted.parameters, takes) &&
           Holds(given.result, wanted.result, argument);
  }

  bool Blame(std::string why) {
    if (detail.empty()) detail = std::move(why);
    return false;
  }
};

template <class T, class Same>
bool BothOrNeither(const std::shared_ptr<T>& a, const std::shared_ptr<T>& b, const Same& same) {
  return a == b || (a && b && same(*a, *b));
}

// C++ code returns its new tensors as writable, so `mut` plays no part in a result.
bool SameType(const Type& declared, const Type& exported, bool result) {
  auto same = [&](const Type& a, const Type& b) { return SameType(a, b, result); };
  auto same_fields = [&](const Record& a, const Record& b) {
    return a.fields.size() == b.fields.size() && std::ranges::all_of(a.fields, [&](const Parameter& field) {
             const Parameter* other = FindField(b, field.name);
             return other != nullptr && same(field.type, other->type);
           });
  };
  return declared.kinds == exported.kinds && (result || declared.writable == exported.writable) &&
         (exported.dtypes.empty() || std::ranges::is_permutation(declared.dtypes, exported.dtypes)) &&
         std::ranges::equal(declared.items, exported.items, same) &&
         BothOrNeither(declared.values, exported.values, same) &&
         BothOrNeither(declared.record, exported.record, same_fields) &&
         BothOrNeither(declared.callable, exported.callable, Agrees);
}

bool FitsTable(const Literal::Table& table, const Type& type) {
  auto fits = [&](const Literal::Table::value_type& entry) {
    if (type.values) return Fits(entry.second, *type.values);
    const Parameter* field = FindField(*type.record, entry.first);
    return field != nullptr && Fits(entry.second, field->type);
  };
  auto is_set = [&](const Parameter& field) {
    return field.default_value ||
           std::ranges::count(table, field.name, &Literal::Table::value_type::first) > 0;
  };
  return std::ranges::all_of(table, fits) &&
         (type.values || std::ranges::all_of(type.record->fields, is_set));
}

}  // namespace

std::span<const NamedDType> KnownDTypes() {
  static constexpr NamedDType kKnown[] = {
      {"float32", kFloat32}, {"float16", kFloat16},     {"bfloat16", kBfloat16},    {"float64", kFloat64},
      {"int8", kInt8},       {"int16", kInt16},         {"int32", kInt32},          {"int64", kInt64},
      {"uint8", kUint8},     {"uint16", kUint16},       {"uint32", kUint32},        {"uint64", kUint64},
      {"bool", kBool},       {"complex64", kComplex64}, {"complex128", kComplex128}};
  return kKnown;
}

std::string_view KindName(uint32_t kind) {
  static constexpr std::array<std::string_view, 15> kNames = {
      "None", "bool",  "int",  "float", "str",      "bytes", "tensor", "handle",
      "list", "tuple", "dict", "path",  "callable", "list",  "object"};
  return kind < kNames.size() ? kNames[kind] : "a value of no known kind";
}

uint32_t KindOf(const Literal& literal) {
  constexpr std::array<uint32_t, std::variant_size_v<Literal::Variant>> kKinds = {
      LAZYPLUG_NONE, LAZYPLUG_BOOL, LAZYPLUG_INT, LAZYPLUG_FLOAT, LAZYPLUG_STR, LAZYPLUG_LIST, LAZYPLUG_DICT};
  return kKinds[literal.variant().index()];
}

const Parameter* FindField(const Record& record, std::string_view name) {
  const auto found = std::ranges::find(record.fields, name, &Parameter::name);
  return found == record.fields.end() ? nullptr : &*found;
}

bool Fits(const Literal& literal, const Type& type) {
  const uint32_t kind = KindOf(literal);
  const auto* list = literal.get_if<Literal::List>();
  if (kind == LAZYPLUG_INT && type.Allows(LAZYPLUG_FLOAT)) return true;
  if (kind == LAZYPLUG_STR && type.Allows(LAZYPLUG_FILE_PATH)) return true;
  if (list != nullptr && type.Allows(LAZYPLUG_TUPLE)) return std::ranges::equal(*list, type.items, Fits);
  if (!type.Allows(kind)) return false;
  if (const auto* table = literal.get_if<Literal::Table>()) return FitsTable(*table, type);
  return list == nullptr ||
         std::ranges::all_of(*list, [&](const Literal& item) { return Fits(item, type.items[0]); });
}

std::string CheckCallable(const Signature& actual, const Signature& expected) {
  Subtyping subtyping;
  const size_t given = expected.parameters.size();
  if (given > actual.parameters.size()) {
    return base::Cat("it takes ", actual.parameters.size(), " arguments, not ", given);
  }
  for (size_t i = 0; i < actual.parameters.size(); ++i) {
    const Parameter& parameter = actual.parameters[i];
    if (i >= given && !parameter.default_value) {
      return base::Cat("the parameter '", parameter.name, "' has no default");
    }
    if (i < given && !subtyping.Holds(expected.parameters[i].type, parameter.type, true)) {
      if (!subtyping.detail.empty())
        return base::Cat("in the parameter '", parameter.name, "', ", subtyping.detail);
      return base::Cat("the parameter '", parameter.name, "' is ", parameter.type.ToString(), ", not ",
                       expected.parameters[i].type.ToString());
    }
  }
  if (subtyping.Holds(actual.result, expected.result, false)) return {};
  if (!subtyping.detail.empty()) return "in the result, " + subtyping.detail;
  return base::Cat("the result is ", actual.result.ToString(), ", not ", expected.result.ToString());
}

bool Agrees(const Signature& declared, const Signature& exported) {
  auto same = [](const Parameter& a, const Parameter& b) {
    return SameType(a.type, b.type, false) && (b.name.empty() || a.name == b.name) &&
           (!b.default_value || a.default_value == b.default_value);
  };
  return std::ranges::equal(declared.parameters, exported.parameters, same) &&
         SameType(declared.result, exported.result, true);
}

bool Identical(const Signature& a, const Signature& b) {
  auto same = [](const Parameter& x, const Parameter& y) {
    return x.name == y.name && x.default_value == y.default_value && x.keyword_only == y.keyword_only &&
           x.type.ToString() == y.type.ToString();
  };
  auto same_record = [&](const Record* x, const Record* y) {
    return std::ranges::equal(x->fields, y->fields, same);
  };
  return std::ranges::equal(a.parameters, b.parameters, same) && a.result.ToString() == b.result.ToString() &&
         std::ranges::equal(RecordsIn(a), RecordsIn(b), same_record);
}

}  // namespace manifest

std::string Type::ToString() const {
  if (Allows(LAZYPLUG_OBJECT)) return "object";
  std::vector<std::string> parts, members;
  for (const Type& item : items) members.push_back(item.ToString());
  for (uint32_t kind = LAZYPLUG_BOOL; kind <= LAZYPLUG_CALLABLE; ++kind) {
    if (!Allows(kind)) continue;
    std::string part(manifest::KindName(kind));
    if (kind == LAZYPLUG_INT && Allows(LAZYPLUG_FLOAT)) {
      part = "scalar";
      kind = LAZYPLUG_FLOAT;
    } else if (kind == LAZYPLUG_TENSOR) {
      std::vector<std::string> names;
      names.reserve(dtypes.size());
      for (const DType dtype : dtypes) names.push_back(dtype.name());
      if (writable) part = "mut tensor";
      if (!names.empty()) part += base::Cat("[", base::Join(names, "|"), "]");
    } else if (kind == LAZYPLUG_LIST) {
      part = base::Cat("list[", base::Join(members, ", "), "]");
    } else if (kind == LAZYPLUG_TUPLE) {
      part = base::Cat("(", base::Join(members, ", "), ")");
    } else if (kind == LAZYPLUG_DICT) {
      part = record ? record->name : base::Cat("dict[str, ", values->ToString(), "]");
    } else if (kind == LAZYPLUG_CALLABLE) {
      std::vector<std::string> taken;
      taken.reserve(callable->parameters.size());
      for (const Parameter& parameter : callable->parameters) taken.push_back(parameter.type.ToString());
      part = base::Cat("callable[(", base::Join(taken, ", "), ") -> ", callable->result.ToString(), "]");
    }
    parts.push_back(std::move(part));
  }
  if (Allows(LAZYPLUG_NONE)) parts.emplace_back("None");
  return base::Join(parts, " | ");
}

}  // namespace lazyplug
