#include "plugcheck/platform/programs.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <memory>

#include "platform/process.hpp"
#include "plugcheck/platform/posix/calls.hpp"
#include "plugcheck/platform/posix/dialect.hpp"

namespace plugcheck::platform {
namespace {

auto TemporaryFile(const std::string& text) {
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
  Require(file && std::fputs(text.c_str(), file.get()) >= 0 && std::fseek(file.get(), 0, SEEK_SET) == 0,
          "cannot write a temporary file");
  return file;
}

}  // namespace

bool IsProgram(const std::string& path) {
  std::error_code error;
  return std::filesystem::is_regular_file(path, error) && ::access(path.c_str(), X_OK) == 0;
}

std::string FindProgram(const std::string& name) {
  if (name.find('/') != std::string::npos || ::access(name.c_str(), F_OK) == 0) return name;
  for (const std::filesystem::path folder : lazyplug::platform::SplitPathVariable("PATH")) {
    if (IsProgram(folder / name)) return folder / name;
  }
  return name;
}

std::optional<ProgramOutcome> RunProgram(const std::vector<std::string>& command, const std::string& input) {
  constexpr int kCannotExecute = 127;
  const auto given = TemporaryFile(input);
  const auto taken = TemporaryFile("");
  const int output = fileno(taken.get());
  std::vector<char*> arguments(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) arguments[i] = const_cast<char*>(command[i].c_str());
  std::signal(SIGCHLD, SIG_DFL);  // if it was ignored by our parent, we could not learn how the child ended
  const pid_t child = ::fork();
  Require(child >= 0, "cannot start a child process");
  if (child == 0) {
    SignalWhenParentDies(SIGTERM);
    ::dup2(fileno(given.get()), STDIN_FILENO);
    ::dup2(output, STDOUT_FILENO);
    ::execvp(command.front().c_str(), arguments.data());
    ::_exit(kCannotExecute);
  }
  ProgramOutcome outcome = {WaitFor(child)};
  if (outcome.ending.status == kCannotExecute) return std::nullopt;
  outcome.output.resize(::lseek(output, 0, SEEK_END));
  Require(::pread(output, outcome.output.data(), outcome.output.size(), 0) >= 0,
          "cannot read a temporary file");
  return outcome;
}

}  // namespace plugcheck::platform
