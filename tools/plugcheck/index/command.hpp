#pragma once

#include <memory>

#include "plugcheck/base/command.hpp"

namespace plugcheck {

std::unique_ptr<Command> MakeIndexCommand();

}  // namespace plugcheck
