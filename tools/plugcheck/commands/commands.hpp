#pragma once

#include <memory>
#include <string>
#include <vector>

#include "plugcheck/support/command.hpp"

namespace plugcheck {

struct CommandEntry {
  std::string name;
  std::string summary;
  std::vector<std::string> examples;  // each without "plugcheck"
  std::string page;                   // in docs/reference
  std::unique_ptr<Command> command;
};

// Every command, in the order of --help.
std::vector<CommandEntry> MakeCommands();

// Does not return in a child that a command has started to work for it.
void ServeIfChild();

// Each is in the file of its name.
std::unique_ptr<Command> MakeCheckCommand();
std::unique_ptr<Command> MakeGraphCommand();
std::unique_ptr<Command> MakeImportsCommand();
std::unique_ptr<Command> MakeImporttimeCommand();
std::unique_ptr<Command> MakeIndexCommand();
std::unique_ptr<Command> MakeLazifyCommand();
std::unique_ptr<Command> MakeListCommand();
std::unique_ptr<Command> MakeNewCommand();
std::unique_ptr<Command> MakeRuleCommand();
std::unique_ptr<Command> MakeSpeedupCommand();
std::unique_ptr<Command> MakeStubsCommand();
std::unique_ptr<Command> MakeWhyCommand();

}  // namespace plugcheck
