#include "plugcheck/cli/commands.hpp"

#include "plugcheck/check/command.hpp"
#include "plugcheck/explore/commands.hpp"
#include "plugcheck/importtime/command.hpp"
#include "plugcheck/index/command.hpp"
#include "plugcheck/lazify/command.hpp"
#include "plugcheck/manifests/commands.hpp"
#include "plugcheck/python/commands/commands.hpp"
#include "plugcheck/scaffold/command.hpp"
#include "plugcheck/stubs/command.hpp"

namespace plugcheck {
namespace {

// What `graph` and `why` can read. The last one takes any path.
Subjects MakeSubjects() {
  Subjects subjects;
  subjects.push_back(python::MakePackageSubject());
  subjects.push_back(MakeManifestSubject());
  return subjects;
}

}  // namespace

std::vector<CommandEntry> MakeCommands() {
  std::vector<CommandEntry> commands;
  commands.push_back({"check", "Check manifests, and on request their libraries", MakeCheckCommand()});
  commands.push_back(
      {"list", "List the plugins, what shadows what, and the variant for this CPU", MakeListCommand()});
  commands.push_back(
      {"graph", "Draw the dependency graph, or a part of it", MakeGraphCommand(MakeSubjects())});
  commands.push_back(
      {"why", "List every site through which A eagerly loads B", MakeWhyCommand(MakeSubjects())});
  commands.push_back({"index", "Write the index that speeds up opening a registry", MakeIndexCommand()});
  commands.push_back({"stubs", "Write .pyi files for the plugins' Python modules", MakeStubsCommand()});
  commands.push_back({"new", "Write a plugin to start from", MakeNewCommand()});
  commands.push_back(
      {"imports", "Find the imports of a Python package that fail, and why", python::MakeImportsCommand()});
  commands.push_back({"importtime", "Explain a log of python -X importtime", MakeImporttimeCommand()});
  commands.push_back({"lazify", "Make eager __init__.py files lazy", MakeLazifyCommand()});
  return commands;
}

}  // namespace plugcheck
