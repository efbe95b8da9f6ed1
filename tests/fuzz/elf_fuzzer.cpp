#include <sys/mman.h>
#include <unistd.h>

#include "base/file.hpp"
#include "invariants.hpp"
#include "loader/elf.hpp"

// Both readers: the check before dlopen, which takes a file, and the one behind `plugcheck --binaries`.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) != static_cast<ssize_t>(size)) std::abort();
  lazyplug::loader::CheckElf(lazyplug::base::File("/proc/self/fd/" + std::to_string(file)));
  return lazyplug::invariants::Fuzz(lazyplug::invariants::OfDynamicSection, data, size);
}
