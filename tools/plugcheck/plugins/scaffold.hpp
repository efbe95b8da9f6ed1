#pragma once

#include <string>
#include <vector>

#include "plugcheck/support/writer.hpp"

namespace plugcheck {

struct NewPlugin {
  std::string name;
  std::string language;  // "c", "c++" or "python"
  bool wheel;
  std::string discover;  // the folder in which its host looks; empty for lazyplug.plugins
};

// The files of a plugin to start from. Throws Failure if the name cannot be used, or one of them exists.
std::vector<FileChange> Scaffold(const NewPlugin& plugin, const std::string& directory);

}  // namespace plugcheck
