#include "input_file.hpp"
#include "platform/linux/elf.hpp"
#include "plugcheck/native/elf_dynamic.hpp"

// Both readers: the check before dlopen, which takes a file, and the one behind `plugcheck --binaries`.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const lazyplug::platform::File opened = FileHolding(data, size);
  lazyplug::platform::CheckElf(opened);
  lazyplug::platform::ReadNote(opened, "lazyplug");
  const auto section = plugcheck::ReadDynamicSection({reinterpret_cast<const char*>(data), size});
  if (!section && section.error().message.empty()) std::abort();
  return 0;
}
