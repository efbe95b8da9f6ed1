#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "catalog/catalog.hpp"
#include "catalog/resolver.hpp"
#include "plugcheck/report/finding.hpp"
#include "plugcheck/support/command.hpp"
#include "plugcheck/support/config.hpp"
#include "plugcheck/support/location.hpp"

namespace plugcheck {

using Plugin = lazyplug::catalog::Entry;

// The manifests that a command was pointed at, read and resolved by the registry's own code.
// The other manifests beside a named file, and those of `plugin_paths`, only satisfy dependencies.
class PluginSet {
 public:
  // Throws Failure if a path does not exist or cannot be listed.
  PluginSet(const std::vector<std::string>& paths, const std::vector<std::string>& plugin_paths,
            const Config& config);

  static Option PluginPathOption(std::vector<std::string>& plugin_paths);

  const lazyplug::catalog::Catalog& catalog() const { return catalog_; }
  const lazyplug::catalog::Resolver& resolver() const { return resolver_; }
  // By name, without the shadowed ones.
  const std::vector<const Plugin*>& plugins() const { return plugins_; }
  const std::vector<lazyplug::catalog::Catalog::Shadowed>& shadowed() const { return shadowed_; }

  // Whether the user named its file or its directory.
  bool IsNamed(const Plugin& plugin) const;
  // Whether it is named, and the configuration does not exclude it.
  bool IsChecked(const Plugin& plugin) const;
  // One for each path that holds no manifest.
  std::vector<Finding> EmptyPaths() const;
  // Throws Failure for the first of those.
  void RequireManifests() const;
  // A warning for each plugin path that adds nothing.
  std::vector<Finding> EmptyPluginPaths() const;

  // An absolute path, spelled from the user's own paths where it lies directly in one of them.
  std::string Spelled(const std::string& file) const;
  Location Locate(const Plugin& plugin, lazyplug::Position position) const;

 private:
  struct NamedPath {
    std::string given;
    std::string real;
    bool is_directory;
  };

  lazyplug::catalog::Catalog Read(const std::vector<std::string>& paths,
                                  const std::vector<std::string>& plugin_paths, const Config& config);

  std::vector<NamedPath> paths_;
  std::vector<std::string> empty_plugin_paths_;
  std::set<std::string, std::less<>> named_;                   // real paths; directories end in a slash
  std::map<std::string, std::string, std::less<>> spellings_;  // of directories, each ending in a slash
  Config config_;
  lazyplug::catalog::Catalog catalog_;
  lazyplug::catalog::Resolver resolver_;
  std::vector<const Plugin*> plugins_;
  std::vector<lazyplug::catalog::Catalog::Shadowed> shadowed_;
};

// For each path in SEARCH_PATH/FOLDER/NAME, what a registry with `discover="FOLDER"` would read.
std::vector<std::string> DiscoveredWith(const std::vector<std::string>& paths,
                                        const std::vector<std::string>& search_paths);

}  // namespace plugcheck
