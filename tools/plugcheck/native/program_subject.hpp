#pragma once

#include <memory>

#include "plugcheck/report/graph/subject.hpp"

namespace plugcheck {

// An ELF program or library, with all that it links.
std::unique_ptr<Subject> MakeProgramSubject();

}  // namespace plugcheck
