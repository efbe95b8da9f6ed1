// Where to look up a feature of the CPU. Each system's cpu.cpp defines Supports for the build's architecture.
#pragma once

#include <cstdint>

namespace lazyplug::platform::x86 {

// As glibc numbers them.
enum class Leaf : uint8_t { kLeaf1 = 0, kLeaf7 = 1, kLeaf80000001 = 2, kLeaf7_1 = 6 };
enum class Register : uint8_t { kEax, kEbx, kEcx, kEdx };
// What the system must save, as in XCR0.
enum class State : uint32_t { kAny = 0, kYmm = 0x06, kZmm = 0xE6, kTiles = 0x60000 };

// A bit of the CPUID instruction.
struct Feature {
  Leaf leaf;
  Register where;
  int bit;
  State state = State::kAny;
};

bool Supports(const Feature& feature);

}  // namespace lazyplug::platform::x86

namespace lazyplug::platform::arm {

enum class Word : uint8_t { kHwcap, kHwcap2 };

// Only the system may ask an Arm CPU. Linux answers with a bit of the auxiliary vector, macOS with a sysctl.
struct Feature {
  Word word;
  int bit;
  const char* sysctl;
};

bool Supports(const Feature& feature);

}  // namespace lazyplug::platform::arm
