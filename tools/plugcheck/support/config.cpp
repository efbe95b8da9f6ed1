#include "plugcheck/support/config.hpp"

#include <algorithm>

#include "manifest/names.hpp"
#include "manifest/prescan.hpp"
#include "manifest/syntax_error.hpp"
#include "manifest/version.hpp"
#include "platform/path.hpp"
#include "plugcheck/platform/text.hpp"
#include "plugcheck/support/config_table.hpp"
#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/files.hpp"
#include "plugcheck/support/location.hpp"
#include "plugcheck/support/paths.hpp"
#include "plugcheck/support/text.hpp"
#include "plugcheck/support/toml_versions.hpp"

namespace plugcheck {
namespace {

constexpr std::uint32_t kConfigFormat = 1;

void ReadSeverities(const ConfigTable& table, Config& config) {
  for (const std::string& name : table.Keys()) {
    std::optional<Severity>& chosen = config.severities[RuleNamed(name, table.Place(name)).name];
    const std::string word = table.RequiredString(name);
    for (const Severity severity : {Severity::kError, Severity::kWarning, Severity::kNote}) {
      if (word == SeverityName(severity)) chosen = severity;
    }
    if (!chosen && word != "off") table.Fail(name, R"(a severity is "error", "warning", "note" or "off")");
  }
}

Config::Host ReadHost(const ConfigTable& table) {
  table.AllowOnly({"name", "version", "interfaces"});
  Config::Host host{table.RequiredString("name"), table.RequiredString("version"),
                    table.Strings("interfaces")};
  const auto require = [&](const char* key, const std::string& value, std::string_view why_not) {
    if (!why_not.empty()) table.Fail(key, Quoted(value) + " is not valid here: " + std::string(why_not));
  };
  std::string_view why_no_version;
  lazyplug::manifest::ParseVersion(host.version, &why_no_version);
  require("name", host.name, lazyplug::manifest::CheckPluginName(host.name));
  require("version", host.version, why_no_version);
  for (const std::string& id : host.interfaces)
    require("interfaces", id, lazyplug::manifest::CheckInterfaceId(id));
  return host;
}

void ReadPython(const ConfigTable& table, Config& config) {
  config.python_version = table.String("python-version").value_or("");
  if (table.String("python-version") && std::ranges::count(kPythonVersions, config.python_version) == 0) {
    table.Fail("python-version", R"(a Python version is one of "3.8" to "3.15")");
  }
  for (const std::string& path : table.Strings("search-path"))
    config.search_paths.push_back(table.Resolve(path));
  for (const ConfigTable& rule : table.Tables("forbid")) {
    rule.AllowOnly({"entry", "targets"});
    config.forbidden.push_back({rule.RequiredString("entry"), rule.Strings("targets"), rule.Place("entry")});
    if (config.forbidden.back().targets.empty())
      rule.Fail("targets", "list the modules that the entry must not load");
  }
}

Config ReadConfig(const ConfigTable& table, const std::string& file) {
  if (table.Number("format").value_or(kConfigFormat) > kConfigFormat) {
    table.Fail("format", "this configuration needs a newer plugcheck");
  }
  table.AllowOnly({"format", "exclude", "baseline", "plugin-path", "severity", "budgets", "host",
                   "python-version", "search-path", "forbid"});

  Config config{.file = file, .exclude = table.Strings("exclude")};
  if (const auto baseline = table.String("baseline")) config.baseline = table.Resolve(*baseline);
  for (const std::string& path : table.Strings("plugin-path"))
    config.plugin_paths.push_back(table.Resolve(path));
  if (const auto severities = table.Table("severity")) ReadSeverities(*severities, config);
  if (const auto budgets = table.Table("budgets")) {
    budgets->AllowOnly({"eager-depth", "eager-closure"});
    config.max_eager_depth = budgets->Number("eager-depth");
    config.max_eager_closure = budgets->Number("eager-closure");
  }
  if (const auto host = table.Table("host")) config.host = ReadHost(*host);
  ReadPython(table, config);
  return config;
}

toml::table ParseConfigText(const std::string& written, const std::string& file) {
  const std::string text = AsToml10(written);
  std::optional<lazyplug::manifest::Diagnostic> fault = lazyplug::manifest::Prescan(text);
  try {
    if (!fault) return toml::parse(text);
  } catch (const toml::parse_error& error) {
    const toml::source_position begin = error.source().begin;
    fault = lazyplug::manifest::ExplainSyntaxError(text, {begin.line, begin.column}, error.description());
  }
  const Location place{file, fault->position.line, fault->position.column};
  throw Failure(place.ToString() + ": " + fault->message + "; " + fault->help);
}

bool MayHaveOurTable(std::string text) {
  std::erase_if(text, [](char c) { return c == ' ' || c == '\t' || c == '"' || c == '\''; });
  const auto has = [&](const char* part) { return text.find(part) != std::string::npos; };
  return has("tool.plugcheck") ||
         ((has("[tool]") || has("tool={")) && (has("plugcheck=") || has("plugcheck.")));
}

// Nothing, for a pyproject.toml without our table.
std::optional<Config> ReadConfigFile(const std::string& file) {
  const std::string text = ReadFile(file);
  const bool shared = FileName(file) == "pyproject.toml";
  if (shared && !MayHaveOurTable(text)) return std::nullopt;  // another tool's file is not ours to refuse
  const toml::table root = ParseConfigText(text, file);
  const ConfigTable top(root, file);
  if (!root["tool"]["plugcheck"]) return shared ? std::nullopt : std::optional(ReadConfig(top, file));
  return ReadConfig(*top.Table("tool")->Table("plugcheck"), file);
}

}  // namespace

bool Config::Excludes(const std::string& path) const {
  if (exclude.empty()) return false;
  const std::string relative = RelativePath(path, std::string(FolderOf(file)));
  return std::ranges::any_of(exclude, [&](std::string pattern) {
    while (pattern.ends_with('/')) pattern.pop_back();
    const auto matches = [&](const std::string& glob) {
      return (relative + "/").starts_with(glob + "/") || platform::MatchesGlob(relative, glob) ||
             platform::MatchesGlob(relative, glob + "/*");
    };
    if (pattern.starts_with("./")) return matches(pattern.substr(2));
    if (pattern.starts_with("**/")) return matches(pattern) || matches(pattern.substr(3));
    return matches(pattern) || (pattern.find('/') == std::string::npos && matches("*/" + pattern));
  });
}

void ConfigOptions::Declare(Options& options) {
  options.push_back(PathOption({"--config", &file_, "Read this configuration, not the nearest one", "FILE"}));
  options.push_back({"--isolated", &isolated_, "Look for no configuration"});
}

Config ConfigOptions::Load(const std::string& checked_path) const {
  if (!file_.empty()) {
    if (auto config = ReadConfigFile(file_)) return *std::move(config);
    throw Failure(file_ + " has no [tool.plugcheck] table");
  }
  if (isolated_) return {};
  const bool is_absolute = lazyplug::platform::IsAbsolute(checked_path);
  const std::string start = AbsolutePath(checked_path);
  for (std::string_view folder = start;; folder = FolderOf(folder)) {
    for (const char* name : {"plugcheck.toml", "pyproject.toml"}) {
      const std::string file = JoinPath(folder, name);
      if (!Exists(file)) continue;
      if (auto config = ReadConfigFile(is_absolute ? file : RelativePath(file, ".")))
        return *std::move(config);
    }
    if (FolderOf(folder) == folder) return {};
  }
}

}  // namespace plugcheck
