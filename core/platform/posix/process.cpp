#include "platform/process.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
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

std::vector<std::string> SplitVariable(const char* name, std::string_view separators) {
  std::vector<std::string> parts;
  const char* value = native::TrustedVariable(name);
  for (std::string_view rest = value == nullptr ? "" : value; !rest.empty();) {
    const size_t end = std::min(rest.find_first_of(separators), rest.size());
    if (end > 0) parts.emplace_back(rest.substr(0, end));
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return parts;
}

std::vector<std::string> SplitPathVariable(const char* name) { return SplitVariable(name, ":"); }

void OnFork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
  pthread_atfork(before, in_parent, in_child);
}

}  // namespace lazyplug::platform
