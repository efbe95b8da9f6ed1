#include "manifest/schema.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "manifest/libraries.hpp"
#include "manifest/names.hpp"
#include "manifest/records.hpp"
#include "manifest/signature.hpp"
#include "manifest/version.hpp"

namespace lazyplug::manifest {
namespace {

using base::Quote;
using Kind = Diagnostic::Kind;

constexpr std::string_view kTables[] = {"plugin",   "requires", "uses",     "variants", "functions",
                                        "provides", "config",   "metadata", "records",  "devices"};
constexpr std::string_view kPluginKeys[] = {"name",         "version", "description", "library",
                                            "library_name", "format",  "python"};

// Such as [Plugin], with a name in it.
bool IsMisspeltPluginTable(const toml::key& key, const toml::node& value) {
  return value.is_table() && value.as_table()->contains("name") &&
         base::Nearest(key.str(), kTables) == "plugin";
}

class SchemaReader : LibraryReader {
 public:
  explicit SchemaReader(Reading& out) : LibraryReader(out.manifest, out.diagnostics) {}

  void Read(const toml::table& root) {
    const toml::node* plugin = root.get("plugin");
    if (plugin != nullptr && plugin->is_table() && !ReadFormat(*plugin->as_table())) return;
    functions_ = root["functions"].as_table();
    Position stand_in{1, 1};
    const char* remedy = "add [plugin], with `name` and `version` under it";
    if (const toml::table* records = root["records"].as_table()) ReadRecords(*records);  // functions use them
    for (const auto& [key, value] : root) {
      const std::string_view name = key.str();
      if (name == "variants") {
        ReadVariants(value);
      } else if (plugin == nullptr && IsMisspeltPluginTable(key, value)) {
        stand_in = PositionOf(key);
        remedy = "did you mean 'plugin'?";
      } else if (std::ranges::count(kPluginKeys, name) > 0) {
        if (plugin != nullptr) Unknown(key, "at the top level", kTables, "move it under [plugin]");
      } else if (std::ranges::count(kTables, name) == 0) {
        Unknown(key, "at the top level", kTables);
      } else if (const toml::table* table = Table(value, name)) {
        if (name == "plugin") ReadPlugin(*table);
        if (name == "requires" || name == "uses") ReadDependencies(*table, name == "requires");
        if (name == "functions") ReadFunctions(*table);
        if (name == "provides") ReadProvides(*table);
        if (name == "config") ReadConfig(*table);
        if (name == "devices") ReadDevices(*table, functions_);
        if (name == "metadata") manifest_.metadata = ToLiteral(*table);
      }
    }
    if (plugin == nullptr) Report(stand_in, "there is no [plugin] table", remedy);
    if (!manifest_.python.empty() &&
        (!manifest_.library.empty() || !manifest_.variants.empty() || !manifest_.devices.empty())) {
      Report(manifest_.library_position, "it has both `python` and a library",
             "keep one; a plugin in Python can require a native one, and call it");
    }
    if (manifest_.library.empty() && manifest_.python.empty()) {
      manifest_.library = LibraryFile(manifest_.name);
      manifest_.library_position = manifest_.name_position;
    }
    std::ranges::sort(manifest_.dependencies, {}, &Manifest::Dependency::position);
    std::ranges::sort(manifest_.functions, {}, &Manifest::Function::position);
    std::ranges::sort(manifest_.provides, {}, &Manifest::Provided::position);
    std::ranges::sort(manifest_.devices, {}, &Manifest::Device::position);
  }

 private:
  // In a newer format nothing else can be trusted to mean what we think.
  bool ReadFormat(const toml::table& plugin) {
    const toml::node* node = plugin.get("format");
    if (node == nullptr || !Is(*node, toml::node_type::integer, "format")) return true;
    const int64_t format = node->as_integer()->get();
    if (format < 1) Report(PositionOf(*node), base::Cat("there is no format ", format), "write format = 1");
    if (format <= kFormat) return true;
    Report(PositionOf(*node),
           base::Cat("format ", format, " needs a newer lazyplug; this one reads format ", kFormat),
           "upgrade lazyplug, or install an earlier release of the plugin", Kind::kNewerFormat);
    return false;
  }

  void ReadPlugin(const toml::table& table) {
    if (!table.contains("name")) Has(table, "name", "[plugin]", base::Cat("\"", manifest_.name, "\""));
    Has(table, "version", "[plugin]", "\"1.0.0\"");
    for (const auto& [key, value] : table) {
      if (key == "name") {
        ReadName(value);
      } else if (key == "version") {
        constexpr std::string_view kHelp = "write three numbers in quotes, as in \"1.0.0\"";
        manifest_.version_position = PositionOf(value);
        const std::string* text = String(value, key, kHelp);
        std::string_view why;
        if (text != nullptr && ParseVersion(*text, &why)) manifest_.version = *text;
        if (text != nullptr) Valid(PositionOf(value), *text, "version", why, kHelp);
      } else if (key == "description") {
        if (const std::string* text = String(value, key)) manifest_.description = *text;
      } else if (NamesLibrary(key)) {
        manifest_.library = Library(table, key, value);
        manifest_.library_position = PositionOf(value);
      } else if (key == "python") {
        constexpr std::string_view kHelp = "write it as an import does: \"mylib.resample\"";
        manifest_.library_position = PositionOf(value);
        const std::string* text = String(value, key, kHelp);
        if (text != nullptr && Valid(PositionOf(value), *text, "module name", CheckModuleName(*text), kHelp))
          manifest_.python = *text;
      } else if (key != "format") {
        const bool misplaced = std::ranges::count(kTables, key.str()) > 0;
        Unknown(key, "in [plugin]", kPluginKeys,
                misplaced ? base::Cat("it is a table of its own: [", key.str(), "]") : "");
      }
    }
  }

  void ReadName(const toml::node& node) {
    manifest_.name_position = PositionOf(node);
    const std::string* name = String(node, "name");
    if (name == nullptr) return;
    if (Valid(PositionOf(node), *name, "plugin name", CheckPluginName(*name),
              "rename the plugin and its file") &&
        *name != manifest_.name) {
      Report(PositionOf(node),
             base::Cat("the name is '", *name, "', but the file is called ", Quote(manifest_.name + ".toml")),
             base::Cat("rename the file to ", *name, ".toml, or change the name"));
    }
  }

  void ReadDependencies(const toml::table& table, bool eager) {
    std::vector<Manifest::Dependency>& dependencies = manifest_.dependencies;
    const size_t earlier = dependencies.size();  // [requires] is read first, and in sorted order
    dependencies.reserve(earlier + table.size());
    for (const auto& [key, value] : table) {
      Manifest::Dependency dependency{std::string(key.str()), "*", eager, false, PositionOf(key)};
      const std::string& name = dependency.name;
      const bool interface = NamesInterface(name);
      bool ok = Valid(dependency.position, name, interface ? "interface id" : "plugin name",
                      interface ? CheckInterfaceId(name) : CheckPluginName(name),
                      "name a plugin, or an interface such as \"example.codec/1\"");
      ok = ReadRequirement(value, dependency) && ok;
      if (std::ranges::binary_search(std::span(dependencies).first(earlier), name, {},
                                     &Manifest::Dependency::name)) {
        Report(dependency.position, base::Cat("'", name, "' is in both [requires] and [uses]"),
               "keep one: what a plugin requires, it may also call");
      } else if (ok) {
        dependencies.push_back(std::move(dependency));
      }
    }
  }

  bool ReadRequirement(const toml::node& node, Manifest::Dependency& dependency) {
    static constexpr std::string_view kKeys[] = {"version", "optional"};
    constexpr std::string_view kHelp = R"(write a range in quotes, such as "^1.2", ">=1.1, <2" or "*")";
    const toml::node* range = &node;
    if (const toml::table* table = node.as_table()) {
      range = table->get("version");
      for (const auto& [key, value] : *table) {
        if (key == "optional" && Is(value, toml::node_type::boolean, key)) {
          dependency.optional = value.as_boolean()->get();
        } else if (key != "optional" && key != "version") {
          Unknown(key, base::Cat("in the dependency ", Quote(dependency.name)), kKeys);
        }
      }
    }
    if (range == nullptr) return true;
    const std::string* text = String(*range, dependency.name, kHelp);
    if (text == nullptr) return false;
    dependency.range = *text;
    return Valid(PositionOf(*range), *text, "version range", CheckRange(*text), kHelp);
  }

  void ReadFunctions(const toml::table& functions) {
    static constexpr std::string_view kKeys[] = {"signature", "doc"};
    manifest_.functions.reserve(functions.size());
    for (const auto& [name, node] : functions) {
      Manifest::Function function{.name = std::string(name.str()), .position = PositionOf(name)};
      const bool named = Valid(function.position, name, "function name", CheckIdentifier(name), "rename it");
      if (!Is(node, toml::node_type::table, name, "write [functions.NAME], and `signature` under it"))
        continue;
      Has(*node.as_table(), "signature", "this function", "\"(x: int) -> int\"");
      for (const auto& [key, value] : *node.as_table()) {
        if (key == "signature") {
          ReadSignature(value, function);
        } else if (key != "doc") {
          Unknown(key, base::Cat("in the function ", Quote(name)), kKeys);
        } else if (const std::string* text = String(value, key)) {
          function.doc = *text;
        }
      }
      if (named && !function.signature.empty()) manifest_.functions.push_back(std::move(function));
    }
  }

  void ReadSignature(const toml::node& node, Manifest::Function& function) {
    const std::string* text = String(node, "signature");
    if (text == nullptr) return;
    SignatureError error;
    const bool parsed = ParseSignature(*text, Names::kRequired, &error, &records_).has_value();
    if (parsed || error.unknown_type) function.signature = *text;
    if (!parsed) ReportType(node, base::Cat("the signature of ", Quote(function.name)), error);
  }

  void ReportType(const toml::node& node, std::string_view where, const SignatureError& error) {
    // Offsets carry over to the file only for a one-line ASCII string without escapes.
    Position position = PositionOf(node);
    const toml::source_position end = node.source().end;
    if (end.line == position.line && end.column - position.column == node.as_string()->get().size() + 2) {
      position.column += static_cast<uint32_t>(error.offset) + 1;
    }
    Report(position, base::Cat("in ", where, ": ", error.message), error.help,
           error.unknown_type ? Kind::kUnknownType : Kind::kSchema);
  }

  void ReadRecords(const toml::table& records) {
    for (const auto& [name, node] : records) {
      if (Valid(PositionOf(name), name, "record name", CheckRecordName(name), "rename it") &&
          Is(node, toml::node_type::table, name,
             "write [records.Name], and a line for each field under it")) {
        manifest_.records.push_back(
            {std::string(name.str()), ReadFields(name, *node.as_table()), PositionOf(name)});
      }
    }
    std::ranges::sort(manifest_.records, {}, &Manifest::Record::position);
    records_ = Records(manifest_);
    for (const Manifest::Record& record : manifest_.records) {
      const Records::Entry& entry = *records_.Find(record.name);
      if (entry.faulty == nullptr) continue;
      ReportType(*records[record.name][entry.faulty->name].node(),
                 base::Cat("the field ", Quote(entry.faulty->name), " of ", Quote(record.name)), entry.error);
    }
  }

  std::vector<Manifest::Record::Field> ReadFields(const toml::key& record, const toml::table& table) {
    std::vector<Manifest::Record::Field> fields;
    if (table.size() > kMaxFields) {
      Report(PositionOf(record),
             base::Cat("the record ", Quote(record), " has more than ", kMaxFields, " fields"),
             "group them in further records");
      return fields;
    }
    for (const auto& [name, node] : table) {
      const std::string* type =
          String(node, name, "write its type, and perhaps a default, in quotes: \"int = 90\"");
      if (type != nullptr && Valid(PositionOf(name), name, "field name", CheckFieldName(name), "rename it"))
        fields.push_back({std::string(name.str()), *type, PositionOf(name)});
    }
    std::ranges::sort(fields, {}, &Manifest::Record::Field::position);
    return fields;
  }

  void ReadProvides(const toml::table& provides) {
    static constexpr std::string_view kKeys[] = {"priority", "functions"};
    constexpr std::string_view kHelp = "write the id in quotes: [provides.\"example.codec/1\"]";
    manifest_.provides.reserve(provides.size());
    for (const auto& [id, node] : provides) {
      Manifest::Provided provided{.id = std::string(id.str()), .position = PositionOf(id)};
      if (!Valid(provided.position, id, "interface id", CheckInterfaceId(id), kHelp) ||
          !Is(node, toml::node_type::table, id, "write it as a header: [provides.\"example.codec/1\"]")) {
        continue;
      }
      for (const auto& [key, value] : *node.as_table()) {
        if (key == "functions") {
          provided.functions = FunctionNames(value, functions_);
        } else if (key != "priority") {
          Unknown(key, base::Cat("in the interface ", Quote(id)), kKeys);
        } else if (Is(value, toml::node_type::integer, key)) {
          provided.priority = value.as_integer()->get();
        }
      }
      manifest_.provides.push_back(std::move(provided));
    }
  }

  void ReadConfig(const toml::table& config) {
    auto simple = [](const toml::node& node) {
      return node.is_string() || node.is_number() || node.is_boolean();
    };
    for (const auto& [key, value] : config) {
      const toml::array* array = value.as_array();
      if (array == nullptr ? simple(value)
                           : array->empty() || (array->is_homogeneous() && simple((*array)[0]))) {
        continue;
      }
      Report(PositionOf(key),
             base::Cat("the setting ", Quote(key), " has a type that a plugin cannot be given"),
             "use true or false, a number, a string, or an array of one of these");
    }
    manifest_.config = ToLiteral(config);
  }

  Records records_{manifest_};
  const toml::table* functions_ = nullptr;
};

}  // namespace

bool LooksLikeManifest(const toml::table& root, std::string_view name) {
  for (const auto& [key, value] : root) {
    if (!value.is_table() && !value.is_array_of_tables()) continue;
    // Too common as words, in files that were passed over before they had a meaning.
    if (key == "records" || key == "devices") continue;
    if (std::ranges::count(kTables, key.str()) > 0 || IsMisspeltPluginTable(key, value)) return true;
  }
  return root["name"] == name && root.contains("version");
}

void ReadSchema(const toml::table& root, Reading& reading) { SchemaReader(reading).Read(root); }

}  // namespace lazyplug::manifest
