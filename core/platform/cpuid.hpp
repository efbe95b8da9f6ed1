// Asks an x86-64 CPU itself what it can do, on any system.
#pragma once

#include <cpuid.h>

#include <array>
#include <cstddef>

#include "platform/cpu_features.hpp"

namespace lazyplug::platform::x86 {

using Registers = std::array<unsigned, 4>;

inline bool IsSet(const Registers& registers, const Feature& feature) {
  return (registers[static_cast<size_t>(feature.where)] >> feature.bit & 1) != 0;
}

inline Registers Cpuid(unsigned leaf, unsigned part) {
  Registers r{};
  __get_cpuid_count(leaf, part, r.data(), &r[1], &r[2], &r[3]);
  return r;
}

inline bool AskCpu(const Feature& feature) {
  struct Answers {
    std::array<Registers, 7> leaves{Cpuid(1, 0), Cpuid(7, 0), Cpuid(0x80000001, 0), {}, {}, {}, Cpuid(7, 1)};
    unsigned saved = 0;
    Answers() {
      constexpr Feature kOsxsave{Leaf::kLeaf1, Register::kEcx, 27};
      if (IsSet(leaves[0], kOsxsave)) asm volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
    }
  };
  static const Answers answers;
  const auto state = static_cast<unsigned>(feature.state);
  return IsSet(answers.leaves[static_cast<size_t>(feature.leaf)], feature) &&
         (answers.saved & state) == state;
}

}  // namespace lazyplug::platform::x86
