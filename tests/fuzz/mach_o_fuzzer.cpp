#include "input_file.hpp"
#include "platform/macos/dyld_errors.hpp"
#include "platform/macos/mach_o.hpp"

// The input serves as a library, and as dyld's complaint about one.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace lazyplug::platform;
  const File opened = FileHolding(data, size);
  for (const MachCpu cpu : {MachCpu::kArm64, MachCpu::kX86_64}) {
    const auto fault = CheckMachO(opened, cpu);
    if (fault && (fault->cause.empty() || fault->remedy.empty())) std::abort();
    ReadTextSection(opened, cpu, "__lazyplug");
  }
  ExplainDyld("/p.dylib", {reinterpret_cast<const char*>(data), size}, MachCpu::kArm64);
  return 0;
}
