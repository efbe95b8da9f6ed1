#include "invariants.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  return lazyplug::invariants::Fuzz(lazyplug::invariants::OfManifest, data, size);
}
