/* The interface that the host defines and its plugins provide. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define EXAMPLE_CODEC_ID "example.codec/1"

/* Entries may be added at the end; any other change needs a new id. Any thread may call. */
typedef struct example_codec {
  uint32_t size;
  /* The most bytes that `encode` writes for that much input. */
  size_t (*bound)(void* state, size_t size);
  /* Returns the number of bytes written. */
  size_t (*encode)(void* state, const unsigned char* input, size_t size, char* output);
} example_codec;

#ifdef __cplusplus
#include <lazyplug/interface.hpp>

template <>
inline constexpr const char* lazyplug::kInterfaceId<example_codec> = EXAMPLE_CODEC_ID;
#endif
