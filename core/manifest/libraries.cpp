#include "manifest/libraries.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "manifest/devices.hpp"
#include "manifest/names.hpp"

namespace lazyplug::manifest {

std::string LibraryReader::Library(const toml::table& table, std::string_view key, const toml::node& node) {
  const std::string* text = String(node, key);
  if (text == nullptr) return {};
  if (text->empty())
    Report(PositionOf(node), base::Cat("'", key, "' is empty"), "give a path relative to this file");
  if (key == "library" || text->empty()) return *text;
  if (table.contains("library")) {
    Report(PositionOf(node), "it has both `library` and `library_name`",
           "keep `library_name` for a file that is named as each system does, or `library` for an exact one");
  }
  const bool sound =
      Valid(PositionOf(node), *text, "library name", CheckLibraryName(*text),
            "write \"bin/sharpen\" for bin/libsharpen.so and bin/sharpen.dll, or give the exact file as "
            "`library`");
  return sound ? LibraryFile(*text) : *text;
}

void LibraryReader::NeedLibrary(const toml::table& table, std::string_view where, std::string_view tag) {
  if (!table.contains("library"))
    Has(table, "library_name", where, base::Cat("\"", manifest_.name, ".", tag, "\""));
}

void LibraryReader::ReadVariants(const toml::node& node) {
  static constexpr std::string_view kKeys[] = {"cpu", "library", "library_name"};
  if (!Is(node, toml::node_type::array, "variants", "write each header as [[variants]]")) return;
  manifest_.variants.reserve(node.as_array()->size());
  for (const toml::node& item : *node.as_array()) {
    const toml::table* table = Table(item, "variants");
    if (table == nullptr) continue;
    Manifest::Variant variant{.position = PositionOf(item)};
    Has(*table, "cpu", "this variant", "[\"avx2\"]");
    NeedLibrary(*table, "this variant", "avx2");
    for (const auto& [key, value] : *table) {
      if (NamesLibrary(key)) {
        variant.library = Library(*table, key, value);
      } else if (key != "cpu") {
        Unknown(key, "in [[variants]]", kKeys);
      } else if (Is(value, toml::node_type::array, key, "write a list, such as [\"avx2\", \"fma\"]")) {
        variant.cpu.reserve(value.as_array()->size());
        for (const toml::node& flag : *value.as_array()) {
          if (const std::string* text = String(flag, key)) variant.cpu.push_back(*text);
        }
        if (value.as_array()->empty()) {
          Report(PositionOf(value), "'cpu' is empty", "a library for every CPU belongs in [plugin]");
        }
      }
    }
    if (!variant.library.empty() && !variant.cpu.empty()) manifest_.variants.push_back(std::move(variant));
  }
}

std::vector<std::string> LibraryReader::FunctionNames(const toml::node& node, const toml::table* functions) {
  std::vector<std::string> names;
  if (!Is(node, toml::node_type::array, "functions", R"(write a list, such as ["encode", "decode"])"))
    return names;
  for (const toml::node& item : *node.as_array()) {
    const std::string* name = String(item, "functions");
    if (name == nullptr) continue;
    if (functions == nullptr || !functions->contains(*name)) {
      Report(PositionOf(item), base::Cat("the plugin has no function ", base::Quote(*name)),
             "list only functions that have a table under [functions]");
    }
    names.push_back(*name);
  }
  return names;
}

void LibraryReader::ReadDevices(const toml::table& devices, const toml::table* functions) {
  static constexpr std::string_view kKeys[] = {"library", "library_name", "functions"};
  const std::vector<std::string_view> known = DeviceNames();
  for (const auto& [name, node] : devices) {
    if (std::ranges::count(known, name.str()) == 0) {
      Unknown(name, "in [devices]", known);
      continue;
    }
    if (!Is(node, toml::node_type::table, name, "write it as a header: [devices.cuda]")) continue;
    Manifest::Device device{.name = std::string(name.str()), .position = PositionOf(name)};
    NeedLibrary(*node.as_table(), "this device", device.name);
    Has(*node.as_table(), "functions", "this device", "[\"encode\"]");
    for (const auto& [key, value] : *node.as_table()) {
      if (NamesLibrary(key)) {
        device.library = Library(*node.as_table(), key, value);
      } else if (key != "functions") {
        Unknown(key, base::Cat("in the device ", base::Quote(name)), kKeys);
      } else {
        device.functions = FunctionNames(value, functions);
      }
    }
    if (!device.library.empty()) manifest_.devices.push_back(std::move(device));
  }
}

}  // namespace lazyplug::manifest
