#include "plugcheck/cli/commands.hpp"

#include "plugcheck/explore/commands.hpp"
#include "plugcheck/importtime/command.hpp"

namespace plugcheck {
namespace {

// What `graph` and `why` can read. The last one takes any path.
Subjects MakeSubjects() {
  Subjects subjects;
  return subjects;
}

}  // namespace

std::vector<CommandEntry> MakeCommands() {
  std::vector<CommandEntry> commands;
  commands.push_back(
      {"graph", "Draw the dependency graph, or a part of it", MakeGraphCommand(MakeSubjects())});
  commands.push_back(
      {"why", "List every site through which A eagerly loads B", MakeWhyCommand(MakeSubjects())});
  commands.push_back({"importtime", "Explain a log of python -X importtime", MakeImporttimeCommand()});
  return commands;
}

}  // namespace plugcheck
