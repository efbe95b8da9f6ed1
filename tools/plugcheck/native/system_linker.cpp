#include "plugcheck/native/system_linker.hpp"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <sstream>

#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/files.hpp"

namespace plugcheck {
namespace {

// The linker's trace of a search that fails. Nothing can lie under /dev/null.
std::string TraceSearch() {
  const std::string linker = SystemLinker::PathOfLoaded(LD_SO);
  const std::string libc = SystemLinker::PathOfLoaded(LIBC_SO);
  const char* arguments[] = {
      linker.c_str(), "--inhibit-cache", "--library-path", "/dev/null:/dev/null/$LIB:/dev/null/$PLATFORM",
      "--preload",    "no-such-library", "--list",         libc.c_str(),
      nullptr};
  std::vector<const char*> variables = {"LD_DEBUG=libs"};
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view variable = *each;
    if (variable.starts_with("GLIBC_TUNABLES=") || variable.starts_with("LD_HWCAP_MASK="))
      variables.push_back(*each);
  }
  variables.push_back(nullptr);

  const int output = ::memfd_create("trace", MFD_CLOEXEC);
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
    ::posix_spawn_file_actions_adddup2(&actions, output, stream);
  pid_t child = 0;
  if (output >= 0 && ::posix_spawn(&child, arguments[0], &actions, nullptr, const_cast<char**>(arguments),
                                   const_cast<char**>(variables.data())) == 0) {
    ::waitpid(child, nullptr, 0);
  }
  ::posix_spawn_file_actions_destroy(&actions);
  std::string trace(1 << 20, '\0');
  trace.resize(std::max<ssize_t>(0, ::pread(output, trace.data(), trace.size(), 0)));
  ::close(output);
  return trace;
}

// The trace lists each directory after its subdirectories: first our three, then the system's.
void ReadTrace(const std::string& trace, SystemLinker& system) {
  constexpr std::string_view kHeading = "search path=";
  constexpr std::string_view kRoot = "/dev/null";
  std::vector<std::string> places;
  for (std::size_t at = 0; (at = trace.find(kHeading, at)) != std::string::npos;) {
    at += kHeading.size();
    std::istringstream list(trace.substr(at, trace.find('\t', at) - at));
    for (std::string place; std::getline(list, place, ':');) places.push_back(place);
  }
  const std::size_t each = std::ranges::find(places, kRoot) - places.begin() + 1;
  if (places.size() < 4 * each) {
    throw Failure("cannot learn from " + SystemLinker::PathOfLoaded(LD_SO) +
                  " where it looks for libraries; check that this process may start it");
  }
  for (std::size_t i = 0; i < each; ++i) system.subdirectories.push_back(places[i].substr(kRoot.size()));
  system.lib = places[2 * each - 1].substr(kRoot.size() + 1);
  system.platform = places[3 * each - 1].substr(kRoot.size() + 1);
  for (std::size_t i = 4 * each - 1; i < places.size(); i += each) system.directories.push_back(places[i]);
}

// A 48-byte header, then entries of 24 bytes: the kind, the offsets of the name and the path, and at byte 16
// the CPU features. Older caches have another table in front.
void ReadCache(SystemLinker& system) {
  constexpr char kPath[] = "/etc/ld.so.cache";
  std::string bytes = ::access(kPath, R_OK) == 0 ? ReadFile(kPath) : "";
  bytes.erase(0, bytes.find("glibc-ld.so.cache1.1"));
  const auto number = [&](std::size_t offset) {
    std::uint32_t value = 0;
    if (offset + sizeof value <= bytes.size()) std::memcpy(&value, bytes.data() + offset, sizeof value);
    return std::size_t{value};
  };
  const auto text = [&](std::size_t offset) {
    return bytes.c_str() + std::min(number(offset), bytes.size());
  };
  for (const std::string& subdirectory : system.subdirectories) {
    for (std::size_t at = 48, end = std::min(at + 24 * number(20), bytes.size()); at < end; at += 24) {
      const bool for_any_cpu = number(at + 16) == 0 && number(at + 20) == 0;
      if (number(at) != SystemLinker::kCacheEntryKind || for_any_cpu != subdirectory.empty()) continue;
      const std::string_view path = text(at + 8);
      if (path.substr(0, path.rfind('/')).ends_with(subdirectory)) system.cache.emplace(text(at + 4), path);
    }
  }
}

}  // namespace

std::string SystemLinker::PathOfLoaded(const char* soname) {
  link_map* map = nullptr;
  void* handle = ::dlopen(soname, RTLD_LAZY | RTLD_NOLOAD);
  return handle != nullptr && ::dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 ? map->l_name
                                                                                               : soname;
}

const SystemLinker& SystemLinker::Get() {
  static const SystemLinker kSystem = [] {
    SystemLinker system;
    ReadTrace(TraceSearch(), system);
    ReadCache(system);
    return system;
  }();
  return kSystem;
}

}  // namespace plugcheck
