#include "manifest/fields.hpp"

#include <sstream>

#include "base/text.hpp"

namespace lazyplug::manifest {
namespace {

std::string_view TypeName(toml::node_type type) {
  switch (type) {
    case toml::node_type::table:
      return "a table";
    case toml::node_type::array:
      return "an array";
    case toml::node_type::string:
      return "a string";
    case toml::node_type::integer:
      return "an integer";
    case toml::node_type::floating_point:
      return "a float";
    case toml::node_type::boolean:
      return "true or false";
    default:
      return "a date or time";
  }
}

}  // namespace

// The pre-scan has bounded the depth.
Literal ToLiteral(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* number = node.as_integer()) return number->get();
  if (const auto* number = node.as_floating_point()) return number->get();
  if (const auto* flag = node.as_boolean()) return flag->get();
  if (const auto* array = node.as_array()) {
    Literal::List list;
    list.reserve(array->size());
    for (const toml::node& item : *array) list.push_back(ToLiteral(item));
    return list;
  }
  if (const auto* table = node.as_table()) {
    Literal::Table pairs;
    pairs.reserve(table->size());
    for (const auto& [key, value] : *table) pairs.emplace_back(key.str(), ToLiteral(value));
    return pairs;
  }
  std::ostringstream text;
  if (const auto* date = node.as_date()) text << date->get();
  if (const auto* time = node.as_time()) text << time->get();
  if (const auto* both = node.as_date_time()) text << both->get();
  return text.str();
}

void FieldReader::Report(Position position, std::string message, std::string help, Diagnostic::Kind kind) {
  diagnostics_.push_back({kind, position, std::move(message), std::move(help)});
}

void FieldReader::Unknown(const toml::key& key, std::string_view where,
                          std::span<const std::string_view> known, std::string help) {
  if (help.empty()) {
    const std::vector<std::string> names(known.begin(), known.end());
    help = base::Suggest(key.str(), known, base::Cat("the keys here are ", base::Join(names, ", ")));
  }
  Report(PositionOf(key), base::Cat("unknown key ", base::Quote(key.str()), " ", where), std::move(help),
         Diagnostic::Kind::kUnknownKey);
}

bool FieldReader::Is(const toml::node& node, toml::node_type type, std::string_view name,
                     std::string_view help) {
  if (node.type() == type) return true;
  if (help.empty() && type == toml::node_type::string && node.is_value()) help = "put it in quotes";
  if (help.empty() && type != toml::node_type::table && node.is_string()) help = "remove the quotes";
  Report(PositionOf(node),
         base::Cat(base::Quote(name), " must be ", TypeName(type), ", not ", TypeName(node.type())),
         help.empty() ? base::Cat("make it ", TypeName(type)) : std::string(help));
  return false;
}

const toml::table* FieldReader::Table(const toml::node& node, std::string_view name) {
  if (const toml::table* table = node.as_table()) return table;
  Is(node, toml::node_type::table, name,
     node.is_array_of_tables() ? "write its header in single brackets"
                               : "write it under a header, with one `key = value` a line");
  return nullptr;
}

const std::string* FieldReader::String(const toml::node& node, std::string_view name, std::string_view help) {
  if (!Is(node, toml::node_type::string, name, help)) return nullptr;
  const std::string& text = node.as_string()->get();
  if (text.find('\0') == std::string::npos) return &text;
  Report(PositionOf(node), base::Cat(base::Quote(name), " holds a NUL character"), "remove it");
  return nullptr;
}

bool FieldReader::Has(const toml::table& table, std::string_view key, std::string_view where,
                      std::string_view example) {
  if (table.contains(key)) return true;
  Report(PositionOf(table), base::Cat(where, " has no '", key, "'"), base::Cat("add ", key, " = ", example));
  return false;
}

bool FieldReader::Valid(Position position, std::string_view text, std::string_view what, std::string_view why,
                        std::string_view help) {
  if (why.empty()) return true;
  Report(position, base::Cat(base::Quote(text), " is not a valid ", what, ": ", why), std::string(help));
  return false;
}

}  // namespace lazyplug::manifest
