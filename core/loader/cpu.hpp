// Which variant this CPU gets.
#pragma once

#include <lazyplug/manifest.hpp>
#include <string_view>
#include <vector>

namespace lazyplug::loader {

// The flags that a manifest may name, for every architecture, spelt as in /proc/cpuinfo.
std::vector<std::string_view> KnownCpuFlags();

// Whether it is known, but only on another architecture. A build for this one leaves such variants out.
bool IsForeignCpuFlag(std::string_view flag);

// The first variant whose flags the CPU and the OS all support; null for the portable library. An unknown
// flag is not supported, nor is one that LAZYPLUG_CPU_DISABLE lists.
const Manifest::Variant* ChooseVariant(const Manifest& manifest);

}  // namespace lazyplug::loader
