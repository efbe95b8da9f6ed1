#include "plugcheck/cli/commands.hpp"

namespace plugcheck {

std::vector<CommandEntry> MakeCommands() {
  std::vector<CommandEntry> commands;
  return commands;
}

}  // namespace plugcheck
