#include "platform/cpuid.hpp"

bool lazyplug::platform::x86::Supports(const Feature& feature) { return AskCpu(feature); }
