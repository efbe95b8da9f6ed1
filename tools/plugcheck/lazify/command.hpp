#pragma once

#include <memory>

#include "plugcheck/base/command.hpp"

namespace plugcheck {

std::unique_ptr<Command> MakeLazifyCommand();

}  // namespace plugcheck
