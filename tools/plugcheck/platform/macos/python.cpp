#include "plugcheck/platform/python.hpp"

namespace plugcheck::platform {

const PythonFacts& Python() {
  static constexpr PythonFacts kFacts = {.program = "python3", .sys_platform = "darwin", .os_name = "posix"};
  return kFacts;
}

}  // namespace plugcheck::platform
