#include "platform/cpu.hpp"

#include <algorithm>

#if defined(__x86_64__)
#include "platform/linux/cpuid.hpp"
#define LAZYPLUG_X86(...) [] { return x86::Supports({__VA_ARGS__}); }
#else
#define LAZYPLUG_X86(...) nullptr
#endif
#if defined(__aarch64__)
#include <sys/auxv.h>
#define LAZYPLUG_ARM(word, feature) [] { return (getauxval(AT_##word) & word##_##feature) != 0; }
#else
#define LAZYPLUG_ARM(word, feature) nullptr
#endif

namespace lazyplug::platform {
namespace {

#if defined(__x86_64__)
using enum x86::Leaf;
using enum x86::Register;
using enum x86::State;
#endif

struct CpuFlag {
  std::string_view name;
  bool (*supported)();  // null on the other architecture
};

// cmake/CpuFlags.cmake gives the compiler option for each.
constexpr CpuFlag kCpuFlags[] = {
    {"sse2", LAZYPLUG_X86(kLeaf1, kEdx, 26)},
    {"pni", LAZYPLUG_X86(kLeaf1, kEcx, 0)},
    {"ssse3", LAZYPLUG_X86(kLeaf1, kEcx, 9)},
    {"sse4_1", LAZYPLUG_X86(kLeaf1, kEcx, 19)},
    {"sse4_2", LAZYPLUG_X86(kLeaf1, kEcx, 20)},
    {"popcnt", LAZYPLUG_X86(kLeaf1, kEcx, 23)},
    {"aes", LAZYPLUG_X86(kLeaf1, kEcx, 25)},
    {"pclmulqdq", LAZYPLUG_X86(kLeaf1, kEcx, 1)},
    {"movbe", LAZYPLUG_X86(kLeaf1, kEcx, 22)},
    {"abm", LAZYPLUG_X86(kLeaf80000001, kEcx, 5)},
    {"bmi1", LAZYPLUG_X86(kLeaf7, kEbx, 3)},
    {"bmi2", LAZYPLUG_X86(kLeaf7, kEbx, 8)},
    {"adx", LAZYPLUG_X86(kLeaf7, kEbx, 19)},
    {"sha_ni", LAZYPLUG_X86(kLeaf7, kEbx, 29)},
    {"avx", LAZYPLUG_X86(kLeaf1, kEcx, 28, kYmm)},
    {"f16c", LAZYPLUG_X86(kLeaf1, kEcx, 29, kYmm)},
    {"fma", LAZYPLUG_X86(kLeaf1, kEcx, 12, kYmm)},
    {"avx2", LAZYPLUG_X86(kLeaf7, kEbx, 5, kYmm)},
    {"avx_vnni", LAZYPLUG_X86(kLeaf7_1, kEax, 4, kYmm)},
    {"gfni", LAZYPLUG_X86(kLeaf7, kEcx, 8)},
    {"vaes", LAZYPLUG_X86(kLeaf7, kEcx, 9, kYmm)},
    {"vpclmulqdq", LAZYPLUG_X86(kLeaf7, kEcx, 10, kYmm)},
    {"avx512f", LAZYPLUG_X86(kLeaf7, kEbx, 16, kZmm)},
    {"avx512cd", LAZYPLUG_X86(kLeaf7, kEbx, 28, kZmm)},
    {"avx512dq", LAZYPLUG_X86(kLeaf7, kEbx, 17, kZmm)},
    {"avx512bw", LAZYPLUG_X86(kLeaf7, kEbx, 30, kZmm)},
    {"avx512vl", LAZYPLUG_X86(kLeaf7, kEbx, 31, kZmm)},
    {"avx512ifma", LAZYPLUG_X86(kLeaf7, kEbx, 21, kZmm)},
    {"avx512vbmi", LAZYPLUG_X86(kLeaf7, kEcx, 1, kZmm)},
    {"avx512_vbmi2", LAZYPLUG_X86(kLeaf7, kEcx, 6, kZmm)},
    {"avx512_vnni", LAZYPLUG_X86(kLeaf7, kEcx, 11, kZmm)},
    {"avx512_bitalg", LAZYPLUG_X86(kLeaf7, kEcx, 12, kZmm)},
    {"avx512_vpopcntdq", LAZYPLUG_X86(kLeaf7, kEcx, 14, kZmm)},
    {"avx512_bf16", LAZYPLUG_X86(kLeaf7_1, kEax, 5, kZmm)},
    {"avx512_fp16", LAZYPLUG_X86(kLeaf7, kEdx, 23, kZmm)},
    {"amx_tile", LAZYPLUG_X86(kLeaf7, kEdx, 24, kTiles)},
    {"amx_int8", LAZYPLUG_X86(kLeaf7, kEdx, 25, kTiles)},
    {"asimd", LAZYPLUG_ARM(HWCAP, ASIMD)},
    {"aes", LAZYPLUG_ARM(HWCAP, AES)},
    {"sha2", LAZYPLUG_ARM(HWCAP, SHA2)},
    {"sha3", LAZYPLUG_ARM(HWCAP, SHA3)},
    {"crc32", LAZYPLUG_ARM(HWCAP, CRC32)},
    {"atomics", LAZYPLUG_ARM(HWCAP, ATOMICS)},
    {"fphp", LAZYPLUG_ARM(HWCAP, FPHP)},
    {"asimdhp", LAZYPLUG_ARM(HWCAP, ASIMDHP)},
    {"asimdrdm", LAZYPLUG_ARM(HWCAP, ASIMDRDM)},
    {"asimddp", LAZYPLUG_ARM(HWCAP, ASIMDDP)},
    {"asimdfhm", LAZYPLUG_ARM(HWCAP, ASIMDFHM)},
    {"sve", LAZYPLUG_ARM(HWCAP, SVE)},
    {"sve2", LAZYPLUG_ARM(HWCAP2, SVE2)},
    {"i8mm", LAZYPLUG_ARM(HWCAP2, I8MM)},
    {"bf16", LAZYPLUG_ARM(HWCAP2, BF16)},
};

}  // namespace

std::vector<std::string_view> KnownCpuFlags() {
  std::vector<std::string_view> names;
  for (const CpuFlag& flag : kCpuFlags) names.push_back(flag.name);
  return names;
}

bool IsForeignCpuFlag(std::string_view flag) {
  auto native = [&](const CpuFlag& known) { return known.name == flag && known.supported != nullptr; };
  return std::ranges::count(kCpuFlags, flag, &CpuFlag::name) > 0 && std::ranges::none_of(kCpuFlags, native);
}

bool CpuSupports(std::string_view flag) {
  return std::ranges::any_of(kCpuFlags, [&](const CpuFlag& known) {
    return known.name == flag && known.supported != nullptr && known.supported();
  });
}

// Not fegetenv, for which every host would have to link the math library.
#if defined(__x86_64__)
KeptFloatingPoint::KeptFloatingPoint() {
  asm volatile("stmxcsr %0; fnstcw %1" : "+m"(control_), "=m"(x87_control_));
}
KeptFloatingPoint::~KeptFloatingPoint() {
  asm volatile("ldmxcsr %0; fldcw %1" : : "m"(control_), "m"(x87_control_));
}
#else
KeptFloatingPoint::KeptFloatingPoint() { asm volatile("mrs %0, fpcr" : "=r"(control_)); }
KeptFloatingPoint::~KeptFloatingPoint() { asm volatile("msr fpcr, %0" : : "r"(control_)); }
#endif

}  // namespace lazyplug::platform
