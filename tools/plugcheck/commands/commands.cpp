#include "plugcheck/commands/commands.hpp"

#include "plugcheck/plugins/load_trial.hpp"

namespace plugcheck {

void ServeIfChild() { platform::ServeIfChild(LoadTrials::InChild); }

// The examples have double quotes, which the shells of all systems know.
std::vector<CommandEntry> MakeCommands() {
  std::vector<CommandEntry> commands;
  commands.push_back({"check",
                      "Check manifests, and on request their libraries or Python modules",
                      {"check plugins", "check build/plugins --load"},
                      "plugcheck.md#checking-manifests",
                      MakeCheckCommand()});
  commands.push_back({"list",
                      "List the plugins, what shadows what, and the variant for this CPU",
                      {"list build/plugins"},
                      "plugcheck.md#list",
                      MakeListCommand()});
  commands.push_back({"graph",
                      "Draw the dependency graph, or a part of it",
                      {"graph plugins --from app", "graph src/mylib --depth 2 --format html > graph.html"},
                      "plugcheck.md#graph",
                      MakeGraphCommand()});
  commands.push_back({"why",
                      "List every site through which one thing eagerly loads another",
                      {"why plugins --entry app --target log", "why src/mylib --entry mylib --target torch"},
                      "plugcheck.md#why",
                      MakeWhyCommand()});
  commands.push_back({"index",
                      "Write the index that speeds up opening a registry",
                      {"index build/plugins"},
                      "plugcheck.md#index",
                      MakeIndexCommand()});
  commands.push_back({"stubs",
                      "Write .pyi files for the plugins' Python modules",
                      {"stubs plugins --output src/mylib/ops"},
                      "plugcheck.md#stubs",
                      MakeStubsCommand()});
  commands.push_back({"new",
                      "Write a plugin to start from",
                      {"new blur", "new blur --language python"},
                      "plugcheck.md#new",
                      MakeNewCommand()});
  commands.push_back({"speedup",
                      "Make a Python package, or on Linux a native program, start sooner",
                      {R"(speedup src/mylib --use "from mylib import parse" --write)",
                       R"(speedup build/viewer --use "--version" --output quick)"},
                      "speedup.md",
                      MakeSpeedupCommand()});
  commands.push_back({"imports",
                      "Find the imports of a Python package that fail, and why",
                      {"imports src/mylib"},
                      "imports.md",
                      MakeImportsCommand()});
  commands.push_back({"importtime",
                      "Explain a log of python -X importtime",
                      {"importtime import.log --budget 800ms"},
                      "importtime.md",
                      MakeImporttimeCommand()});
  commands.push_back({"lazify",
                      "Make eager __init__.py files lazy",
                      {"lazify src/mylib --heavy torch --write"},
                      "lazify.md",
                      MakeLazifyCommand()});
  commands.push_back(
      {"rule", "List the rules, or explain one", {"rule cycle"}, "plugcheck.md#rule", MakeRuleCommand()});
  return commands;
}

}  // namespace plugcheck
