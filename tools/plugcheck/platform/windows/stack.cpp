#include "plugcheck/platform/stack.hpp"

namespace plugcheck::platform {

// Each thread gets the size that the program's header names, and CMakeLists.txt sets that.
void WithUsualStack(const std::function<void()>& work) { work(); }

}  // namespace plugcheck::platform
