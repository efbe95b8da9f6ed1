#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

namespace plugcheck {

// What this machine's dynamic linker was built with, or takes from the CPU. These differ between
// distributions and releases of glibc, so the linker itself is asked, about its own C library.
struct SystemLinker {
  // The first call takes about a millisecond. Throws Failure.
  static const SystemLinker& Get();
  // The file that this process has loaded under a name such as LIBC_SO.
  static std::string PathOfLoaded(const char* soname);

#if defined(__x86_64__)
  static constexpr std::uint32_t kCacheEntryKind = 0x303;
#else
  static constexpr std::uint32_t kCacheEntryKind = 0xa03;
#endif

  std::string lib;       // $LIB
  std::string platform;  // $PLATFORM
  std::vector<std::string> directories;
  // Tried in every directory, best first: "/glibc-hwcaps/x86-64-v3", and so on down to "".
  std::vector<std::string> subdirectories;
  // From ld.so.cache, by name: the best path for this CPU.
  std::unordered_map<std::string, std::string> cache;
};

}  // namespace plugcheck
