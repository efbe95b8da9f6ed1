// Python, as it is on this system.
#pragma once

namespace plugcheck::platform {

struct PythonFacts {
  const char* program;  // as every virtual environment has it
  const char* sys_platform;
  const char* os_name;
};

const PythonFacts& Python();

}  // namespace plugcheck::platform
