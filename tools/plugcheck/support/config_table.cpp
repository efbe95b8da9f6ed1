#include "plugcheck/support/config_table.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "platform/path.hpp"
#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/location.hpp"
#include "plugcheck/support/paths.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck {

void ConfigTable::AllowOnly(const std::vector<std::string_view>& keys) const {
  for (const std::string& key : Keys()) {
    if (std::ranges::find(keys, key) != keys.end()) continue;
    Fail(key, "unknown key " + Quoted(key) + "; " +
                  lazyplug::base::Suggest(
                      key, keys, "the keys here are " + Enumerate({keys.begin(), keys.end()}, keys.size())));
  }
}

std::vector<std::string> ConfigTable::Keys() const {
  std::vector<std::string> keys;
  for (const auto& entry : *table_) keys.emplace_back(entry.first.str());
  return keys;
}

std::optional<std::string> ConfigTable::String(std::string_view key) const {
  const toml::node* node = table_->get(key);
  if (node != nullptr && !node->is_string()) Fail(key, Quoted(key) + " must be a string, in quotes");
  return node == nullptr ? std::nullopt : node->value_exact<std::string>();
}

std::string ConfigTable::RequiredString(std::string_view key) const {
  if (!table_->contains(key)) Fail(key, "this table needs the key " + Quoted(key));
  return *String(key);
}

std::vector<std::string> ConfigTable::Strings(std::string_view key) const {
  std::vector<std::string> strings;
  if (!table_->contains(key)) return strings;
  const toml::array* array = table_->get_as<toml::array>(key);
  if (array == nullptr || !(array->empty() || array->is_homogeneous(toml::node_type::string))) {
    Fail(key, Quoted(key) + R"( must be a list of strings, such as ["a", "b"])");
  }
  for (const toml::node& item : *array) strings.push_back(item.as_string()->get());
  return strings;
}

std::optional<std::uint32_t> ConfigTable::Number(std::string_view key) const {
  if (!table_->contains(key)) return std::nullopt;
  const std::int64_t number = table_->get(key)->value_exact<std::int64_t>().value_or(-1);
  if (number < 0 || number > UINT32_MAX) Fail(key, Quoted(key) + " must be a whole number, 0 or more");
  return number;
}

std::optional<ConfigTable> ConfigTable::Table(std::string_view key) const {
  if (!table_->contains(key)) return std::nullopt;
  const toml::table* table = table_->get_as<toml::table>(key);
  if (table == nullptr) Fail(key, Quoted(key) + " must be a table");
  return ConfigTable(*table, file_);
}

std::vector<ConfigTable> ConfigTable::Tables(std::string_view key) const {
  std::vector<ConfigTable> tables;
  if (!table_->contains(key)) return tables;
  const toml::array* array = table_->get_as<toml::array>(key);
  if (array == nullptr || !(array->empty() || array->is_array_of_tables())) {
    Fail(key, Quoted(key) + " must be a list of tables, each under [[" + std::string(key) + "]]");
  }
  for (const toml::node& item : *array) tables.emplace_back(*item.as_table(), file_);
  return tables;
}

std::string ConfigTable::Resolve(std::string_view path) const {
  return NormalPath(JoinPath(FolderOf(file_), lazyplug::platform::WithSlashes(std::string(path))));
}

std::string ConfigTable::Place(std::string_view key) const {
  const auto entry = table_->find(key);
  const toml::source_position begin =
      (entry == table_->end() ? table_->source() : entry->first.source()).begin;
  return Location{file_, begin.line, begin.column}.ToString();
}

void ConfigTable::Fail(std::string_view key, const std::string& message) const {
  throw Failure(Place(key) + ": " + message);
}

}  // namespace plugcheck
