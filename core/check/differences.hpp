// Every way in which a library differs from its manifest. The loader's own comparison judges each.
#pragma once

#include <lazyplug/plugin.h>

#include <lazyplug/manifest.hpp>
#include <string>
#include <vector>

namespace lazyplug::check {

struct Difference {
  Position position;  // in the manifest
  std::string cause;
  std::string remedy;  // where the manifest can be mended, it ends with the lines to paste
};

std::vector<Difference> FindDifferences(const lazyplug_plugin* descriptor, const Manifest& manifest);
std::vector<Difference> FindDifferences(const lazyplug_plugin* descriptor, const Manifest& manifest,
                                        const Manifest::Device& device);

}  // namespace lazyplug::check
