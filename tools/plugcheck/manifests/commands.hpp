#pragma once

#include <memory>

#include "plugcheck/base/command.hpp"
#include "plugcheck/explore/subject.hpp"

namespace plugcheck {

std::unique_ptr<Command> MakeListCommand();

// Manifests, for `graph` and `why`.
std::unique_ptr<Subject> MakeManifestSubject();

}  // namespace plugcheck
