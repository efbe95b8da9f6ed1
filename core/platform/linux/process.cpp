#include "platform/process.hpp"

#include <unistd.h>

#include <climits>
#include <cstdlib>

#include "platform/posix/system.hpp"

namespace lazyplug::platform {

std::string ProgramDirectory() {
  char buffer[PATH_MAX];
  const ssize_t length = readlink("/proc/self/exe", buffer, sizeof buffer);
  const std::string_view program(buffer, length < 0 ? 0 : static_cast<size_t>(length));
  return std::string(program.substr(0, program.rfind('/')));
}

char** native::Environment() { return environ; }

const char* native::TrustedVariable(const char* name) { return secure_getenv(name); }

const char* native::DescriptorFolder() { return "/proc/self/fd"; }

}  // namespace lazyplug::platform
