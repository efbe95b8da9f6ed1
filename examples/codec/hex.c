#include <lazyplug/plugin.h>

#include "codec.h"

static size_t bound(void* state, size_t size) {
  (void)state;
  return 2 * size;
}

static size_t encode(void* state, const unsigned char* input, size_t size, char* output) {
  for (size_t i = 0; i < size; ++i) {
    output[2 * i] = "0123456789abcdef"[input[i] >> 4];
    output[2 * i + 1] = "0123456789abcdef"[input[i] & 15];
  }
  return bound(state, size);
}

static const example_codec codec = {sizeof codec, bound, encode};
static const lazyplug_interface provided = {sizeof provided, EXAMPLE_CODEC_ID, &codec};

static const lazyplug_plugin plugin = {
    .size = sizeof plugin,
    .abi_version = LAZYPLUG_ABI_VERSION,
    .name = "hex",
    .version = "1.0.0",
    .interfaces = &provided,
    .interface_count = 1,
};

LAZYPLUG_ENTRY(hex) { return &plugin; }
