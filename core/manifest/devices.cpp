#include "manifest/devices.hpp"

#include <algorithm>
#include <set>

namespace lazyplug::manifest {
namespace {

// DLPack's numbers. 13 is CUDA's managed memory, and 12 is kept for devices that it does not know.
constexpr std::pair<int32_t, std::string_view> kDevices[] = {
    {2, "cuda"},  {13, "cuda"},    {4, "opencl"},  {7, "vulkan"},  {8, "metal"},    {9, "vpi"},
    {10, "rocm"}, {12, "ext_dev"}, {14, "oneapi"}, {15, "webgpu"}, {16, "hexagon"}, {17, "maia"}};

}  // namespace

std::vector<std::string_view> DeviceNames() {
  std::vector<std::string_view> names;
  for (const auto& [type, name] : kDevices) {
    if (names.empty() || names.back() != name) names.push_back(name);
  }
  return names;
}

std::string_view DeviceName(int32_t type) {
  const auto* found = std::ranges::find(kDevices, type, &std::pair<int32_t, std::string_view>::first);
  return found == std::end(kDevices) ? "" : found->second;
}

Manifest ManifestOfDevice(const Manifest& whole, const Manifest::Device& device) {
  Manifest part = whole;
  part.library = device.library;
  part.library_position = device.position;
  const std::set<std::string_view> listed(device.functions.begin(), device.functions.end());
  std::erase_if(part.functions, [&](const Manifest::Function& each) { return !listed.contains(each.name); });
  part.variants.clear();
  part.provides.clear();
  part.devices.clear();
  part.python.clear();
  return part;
}

}  // namespace lazyplug::manifest
