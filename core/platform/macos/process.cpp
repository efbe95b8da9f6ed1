#include "platform/process.hpp"

#include <crt_externs.h>
#include <mach-o/dyld.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>

#include "platform/file.hpp"
#include "platform/posix/system.hpp"

namespace lazyplug::platform {

std::string ProgramDirectory() {
  char started_as[2 * PATH_MAX];  // it may lead through links
  uint32_t size = sizeof started_as;
  std::error_code gone;
  const std::string program = _NSGetExecutablePath(started_as, &size) == 0 ? RealPath(started_as, gone) : "";
  return program.substr(0, program.rfind('/'));
}

char** native::Environment() { return *_NSGetEnviron(); }

const char* native::TrustedVariable(const char* name) {
  return issetugid() != 0 ? nullptr : std::getenv(name);
}

const char* native::DescriptorFolder() { return "/dev/fd"; }

}  // namespace lazyplug::platform
