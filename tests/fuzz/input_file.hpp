// For the readers that take a file.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "platform/file.hpp"

inline lazyplug::platform::File FileHolding(const uint8_t* data, size_t size) {
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) != static_cast<ssize_t>(size)) std::abort();
  return lazyplug::platform::File("/proc/self/fd/" + std::to_string(file));
}
