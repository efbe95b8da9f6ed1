// Quantization schemes, as calls to plugins. This is all that a host needs to do to use one.
#pragma once

#include <functional>
#include <lazyplug/registry.hpp>
#include <string>
#include <vector>

struct RoundTrip {
  uint64_t bytes;  // codes and parameters
  lazyplug::Tensor restored;
};

struct Scheme {
  std::string description;
  int64_t group_size;  // a matrix's columns must be a multiple of it
  std::function<RoundTrip(const lazyplug::Tensor& matrix)> run;
};

std::vector<std::string> SchemeNames();

// Finds the scheme's functions and checks their signatures, but loads nothing.
Scheme BindScheme(const lazyplug::Registry& registry, const std::string& name);
