#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plugcheck/support/command.hpp"
#include "plugcheck/support/rules.hpp"

namespace plugcheck {

inline constexpr const char* kPythonVersions[] = {"3.8",  "3.9",  "3.10", "3.11",
                                                  "3.12", "3.13", "3.14", "3.15"};

// The contents of plugcheck.toml, or of [tool.plugcheck] in pyproject.toml.
struct Config {
  // The application that loads the plugins, which they may require by name.
  struct Host {
    std::string name;
    std::string version;
    std::vector<std::string> interfaces;
  };

  // Modules that importing `entry` must not load.
  struct Forbidden {
    std::string entry;
    std::vector<std::string> targets;
    std::string place;  // in the configuration
  };

  std::string file;  // empty when there is none
  std::vector<std::string> exclude;
  std::string baseline;
  std::vector<std::string> plugin_paths;
  std::map<std::string_view, std::optional<Severity>> severities;  // by rule; no severity turns it off
  std::optional<std::uint32_t> max_eager_depth;
  std::optional<std::uint32_t> max_eager_closure;
  std::optional<Host> host;
  std::string python_version;  // one of kPythonVersions, or empty
  std::vector<std::string> search_paths;
  std::vector<Forbidden> forbidden;

  // Whether `exclude` matches the file or a directory above it.
  bool Excludes(const std::string& path) const;
};

// The options that choose a configuration.
class ConfigOptions {
 public:
  void Declare(Options& options);

  // Reads --config, or else the nearest configuration in or above `checked_path`. Throws Failure.
  Config Load(const std::string& checked_path) const;

 private:
  std::string file_;
  bool isolated_ = false;
};

}  // namespace plugcheck
