#pragma once

#include <memory>

#include "plugcheck/base/command.hpp"
#include "plugcheck/explore/subject.hpp"

namespace plugcheck::python {

std::unique_ptr<Command> MakeImportsCommand();

// What lets `graph` and `why` read Python packages.
std::unique_ptr<Subject> MakePackageSubject();

}  // namespace plugcheck::python
