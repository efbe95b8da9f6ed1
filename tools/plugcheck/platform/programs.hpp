// Finding and running other programs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace plugcheck::platform {

// Whether it is a file that the system would start.
bool IsProgram(const std::string& path);

// The program that a shell finds for `name`, unless the working folder has such a file. Else `name` itself.
std::string FindProgram(const std::string& name);

struct Ending {
  std::int64_t status = 0;
  std::string crash = {};  // "signal 11 (Segmentation fault)"; empty if it exited
};

struct ProgramOutcome {
  Ending ending;
  std::string output;
};

// Gives a program `input`, and waits for its output. It shares our standard error, and gets Ctrl-C. Nothing
// if there is no such program. Throws std::system_error.
std::optional<ProgramOutcome> RunProgram(const std::vector<std::string>& command, const std::string& input);

}  // namespace plugcheck::platform
