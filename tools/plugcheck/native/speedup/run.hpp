// Runs a program to its end, and times it.
#pragma once

#include <string>
#include <vector>

namespace plugcheck::native {

struct Invocation {
  std::vector<std::string> arguments;       // the first is searched for in PATH
  std::vector<std::string> variables = {};  // "NAME=value", after those of this process
  std::string folder = {};
  double limit_seconds = 300;
};

struct Outcome {
  std::string end;  // such as "exits with 0", or "is ended by signal 11"
  bool has_exited = false;
  bool has_succeeded = false;
  std::string output;
  std::string errors;
  double ms = 0;
  int process = 0;
};

// Its input is empty, and whatever it leaves running is killed. Throws Failure if it cannot be started.
Outcome Run(const Invocation& invocation);

// The words of a command line, as a shell would split and expand them. Throws Failure, after `context`.
std::vector<std::string> ShellWords(const std::string& text, const std::string& context);

}  // namespace plugcheck::native
