// A child process for work that may crash or hang.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "plugcheck/platform/programs.hpp"

namespace plugcheck::platform {

struct ChildOutcome {
  bool timed_out = false;
  Ending ending;
  std::vector<std::string> messages;  // what it had sent by then
  std::string output;                 // the last of its standard output and error
};

using SendMessage = std::function<void(std::string_view)>;
using ChildBody = void (*)(const std::vector<std::string>& job, const SendMessage& send);

// Runs `body` in a child, which is then killed with any processes that it started. The caller must have no
// other thread. Throws std::system_error if no child can be made.
ChildOutcome RunInChild(ChildBody body, const std::vector<std::string>& job,
                        std::chrono::duration<double> limit);

// Where there is no fork, the child is this program, started anew. So `main` calls this first, with the same
// body. It returns only in a process that is no such child.
void ServeIfChild(ChildBody body);

}  // namespace plugcheck::platform
