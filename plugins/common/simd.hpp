// Highway, for the one instruction set that this variant is compiled for.
#pragma once

#define HWY_COMPILE_ONLY_STATIC
#define HWY_DISABLE_PCLMUL_AES
// The kernels keep vectors in arrays, which needs a size that the compiler knows.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#include <hwy/detect_targets.h>
// Expecting dispatch at run time, Highway would have its NEON functions ask for the optional AES
// instructions.
#undef HWY_HAVE_RUNTIME_DISPATCH
#define HWY_HAVE_RUNTIME_DISPATCH 0
#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>

// After the parameters of a lambda that is the body of a hot loop.
#define INLINE_LAMBDA __attribute__((always_inline))

namespace bundled {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
inline constexpr size_t kLanes = hn::MaxLanes(Floats());

// Highway falls back in silence when one compiler option is missing.
#if defined(__AVX512F__) && defined(__AVX512BW__)
static_assert(kLanes == 16, "the manifest's variant lacks a CPU flag that Highway needs for AVX-512");
#elif defined(__AVX2__)
static_assert(kLanes == 8, "the manifest's variant lacks a CPU flag that Highway needs for AVX2");
#elif defined(__aarch64__)
static_assert(kLanes == 4, "Highway did not choose NEON");
#endif

template <class D>
using IntsOf = hn::Rebind<int32_t, D>;

inline constexpr int32_t kMagnitudeBits = 0x7fffffff;
inline constexpr int32_t kExponentBits = 0x7f800000;

// Calls step(tag, index) across [0, count): by whole vectors, then by single lanes.
template <class T = float, class Step>
HWY_INLINE void ForEachVector(size_t count, const Step& step) {
  constexpr size_t kStep = hn::MaxLanes(hn::ScalableTag<T>());
  const size_t whole = count - count % kStep;
#pragma GCC unroll 2
  for (size_t index = 0; index < whole; index += kStep) step(hn::ScalableTag<T>(), index);
  if constexpr (kStep > 1) {
    for (size_t index = whole; index < count; ++index) step(hn::CappedTag<T, 1>(), index);
  }
}

// Only a hint, so the address may lie outside any object.
HWY_INLINE void Prefetch(const void* base, ptrdiff_t bytes_ahead) {
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(base) + bytes_ahead));
}

// Bytes of type T, one to a 32-bit lane.
template <class D, class T>
HWY_INLINE auto LoadBytes(D, const T* bytes) {
  return hn::PromoteTo(IntsOf<D>(), hn::LoadU(hn::Rebind<T, D>(), bytes));
}

// The low byte of each lane.
template <class D>
HWY_INLINE void StoreBytes(hn::Vec<IntsOf<D>> lanes, D, uint8_t* bytes) {
  const hn::Rebind<uint8_t, D> narrow;
  hn::StoreU(hn::TruncateTo(narrow, hn::BitCast(hn::Rebind<uint32_t, D>(), lanes)), narrow, bytes);
}

}  // namespace bundled
