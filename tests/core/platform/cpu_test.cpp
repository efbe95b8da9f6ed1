#include "platform/cpu.hpp"

#include <gtest/gtest.h>

#include <fstream>
#include <string>

#if defined(__x86_64__)
#include "platform/cpuid.hpp"

namespace lazyplug::platform {
namespace {

bool KernelLists(std::string_view flag) {
  std::ifstream info("/proc/cpuinfo");
  std::string line;
  while (std::getline(info, line) && !line.starts_with("flags")) continue;
  return (line + " ").find(" " + std::string(flag) + " ") != std::string::npos;
}

// An old kernel has no name for a new flag.
TEST(Cpu, EachFlagThatTheKernelListsIsSupported) {
  for (const std::string_view flag : KnownCpuFlags()) EXPECT_GE(CpuSupports(flag), KernelLists(flag)) << flag;
  EXPECT_EQ(CpuSupports("avx512f"), KernelLists("avx512f"));
  EXPECT_FALSE(CpuSupports("asimd"));
}

// As on a system whose glibc is older than 2.33.
TEST(Cpu, AskingTheCpuItselfGivesTheSame) {
  using enum x86::Leaf;
  using enum x86::Register;
  using enum x86::State;
  EXPECT_TRUE(x86::AskCpu({kLeaf1, kEdx, 26}));
  EXPECT_EQ(x86::AskCpu({kLeaf7, kEbx, 5, kYmm}), KernelLists("avx2"));
  EXPECT_EQ(x86::AskCpu({kLeaf7, kEbx, 16, kZmm}), KernelLists("avx512f"));
  EXPECT_EQ(x86::AskCpu({kLeaf80000001, kEcx, 5}), KernelLists("abm"));
  EXPECT_GE(x86::AskCpu({kLeaf7_1, kEax, 5, kZmm}), KernelLists("avx512_bf16"));
}

}  // namespace
}  // namespace lazyplug::platform
#endif
