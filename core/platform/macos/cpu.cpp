#include <sys/sysctl.h>

#include "platform/cpu_features.hpp"

#if defined(__x86_64__)
#include "platform/cpuid.hpp"

bool lazyplug::platform::x86::Supports(const Feature& feature) { return AskCpu(feature); }
#else
// A system that is older than the feature does not know its name.
bool lazyplug::platform::arm::Supports(const Feature& feature) {
  int present = 0;
  size_t size = sizeof present;
  return sysctlbyname(feature.sysctl, &present, &size, nullptr, 0) == 0 && present != 0;
}
#endif
