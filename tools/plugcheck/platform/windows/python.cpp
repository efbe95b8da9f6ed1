#include "plugcheck/platform/python.hpp"

namespace plugcheck::platform {

const PythonFacts& Python() {
  static constexpr PythonFacts kFacts = {.program = "python", .sys_platform = "win32", .os_name = "nt"};
  return kFacts;
}

}  // namespace plugcheck::platform
