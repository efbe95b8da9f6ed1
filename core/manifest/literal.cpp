#include <algorithm>
#include <lazyplug/literal.hpp>

namespace lazyplug {

const Literal& Literal::operator[](std::string_view key) const {
  static const Literal& none = *new Literal;
  if (const auto* table = get_if<Table>()) {
    for (const auto& [name, value] : *table) {
      if (name == key) return value;
    }
  }
  return none;
}

bool Literal::Contains(const Literal& item) const {
  const auto* list = get_if<List>();
  return list != nullptr && std::find(list->begin(), list->end(), item) != list->end();
}

bool Literal::operator==(const Literal& other) const { return variant_ == other.variant_; }

}  // namespace lazyplug
