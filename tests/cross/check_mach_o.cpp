// check_mach_o arm64|x86_64 FILE...: for each, what the check before loading says of it, and its C++ ABI.
#include <cstdio>
#include <span>

#include "platform/macos/mach_o.hpp"

int main(int count, char** arguments) {
  using namespace lazyplug::platform;
  if (count < 3) return 2;
  const MachCpu cpu = std::string_view(arguments[1]) == "arm64" ? MachCpu::kArm64 : MachCpu::kX86_64;
  for (const char* path : std::span(arguments, count).subspan(2)) {
    const File file(path);
    const auto fault = CheckMachO(file, cpu);
    std::printf("%s\t%s\n", fault ? fault->cause.c_str() : "sound",
                ReadTextSection(file, cpu, "__lazyplug").c_str());
  }
  return 0;
}
