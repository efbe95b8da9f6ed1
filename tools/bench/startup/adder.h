#pragma once

#include <stdint.h>

struct adder {
  uint32_t size;
  double (*add)(void* state, double a, double b);
};

#ifdef __cplusplus
#include <lazyplug/interface.hpp>

template <>
inline constexpr const char* lazyplug::kInterfaceId<adder> = "bench.adder/1";
#endif
