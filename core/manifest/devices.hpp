// The kinds of device that [devices] may name, and the libraries that it lists.
#pragma once

#include <cstdint>
#include <lazyplug/manifest.hpp>
#include <string_view>
#include <vector>

namespace lazyplug::manifest {

std::vector<std::string_view> DeviceNames();
// For a DLPack device type: "cuda". Empty for the CPU, and for a type that has no name here.
std::string_view DeviceName(int32_t type);

// What a device's library must agree with: the plugin's manifest, with that library and its functions alone.
Manifest ManifestOfDevice(const Manifest& whole, const Manifest::Device& device);

}  // namespace lazyplug::manifest
