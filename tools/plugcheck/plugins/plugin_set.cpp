#include "plugcheck/plugins/plugin_set.hpp"

#include <algorithm>
#include <iterator>

#include "base/text.hpp"
#include "plugcheck/support/escape.hpp"
#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/files.hpp"
#include "plugcheck/support/paths.hpp"

namespace plugcheck {
namespace {

namespace catalog = lazyplug::catalog;

const Rule kNoManifestRule("no-manifest", Severity::kError, R"(
A path that was named holds no manifest.
A run that checks nothing must not pass. Name the directory that holds the `NAME.toml` files.

manifests/a.toml:
$ plugcheck .)");

std::string_view DirectoryOf(std::string_view file) { return file.substr(0, file.rfind('/') + 1); }

std::string WithSlash(const std::string& directory) {
  return directory.ends_with('/') ? directory : directory + "/";
}

Plugin HostPlugin(const Config::Host& host) {
  Plugin plugin = catalog::HostEntry(host.name, host.version);
  for (const std::string& id : host.interfaces) plugin.manifest.provides.push_back({.id = id});
  return plugin;
}

bool HoldsManifest(const std::string& directory) {
  lazyplug::platform::Directory listing(WithSlash(directory));
  while (const char* file = catalog::NextManifest(listing)) {
    if (catalog::ReadEntry(WithSlash(directory) + file).is_manifest) return true;
  }
  return false;
}

// The folders in it that a registry's `discover` takes plugins from, in its order.
std::vector<std::string> PluginFolders(const std::string& folder) {
  std::vector<std::string> found;
  std::error_code error;
  for (const std::string& name : NamesIn(folder, error)) {
    if (!name.starts_with('.') && !name.starts_with('_') && HoldsManifest(JoinPath(folder, name)))
      found.push_back(JoinPath(folder, name));
  }
  return found;
}

std::string HelpForEmptyDirectory(const std::string& directory) {
  if (Exists(JoinPath(directory, "__init__.py"))) {
    const bool is_shell_word = EscapeUriPath(directory) == directory;
    return "this is a Python package; run 'plugcheck imports" +
           (is_shell_word ? " " + directory + "'" : "' on it");
  }
  return "name the directory that holds the NAME.toml files itself; like the registry, plugcheck does not "
         "look into subdirectories";
}

}  // namespace

PluginSet::PluginSet(const std::vector<std::string>& paths, const std::vector<std::string>& plugin_paths,
                     const Config& config)
    : config_(config),
      catalog_(Read(paths, plugin_paths, config)),
      resolver_(catalog_),
      plugins_(catalog_.Entries()),
      shadowed_(catalog_.FindShadowed()) {
  for (const auto& [directory, error] : catalog_.unlistable()) {
    throw Failure("cannot list " + directory + ": " + error.message());
  }
  std::erase_if(shadowed_, [this](const auto& pair) { return !IsNamed(*pair.hidden); });
}

Option PluginSet::PluginPathOption(std::vector<std::string>& plugin_paths) {
  return PathOption(
      {"--plugin-path", &plugin_paths, "More plugins, to satisfy dependencies only; may repeat", "DIR"});
}

catalog::Catalog PluginSet::Read(const std::vector<std::string>& paths,
                                 const std::vector<std::string>& plugin_paths, const Config& config) {
  std::vector<std::string> directories;
  const auto search = [&](std::string_view given) {
    const std::string spelled = given.empty() ? "." : std::string(given);
    std::string real = WithSlash(RealPath(spelled));
    const bool here = spelled == "." || spelled == "./";
    if (spellings_.try_emplace(real, here ? "" : WithSlash(spelled)).second) directories.push_back(spelled);
    return real;
  };

  std::vector<Plugin> preset;
  std::set<std::string> preset_names;
  const auto put_first = [&](Plugin plugin) {
    if (plugin.is_manifest && preset_names.insert(plugin.name()).second) preset.push_back(std::move(plugin));
  };
  if (config.host) put_first(HostPlugin(*config.host));
  for (const std::string& path : paths) {
    if (IsFolder(RealPath(path))) {
      paths_.push_back({path, search(path), true});
    } else if (path.ends_with(catalog::kManifestSuffix)) {
      paths_.push_back({path, search(DirectoryOf(path)) + NameOnDisk(path), false});
      put_first(catalog::ReadEntry(paths_.back().real));
    } else {
      throw Failure(path + " is neither a directory nor a manifest, whose name ends in .toml");
    }
    named_.insert(paths_.back().real);
  }
  // The directories that the user named come before those that only hold a named file.
  std::ranges::stable_partition(
      directories, [&](const auto& given) { return named_.contains(WithSlash(RealPath(given))); });
  const auto search_more = [&](const std::string& path) {
    if (HoldsManifest(search(path))) return;
    const std::vector<std::string> folders = PluginFolders(path);
    for (const std::string& folder : folders) search(folder);
    if (folders.empty()) empty_plugin_paths_.push_back(path);
  };
  for (const std::string& path : plugin_paths) search_more(path);
  for (const std::string& path : config.plugin_paths) search_more(path);
  return {directories, std::move(preset), {catalog::IndexUse::kIgnore}};
}

bool PluginSet::IsNamed(const Plugin& plugin) const {
  return named_.contains(DirectoryOf(plugin.manifest.file)) || named_.contains(plugin.manifest.file);
}

bool PluginSet::IsChecked(const Plugin& plugin) const {
  return IsNamed(plugin) && !config_.Excludes(Spelled(plugin.manifest.file));
}

std::vector<Finding> PluginSet::EmptyPaths() const {
  std::vector<Finding> findings;
  for (const NamedPath& path : paths_) {
    if (path.is_directory ? HoldsManifest(path.real) : catalog::ReadEntry(path.real).is_manifest) continue;
    Finding& finding = findings.emplace_back(Finding{.rule = kNoManifestRule});
    finding.location.file = path.given;
    finding.message =
        path.is_directory ? "there is no manifest in this directory" : "this file is not a manifest";
    finding.help = path.is_directory ? HelpForEmptyDirectory(path.given)
                                     : "a manifest has a [plugin] table with `name` and `version`";
  }
  return findings;
}

void PluginSet::RequireManifests() const {
  for (const Finding& finding : EmptyPaths()) {
    throw Failure(finding.location.file + ": " + finding.message + "\n" + finding.help);
  }
}

std::vector<Finding> PluginSet::EmptyPluginPaths() const {
  std::vector<Finding> findings;
  findings.reserve(empty_plugin_paths_.size());
  for (const std::string& path : empty_plugin_paths_) {
    findings.push_back(
        {.rule = kNoManifestRule,
         .message = "this plugin path adds nothing: neither it nor a folder in it holds a manifest",
         .location = {path},
         .help = "name the directory that holds the NAME.toml files, or the one above it",
         .severity = Severity::kWarning});
  }
  return findings;
}

std::string PluginSet::Spelled(const std::string& file) const {
  const auto spelling = spellings_.find(DirectoryOf(file));
  return spelling == spellings_.end() ? file : spelling->second + file.substr(spelling->first.size());
}

Location PluginSet::Locate(const Plugin& plugin, lazyplug::Position position) const {
  return {plugin.is_host ? config_.file : Spelled(plugin.manifest.file), position.line, position.column};
}

std::vector<std::string> DiscoveredWith(const std::vector<std::string>& paths,
                                        const std::vector<std::string>& search_paths) {
  std::set<std::string> roots;
  for (const std::string& root : search_paths) roots.insert(ResolvedPath(root));
  std::set<std::string> names;
  for (const std::string& path : paths) {
    // Links are not resolved: a plugin's folder may be one.
    const std::string given = AbsolutePath(path);
    const std::string_view folder = FolderOf(IsFolder(given) ? std::string_view(given) : FolderOf(given));
    if (!roots.empty() && roots.contains(ResolvedPath(std::string(FolderOf(folder)))) &&
        !Exists(JoinPath(folder, "__init__.py")))
      names.emplace(FileName(folder));
  }
  std::vector<std::string> found;
  for (const std::string& name : names) {
    for (const std::string& root : search_paths)
      std::ranges::move(PluginFolders(JoinPath(root, name)), std::back_inserter(found));
  }
  return found;
}

}  // namespace plugcheck
