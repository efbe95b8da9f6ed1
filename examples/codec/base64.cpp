#include <lazyplug/plugin.hpp>

#include "codec.h"

namespace {

struct Alphabet {
  explicit Alphabet(lazyplug::Context context) { digits += context.Config<bool>("url_safe") ? "-_" : "+/"; }
  std::string digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
};

size_t Bound(void*, size_t size) noexcept { return (size + 2) / 3 * 4; }

size_t Encode(void* state, const unsigned char* input, size_t size, char* output) noexcept {
  const std::string& digits = static_cast<const Alphabet*>(state)->digits;
  for (size_t at = 0; at < size; at += 3) {
    uint32_t bits = 0;
    for (size_t i = 0; i < 3; ++i) bits = bits << 8 | (at + i < size ? input[at + i] : 0);
    for (size_t i = 0; i < 4; ++i) *output++ = at + i <= size ? digits[bits >> (18 - 6 * i) & 63] : '=';
  }
  return Bound(state, size);
}

constexpr example_codec kCodec = {sizeof kCodec, Bound, Encode};

}  // namespace

LAZYPLUG_PLUGIN(base64, "1.0.0", plugin) {
  plugin.State<Alphabet>();
  plugin.Provide(kCodec);
}
