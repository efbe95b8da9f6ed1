#pragma once

#include <memory>
#include <string>
#include <vector>

#include "plugcheck/base/command.hpp"

namespace plugcheck {

struct CommandEntry {
  std::string name;
  std::string summary;
  std::unique_ptr<Command> command;
};

// Every command, in the order of --help.
std::vector<CommandEntry> MakeCommands();

}  // namespace plugcheck
