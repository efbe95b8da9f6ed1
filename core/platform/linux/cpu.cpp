#include <dlfcn.h>
#include <sys/auxv.h>

#include "platform/cpu_features.hpp"

#if defined(__x86_64__)
#include "platform/cpuid.hpp"

// CPUID takes tens of microseconds in a virtual machine. From 2.33 on, glibc passes on what it has asked
// already.
bool lazyplug::platform::x86::Supports(const Feature& feature) {
  struct Gathered {
    Registers present, usable;
  };
  static const auto gathered =
      reinterpret_cast<const Gathered* (*)(unsigned)>(dlsym(RTLD_DEFAULT, "__x86_get_cpuid_feature_leaf"));
  if (gathered == nullptr) return AskCpu(feature);
  return IsSet(gathered(static_cast<unsigned>(feature.leaf))->usable, feature);
}
#else
bool lazyplug::platform::arm::Supports(const Feature& feature) {
  return (getauxval(feature.word == Word::kHwcap ? AT_HWCAP : AT_HWCAP2) >> feature.bit & 1) != 0;
}
#endif
