#include "platform/process.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdlib>

#include "platform/posix/system.hpp"

namespace lazyplug::platform {

uint64_t ProcessId() { return static_cast<uint64_t>(getpid()); }

std::string CodeDirectory() {
  Dl_info info{};
  const bool known = dladdr(reinterpret_cast<void*>(&CodeDirectory), &info) != 0 && info.dli_fname[0] == '/';
  const std::string_view file = known ? info.dli_fname : "";
  return known ? std::string(file.substr(0, file.rfind('/'))) : ProgramDirectory();
}

void ForgetVariable(const char* name) { unsetenv(name); }

std::string Variable(const char* name) {
  const char* value = native::TrustedVariable(name);
  return value == nullptr ? "" : value;
}

std::vector<std::string> SplitPathVariable(const char* name) { return SplitVariable(name, ":"); }

void OnFork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
  pthread_atfork(before, in_parent, in_child);
}

}  // namespace lazyplug::platform
