// One-dimensional launches, with 64-bit indices.
#pragma once

#include <cstdint>
#include <type_traits>

namespace bundled::cuda {

inline constexpr unsigned kWarp = 32;
inline constexpr unsigned kWholeWarp = ~0U;
inline constexpr unsigned kThreads = 256;

__host__ __device__ constexpr uint64_t PartsOf(uint64_t count, uint64_t unit) {
  return (count + unit - 1) / unit;
}

__device__ inline uint64_t ThreadIndex() { return uint64_t{blockIdx.x} * blockDim.x + threadIdx.x; }

// Starts at least `threads` threads. CurrentDevice::CheckLaunches reports a failure.
template <class... Parameters>
void Launch(void (*kernel)(Parameters...), void* stream, uint64_t threads, unsigned per_group,
            const std::decay_t<Parameters>&... arguments) {
  if (threads == 0) return;
  const uint64_t groups = PartsOf(threads, per_group);
  cudaLaunchConfig_t launch{};
  launch.gridDim = groups >> 32 == 0 ? groups : ~0U;  // too many must fail, not wrap
  launch.blockDim = per_group;
  launch.stream = static_cast<cudaStream_t>(stream);
  void* addresses[] = {const_cast<Parameters*>(&arguments)...};
  cudaLaunchKernelExC(&launch, reinterpret_cast<const void*>(kernel), addresses);
}

}  // namespace bundled::cuda
