#pragma once

#include <vector>

#include "plugcheck/native/speedup/plan.hpp"
#include "plugcheck/native/speedup/workshop.hpp"

namespace plugcheck::native {

// Runs the libraries' constructors and destructors under watch, and returns what speaks against running them
// later or never. Throws Failure.
std::vector<Tie> WatchConstructors(const StartUp& start_up, const Workshop& workshop, double limit_seconds);

}  // namespace plugcheck::native
