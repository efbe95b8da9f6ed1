// A format as two functions too. Unlike a class, those can be called in another process.
#pragma once

#include <algorithm>
#include <lazyplug/plugin.hpp>
#include <span>
#include <tuple>

#include "format.hpp"

namespace conv {

using Bytes = std::vector<std::byte>;

template <class Class>
std::tuple<uint32_t, uint32_t, Bytes> Decode(std::span<const std::byte> file) {
  const Image image = Class(Settings()).Decode({reinterpret_cast<const char*>(file.data()), file.size()});
  const auto pixels = std::as_bytes(std::span(image.pixels));
  return {image.width, image.height, {pixels.begin(), pixels.end()}};
}

template <class Class>
Bytes Encode(uint32_t width, uint32_t height, std::span<const std::byte> pixels) {
  Image image(width, height);
  if (pixels.size() != image.pixels.size())
    throw std::invalid_argument("there must be four bytes for each pixel");
  std::ranges::copy(pixels, reinterpret_cast<std::byte*>(image.pixels.data()));
  const std::string file = Class(Settings()).Encode(image);
  const auto bytes = std::as_bytes(std::span(file));
  return {bytes.begin(), bytes.end()};
}

template <class Class>
void ExportFunctions(lazyplug::PluginBuilder& plugin) {
  plugin.Export<Decode<Class>>("decode");
  plugin.Export<Encode<Class>>("encode");
}

}  // namespace conv
