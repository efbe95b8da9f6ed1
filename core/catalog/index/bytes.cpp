#include "catalog/index/bytes.hpp"

// Inlined, so that hosts load no further library.
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace lazyplug::catalog {

uint64_t HashBytes(std::string_view bytes, uint64_t seed) {
  // A seed is mixed in afterwards: XXH3 would spend longer deriving a secret from it than hashing.
  const uint64_t hash = XXH3_64bits(bytes.data(), bytes.size());
  return seed == 0 ? hash : XXH3_64bits_withSeed(&hash, sizeof hash, seed);
}

}  // namespace lazyplug::catalog
