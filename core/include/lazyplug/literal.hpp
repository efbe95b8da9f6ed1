#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace lazyplug {

// A value written in a manifest: a setting, metadata or a parameter's default. Dates are kept as strings.
class Literal {
 public:
  using List = std::vector<Literal>;
  using Table = std::vector<std::pair<std::string, Literal>>;  // sorted by key
  using Variant = std::variant<std::monostate, bool, int64_t, double, std::string, List, Table>;

  Literal() = default;  // None
  Literal(bool flag) : variant_(flag) {}
  template <std::integral T>
  Literal(T number) : variant_(static_cast<int64_t>(number)) {}
  Literal(double number) : variant_(number) {}
  Literal(const char* text) : variant_(std::string(text)) {}
  Literal(std::string text) : variant_(std::move(text)) {}
  Literal(List list) : variant_(std::move(list)) {}
  Literal(Table table) : variant_(std::move(table)) {}

  const Variant& variant() const noexcept { return variant_; }
  // Null if it holds another type.
  template <class T>
  const T* get_if() const noexcept {
    return std::get_if<T>(&variant_);
  }
  // None if this is no table, or has no such key.
  const Literal& operator[](std::string_view key) const;
  // Whether this is a list with that item.
  bool Contains(const Literal& item) const;

  bool operator==(const Literal& other) const;

 private:
  Variant variant_;
};

}  // namespace lazyplug
