#include "manifest/types.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace lazyplug {
namespace manifest {
namespace {

// Whether everything of type `given` is a `wanted`. An argument is also checked at each call, so for one the
// dtypes need not be known yet, and an int can still become a float.
bool IsSubtype(const Type& given, const Type& wanted, bool argument) {
  uint32_t allowed = wanted.kinds;
  if (argument && wanted.Allows(LAZYPLUG_FLOAT)) allowed |= KindBit(LAZYPLUG_INT);
  if ((given.kinds & ~allowed) != 0) return false;
  if (given.Allows(LAZYPLUG_TENSOR)) {
    if (wanted.writable && !given.writable) return false;
    auto is_wanted = [&](DType dtype) { return std::ranges::count(wanted.dtypes, dtype) > 0; };
    const bool dtypes_fit = given.dtypes.empty() ? argument : std::ranges::all_of(given.dtypes, is_wanted);
    if (!wanted.dtypes.empty() && !dtypes_fit) return false;
  }
  return given.items.empty() ||
         std::ranges::equal(given.items, wanted.items,
                            [&](const Type& a, const Type& b) { return IsSubtype(a, b, argument); });
}

// C++ code returns its new tensors as writable, so `mut` plays no part in a result.
bool SameType(const Type& declared, const Type& exported, bool result) {
  return declared.kinds == exported.kinds && (result || declared.writable == exported.writable) &&
         (exported.dtypes.empty() || std::ranges::is_permutation(declared.dtypes, exported.dtypes)) &&
         std::ranges::equal(declared.items, exported.items,
                            [&](const Type& a, const Type& b) { return SameType(a, b, result); });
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
  static constexpr std::array<std::string_view, 10> kNames = {"None",  "bool",   "int",    "float", "str",
                                                              "bytes", "tensor", "handle", "list",  "tuple"};
  return kind < kNames.size() ? kNames[kind] : "a value of no known kind";
}

uint32_t KindOf(const Literal& literal) {
  constexpr std::array<uint32_t, std::variant_size_v<Literal::Variant>> kKinds = {
      LAZYPLUG_NONE, LAZYPLUG_BOOL, LAZYPLUG_INT, LAZYPLUG_FLOAT, LAZYPLUG_STR, LAZYPLUG_LIST, UINT32_MAX};
  return kKinds[literal.variant().index()];
}

bool Fits(const Literal& literal, const Type& type) {
  const uint32_t kind = KindOf(literal);
  if (kind == LAZYPLUG_INT && type.Allows(LAZYPLUG_FLOAT)) return true;
  if (!type.Allows(kind)) return false;
  const auto* list = literal.get_if<Literal::List>();
  return list == nullptr ||
         std::ranges::all_of(*list, [&](const Literal& item) { return Fits(item, type.items[0]); });
}

std::string CheckCallable(const Signature& actual, const Signature& expected) {
  const size_t given = expected.parameters.size();
  if (given > actual.parameters.size()) {
    return base::Cat("it takes ", actual.parameters.size(), " arguments, not ", given);
  }
  for (size_t i = 0; i < actual.parameters.size(); ++i) {
    const Parameter& parameter = actual.parameters[i];
    if (i >= given && !parameter.default_value) {
      return base::Cat("the parameter '", parameter.name, "' has no default");
    }
    if (i < given && !IsSubtype(expected.parameters[i].type, parameter.type, true)) {
      return base::Cat("the parameter '", parameter.name, "' is ", parameter.type.ToString(), ", not ",
                       expected.parameters[i].type.ToString());
    }
  }
  if (IsSubtype(actual.result, expected.result, false)) return {};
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

}  // namespace manifest

std::string Type::ToString() const {
  std::vector<std::string> parts, members;
  for (const Type& item : items) members.push_back(item.ToString());
  for (uint32_t kind = LAZYPLUG_BOOL; kind <= LAZYPLUG_TUPLE; ++kind) {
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
    }
    parts.push_back(std::move(part));
  }
  if (Allows(LAZYPLUG_NONE)) parts.emplace_back("None");
  return base::Join(parts, " | ");
}

}  // namespace lazyplug
