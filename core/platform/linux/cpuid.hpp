// The features of an x86-64 CPU, as bits of the CPUID instruction.
#pragma once

#include <cpuid.h>
#include <dlfcn.h>

#include <array>
#include <cstdint>

namespace lazyplug::platform::x86 {

enum class Leaf : uint8_t {
  kLeaf1 = 0,
  kLeaf7 = 1,
  kLeaf80000001 = 2,
  kLeaf7_1 = 6
};  // as glibc numbers them
enum class Register : uint8_t { kEax, kEbx, kEcx, kEdx };
// What the system must save, as in XCR0.
enum class State : uint32_t { kAny = 0, kYmm = 0x06, kZmm = 0xE6, kTiles = 0x60000 };

struct Feature {
  Leaf leaf;
  Register where;
  int bit;
  State state = State::kAny;
};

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

// CPUID takes tens of microseconds in a virtual machine. From 2.33 on, glibc passes on what it has asked
// already.
inline bool Supports(const Feature& feature) {
  struct Gathered {
    Registers present, usable;
  };
  static const auto gathered =
      reinterpret_cast<const Gathered* (*)(unsigned)>(dlsym(RTLD_DEFAULT, "__x86_get_cpuid_feature_leaf"));
  if (gathered == nullptr) return AskCpu(feature);
  return IsSet(gathered(static_cast<unsigned>(feature.leaf))->usable, feature);
}

}  // namespace lazyplug::platform::x86
