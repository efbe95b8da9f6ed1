#pragma once

#include <memory>

#include "plugcheck/base/command.hpp"
#include "plugcheck/explore/subject.hpp"

namespace plugcheck {

// The last of `subjects` reads the paths that no other accepts.
std::unique_ptr<Command> MakeGraphCommand(Subjects subjects);
std::unique_ptr<Command> MakeWhyCommand(Subjects subjects);

}  // namespace plugcheck
