// What the program prints.
#pragma once

#include <lazyplug/registry.hpp>

#include "checkpoint.hpp"
#include "scheme.hpp"

// Quantizes each matrix, and prints its size and SQNR. Returns how many could not be quantized.
size_t ReportTensors(const lazyplug::Registry& registry, const Checkpoint& checkpoint, const Scheme& scheme);

// Which plugins were loaded, when and why.
void ReportPlugins(const lazyplug::Registry& registry);
