#include "platform/cpu.hpp"

#include <algorithm>

#include "platform/cpu_features.hpp"

namespace lazyplug::platform {
namespace {

using enum x86::Leaf;
using enum x86::Register;
using enum x86::State;
using enum arm::Word;

template <class Feature>
struct CpuFlag {
  std::string_view name;
  Feature feature;
};

// cmake/CpuFlags.cmake gives the compiler option for each.
constexpr CpuFlag<x86::Feature> kX86Flags[] = {
    {"sse2", {kLeaf1, kEdx, 26}},
    {"pni", {kLeaf1, kEcx, 0}},
    {"ssse3", {kLeaf1, kEcx, 9}},
    {"sse4_1", {kLeaf1, kEcx, 19}},
    {"sse4_2", {kLeaf1, kEcx, 20}},
    {"popcnt", {kLeaf1, kEcx, 23}},
    {"aes", {kLeaf1, kEcx, 25}},
    {"pclmulqdq", {kLeaf1, kEcx, 1}},
    {"movbe", {kLeaf1, kEcx, 22}},
    {"abm", {kLeaf80000001, kEcx, 5}},
    {"bmi1", {kLeaf7, kEbx, 3}},
    {"bmi2", {kLeaf7, kEbx, 8}},
    {"adx", {kLeaf7, kEbx, 19}},
    {"sha_ni", {kLeaf7, kEbx, 29}},
    {"avx", {kLeaf1, kEcx, 28, kYmm}},
    {"f16c", {kLeaf1, kEcx, 29, kYmm}},
    {"fma", {kLeaf1, kEcx, 12, kYmm}},
    {"avx2", {kLeaf7, kEbx, 5, kYmm}},
    {"avx_vnni", {kLeaf7_1, kEax, 4, kYmm}},
    {"gfni", {kLeaf7, kEcx, 8}},
    {"vaes", {kLeaf7, kEcx, 9, kYmm}},
    {"vpclmulqdq", {kLeaf7, kEcx, 10, kYmm}},
    {"avx512f", {kLeaf7, kEbx, 16, kZmm}},
    {"avx512cd", {kLeaf7, kEbx, 28, kZmm}},
    {"avx512dq", {kLeaf7, kEbx, 17, kZmm}},
    {"avx512bw", {kLeaf7, kEbx, 30, kZmm}},
    {"avx512vl", {kLeaf7, kEbx, 31, kZmm}},
    {"avx512ifma", {kLeaf7, kEbx, 21, kZmm}},
    {"avx512vbmi", {kLeaf7, kEcx, 1, kZmm}},
    {"avx512_vbmi2", {kLeaf7, kEcx, 6, kZmm}},
    {"avx512_vnni", {kLeaf7, kEcx, 11, kZmm}},
    {"avx512_bitalg", {kLeaf7, kEcx, 12, kZmm}},
    {"avx512_vpopcntdq", {kLeaf7, kEcx, 14, kZmm}},
    {"avx512_bf16", {kLeaf7_1, kEax, 5, kZmm}},
    {"avx512_fp16", {kLeaf7, kEdx, 23, kZmm}},
    {"amx_tile", {kLeaf7, kEdx, 24, kTiles}},
    {"amx_int8", {kLeaf7, kEdx, 25, kTiles}},
};
constexpr CpuFlag<arm::Feature> kArmFlags[] = {
    {"asimd", {kHwcap, 1, "hw.optional.neon"}},
    {"aes", {kHwcap, 3, "hw.optional.arm.FEAT_AES"}},
    {"sha2", {kHwcap, 6, "hw.optional.arm.FEAT_SHA256"}},
    {"sha3", {kHwcap, 17, "hw.optional.arm.FEAT_SHA3"}},
    {"crc32", {kHwcap, 7, "hw.optional.armv8_crc32"}},
    {"atomics", {kHwcap, 8, "hw.optional.arm.FEAT_LSE"}},
    {"fphp", {kHwcap, 9, "hw.optional.arm.FEAT_FP16"}},
    {"asimdhp", {kHwcap, 10, "hw.optional.arm.FEAT_FP16"}},
    {"asimdrdm", {kHwcap, 12, "hw.optional.arm.FEAT_RDM"}},
    {"asimddp", {kHwcap, 20, "hw.optional.arm.FEAT_DotProd"}},
    {"asimdfhm", {kHwcap, 23, "hw.optional.arm.FEAT_FHM"}},
    {"sve", {kHwcap, 22, "hw.optional.arm.FEAT_SVE"}},
    {"sve2", {kHwcap2, 1, "hw.optional.arm.FEAT_SVE2"}},
    {"i8mm", {kHwcap2, 13, "hw.optional.arm.FEAT_I8MM"}},
    {"bf16", {kHwcap2, 14, "hw.optional.arm.FEAT_BF16"}},
};

#if defined(__x86_64__)
constexpr const auto& kNativeFlags = kX86Flags;
#elif defined(__aarch64__)
constexpr const auto& kNativeFlags = kArmFlags;
#else
#error "lazyplug runs on x86-64 and AArch64"
#endif

template <class Feature, size_t kCount>
const Feature* FindFeature(const CpuFlag<Feature> (&flags)[kCount], std::string_view name) {
  const auto* found = std::ranges::find(flags, name, &CpuFlag<Feature>::name);
  return found == std::end(flags) ? nullptr : &found->feature;
}

}  // namespace

std::vector<std::string_view> KnownCpuFlags() {
  std::vector<std::string_view> names;
  for (const auto& flag : kX86Flags) names.push_back(flag.name);
  for (const auto& flag : kArmFlags) names.push_back(flag.name);
  return names;
}

bool IsForeignCpuFlag(std::string_view flag) {
  return FindFeature(kNativeFlags, flag) == nullptr &&
         (FindFeature(kX86Flags, flag) != nullptr || FindFeature(kArmFlags, flag) != nullptr);
}

bool CpuSupports(std::string_view flag) {
  const auto* feature = FindFeature(kNativeFlags, flag);
  return feature != nullptr && Supports(*feature);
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
