#include "plugcheck/plugins/scaffold.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include "manifest/names.hpp"
#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/paths.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck {
namespace {

struct Template {
  std::string_view file;
  std::string_view text;
};

constexpr Template kTemplates[] = {
#include "templates.inc"
};

void CheckName(const NewPlugin& plugin) {
  std::string_view why = lazyplug::manifest::CheckPluginName(plugin.name);
  if (plugin.name == "plugcheck" || plugin.name == "pyproject")
    why = "its manifest would have the name of a configuration file";
  if (why.empty() && plugin.wheel && plugin.name.ends_with('_'))
    why = "a wheel's name cannot end in an underscore";
  if (plugin.wheel && plugin.name == "lazyplug") why = "installing its wheel would replace lazyplug itself";
  if (!why.empty()) throw Failure(Quoted(plugin.name) + " cannot name a plugin: " + std::string(why));
  if (plugin.discover.empty()) return;
  if (!std::ranges::all_of(plugin.discover, lazyplug::manifest::IsWordCharacter) ||
      std::isdigit(static_cast<unsigned char>(plugin.discover[0])) != 0) {
    throw Failure(Quoted(plugin.discover) +
                  " cannot name a folder of plugins; give --discover what the host's registry has, such as "
                  "mylib_plugins");
  }
}

std::string NamespaceOf(const NewPlugin& plugin) {
  return plugin.discover.empty() ? "lazyplug_plugins" : plugin.discover;
}

// Where a template goes; nowhere if this kind of project has no use for it.
std::string PlaceOf(std::string_view file, const NewPlugin& plugin) {
  if (file == "gitignore") return ".gitignore";
  if (plugin.language == "python") {
    const std::string package = NamespaceOf(plugin) + "/" + plugin.name + "/";
    if (file == "NAME.toml") return package + plugin.name + ".toml";
    if (file == "python/__init__.py") return package + "__init__.py";
    return file.starts_with("python/") ? std::string(FileName(file)) : "";
  }
  if (file.starts_with("python/") || file == (plugin.language == "c" ? "NAME.cpp" : "NAME.c") ||
      (file == "pyproject.toml" && !plugin.wheel))
    return "";
  return Replaced(file, "NAME", plugin.name);
}

// A line that starts with {{wheel}}, {{plain}} or {{python}} is kept for that kind of project alone.
std::string Fill(std::string_view text, const NewPlugin& plugin) {
  std::string filled;
  while (!text.empty()) {
    const std::string_view line = TakeLine(text);
    if (line.starts_with("{{python}}") && plugin.language != "python") continue;
    if (!line.starts_with(plugin.wheel ? "{{plain}}" : "{{wheel}}")) filled.append(line).push_back('\n');
  }
  const bool in_c = plugin.language == "c";
  const std::string call = plugin.discover.empty()
                               ? "from lazyplug.plugins." + plugin.name + " import clamp; print(clamp(1.5))"
                               : "import lazyplug; print(lazyplug.Registry(discover='" + plugin.discover +
                                     "').module('" + plugin.name + "').clamp(1.5))";
  const std::map<std::string_view, std::string> values = {{"{{wheel}}", ""},
                                                          {"{{plain}}", ""},
                                                          {"{{python}}", ""},
                                                          {"{{name}}", plugin.name},
                                                          {"{{namespace}}", NamespaceOf(plugin)},
                                                          {"{{call}}", call},
                                                          {"{{version}}", PLUGCHECK_VERSION},
                                                          {"{{language}}", in_c ? "C" : "CXX"},
                                                          {"{{extension}}", in_c ? "c" : "cpp"}};
  for (const auto& [key, value] : values) filled = Replaced(filled, key, value);
  return filled;
}

}  // namespace

std::vector<FileChange> Scaffold(const NewPlugin& plugin, const std::string& directory) {
  CheckName(plugin);
  std::vector<FileChange> files;
  for (const auto& [file, text] : kTemplates) {
    const std::string place = PlaceOf(file, plugin);
    if (place.empty()) continue;
    const std::string path = JoinPath(directory, place);
    if (IsTaken(path)) {
      throw Failure(path + " exists already; choose another name, or another place with --directory");
    }
    files.push_back({path, Fill(text, plugin)});
  }
  return files;
}

}  // namespace plugcheck
