#include "plugcheck/commands/commands.hpp"

namespace plugcheck {

std::vector<CommandEntry> MakeCommands() {
  std::vector<CommandEntry> commands;
  commands.push_back({"check", "Check manifests, and on request their libraries", MakeCheckCommand()});
  commands.push_back(
      {"list", "List the plugins, what shadows what, and the variant for this CPU", MakeListCommand()});
  commands.push_back({"graph", "Draw the dependency graph, or a part of it", MakeGraphCommand()});
  commands.push_back({"why", "List every site through which A eagerly loads B", MakeWhyCommand()});
  commands.push_back({"index", "Write the index that speeds up opening a registry", MakeIndexCommand()});
  commands.push_back({"stubs", "Write .pyi files for the plugins' Python modules", MakeStubsCommand()});
  commands.push_back({"new", "Write a plugin to start from", MakeNewCommand()});
  commands.push_back(
      {"speedup", "Make a Python package or a native program start sooner", MakeSpeedupCommand()});
  commands.push_back(
      {"imports", "Find the imports of a Python package that fail, and why", MakeImportsCommand()});
  commands.push_back({"importtime", "Explain a log of python -X importtime", MakeImporttimeCommand()});
  commands.push_back({"lazify", "Make eager __init__.py files lazy", MakeLazifyCommand()});
  commands.push_back({"rule", "List the rules, or explain one", MakeRuleCommand()});
  return commands;
}

}  // namespace plugcheck
