// The check before dlopen on macOS, where a library that disagrees with its signature gets the process
// killed. It needs nothing of Apple's, so Linux can test it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/fault.hpp"
#include "platform/file.hpp"

namespace lazyplug::platform {

enum class MachCpu : uint32_t { kX86_64 = 0x01000007, kArm64 = 0x0100000c };

// What is wrong with `file` as a dylib or bundle for `cpu`, or as a universal file that holds one.
// The cause has no subject, as in "is empty".
std::optional<base::Fault> CheckMachO(const File& file, MachCpu cpu);

// The first string in that section of the segment __TEXT. Empty if there is none.
std::string ReadTextSection(const File& file, MachCpu cpu, std::string_view section);

}  // namespace lazyplug::platform
