// Dotted module names.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "plugcheck/base/text.hpp"

namespace plugcheck::python {

// "a", "a.b" and "c" of "a.b.c". A top-level name has an empty parent.
inline std::string_view TopOf(std::string_view name) { return name.substr(0, name.find('.')); }
inline std::string_view ParentOf(std::string_view name) {
  const std::size_t dot = name.rfind('.');
  return name.substr(0, dot == std::string_view::npos ? 0 : dot);
}
inline std::string_view LastPartOf(std::string_view name) { return name.substr(name.rfind('.') + 1); }

// What `level` dots and then `name` mean inside `package`; nothing if that is above its top.
std::optional<std::string> AbsoluteName(std::string_view package, std::size_t level, std::string_view name);
// The same for a name that has its leading dots.
std::optional<std::string> AbsoluteName(std::string_view package, std::string_view name);

// Whether the name is in a standard module that CPython 3.8 to 3.15 all have on Linux.
bool IsStandardModule(std::string_view name);

}  // namespace plugcheck::python
