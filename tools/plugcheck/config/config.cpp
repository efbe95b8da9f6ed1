#include "plugcheck/config/config.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "plugcheck/base/failure.hpp"
#include "plugcheck/base/files.hpp"
#include "plugcheck/base/location.hpp"
#include "plugcheck/base/text.hpp"
#include "plugcheck/config/config_table.hpp"

namespace plugcheck {
namespace {

namespace fs = std::filesystem;

constexpr std::uint32_t kConfigFormat = 1;

void ReadSeverities(const ConfigTable& table, Config& config) {
  for (const std::string& name : table.Keys()) {
    std::optional<Severity>& chosen = config.severities[RuleNamed(name, table.Place(name))->name];
    const std::string word = table.RequiredString(name);
    for (const Severity severity : {Severity::kError, Severity::kWarning, Severity::kNote}) {
      if (word == SeverityName(severity)) chosen = severity;
    }
    if (!chosen && word != "off") table.Fail(name, R"(a severity is "error", "warning", "note" or "off")");
  }
}

Config::Host ReadHost(const ConfigTable& table) {
  table.AllowOnly({"name", "version", "interfaces"});
  return {table.RequiredString("name"), table.RequiredString("version"), table.Strings("interfaces")};
}

Config ReadConfig(const ConfigTable& table, const fs::path& file) {
  if (table.Number("format").value_or(kConfigFormat) > kConfigFormat) {
    table.Fail("format", "this configuration needs a newer plugcheck");
  }
  table.AllowOnly({"format", "exclude", "baseline", "severity", "budgets", "host"});

  Config config{.file = file, .exclude = table.Strings("exclude")};
  if (const auto baseline = table.String("baseline")) config.baseline = table.Resolve(*baseline);
  if (const auto severities = table.Table("severity")) ReadSeverities(*severities, config);
  if (const auto budgets = table.Table("budgets")) {
    budgets->AllowOnly({"eager-depth", "eager-closure"});
    config.max_eager_depth = budgets->Number("eager-depth");
    config.max_eager_closure = budgets->Number("eager-closure");
  }
  if (const auto host = table.Table("host")) config.host = ReadHost(*host);
  return config;
}

// Nothing, for a pyproject.toml without our table.
std::optional<Config> ReadConfigFile(const fs::path& file) {
  const std::string text = ReadFile(file);
  const bool shared = file.filename() == "pyproject.toml";
  // Another tool's file is not ours to refuse.
  if (shared && text.find("plugcheck") == std::string::npos) return std::nullopt;
  toml::table root;
  try {
    root = toml::parse(text);
  } catch (const toml::parse_error& error) {
    const Location place{file, error.source().begin.line, error.source().begin.column};
    throw Failure(place.ToString() + ": " + std::string(error.description()));
  }
  const ConfigTable top(root, file);
  if (!root["tool"]["plugcheck"]) return shared ? std::nullopt : std::optional(ReadConfig(top, file));
  return ReadConfig(*top.Table("tool")->Table("plugcheck"), file);
}

}  // namespace

bool Config::Excludes(const fs::path& path) const {
  if (exclude.empty()) return false;
  const std::string relative = RelativePath(path, file.parent_path());
  return std::ranges::any_of(exclude, [&](std::string pattern) {
    while (pattern.ends_with('/')) pattern.pop_back();
    const auto matches = [&](const std::string& glob) {
      return ::fnmatch(glob.c_str(), relative.c_str(), FNM_LEADING_DIR) == 0;
    };
    if (pattern.starts_with("./")) return matches(pattern.substr(2));
    if (pattern.starts_with("**/")) return matches(pattern) || matches(pattern.substr(3));
    return matches(pattern) || (pattern.find('/') == std::string::npos && matches("*/" + pattern));
  });
}

void ConfigOptions::Declare(Options& options) {
  options.push_back({"--config", &file_, "Read this configuration, not the nearest one", "FILE"});
  options.push_back({"--isolated", &isolated_, "Look for no configuration"});
}

Config ConfigOptions::Load(const fs::path& checked_path) const {
  if (!file_.empty()) {
    if (auto config = ReadConfigFile(file_)) return *std::move(config);
    throw Failure(file_ + " has no [tool.plugcheck] table");
  }
  if (isolated_) return {};
  fs::path directory = fs::absolute(checked_path.empty() ? "." : checked_path).lexically_normal();
  for (;; directory = directory.parent_path()) {
    for (const char* name : {"plugcheck.toml", "pyproject.toml"}) {
      const fs::path file = directory / name;
      if (std::error_code error; !fs::exists(file, error)) continue;
      if (auto config =
              ReadConfigFile(checked_path.is_absolute() ? file.string() : RelativePath(file, "."))) {
        return *std::move(config);
      }
    }
    if (!directory.has_relative_path()) return {};
  }
}

Rule RuleNamed(std::string_view name, const std::string& context) {
  if (const auto rule = Rule::Find(name)) return *rule;
  std::vector<std::string> names;
  for (const RuleInfo& info : kRules) names.emplace_back(info.name);
  throw Failure(context + ": unknown rule " + Quoted(name) + "; the rules are " +
                Enumerate(names, names.size()));
}

}  // namespace plugcheck
