// Relations between types, and between signatures.
#pragma once

#include <lazyplug/literal.hpp>
#include <lazyplug/signature.hpp>
#include <span>
#include <string>
#include <string_view>

namespace lazyplug::manifest {

struct NamedDType {
  std::string_view name;
  DType dtype;
};
std::span<const NamedDType> KnownDTypes();

constexpr uint32_t KindBit(uint32_t kind) { return 1U << kind; }
// "str", "tensor".
std::string_view KindName(uint32_t kind);
// The kind of value that a literal becomes, unless its type says otherwise.
uint32_t KindOf(const Literal& literal);

// Null if it has none of that name.
const Parameter* FindField(const Record& record, std::string_view name);

// Whether a parameter of that type takes the literal. An int will do for a float, a string for a path and a
// list for a tuple.
bool Fits(const Literal& literal, const Type& type);

// Why a caller who expects `expected` cannot call `actual`, or nothing.
std::string CheckCallable(const Signature& actual, const Signature& expected);

// Whether a library's signature, which may leave out names, defaults and dtypes, agrees with the manifest's.
// Records agree by their fields, in any order.
bool Agrees(const Signature& declared, const Signature& exported);

// Whether no caller could tell them apart: by a name, a default, a type or the order of a record's fields.
bool Identical(const Signature& a, const Signature& b);

}  // namespace lazyplug::manifest
