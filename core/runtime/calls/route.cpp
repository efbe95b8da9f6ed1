#include "runtime/calls/route.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "manifest/devices.hpp"
#include "runtime/calls/binder.hpp"
#include "runtime/calls/devices.hpp"
#include "runtime/calls/value_check.hpp"
#include "runtime/reports/errors.hpp"

namespace lazyplug::runtime {
namespace {

// That of the plugin's own handles among the arguments; `serving` if there are none.
Result<const Plugin*> MakerOfHandles(const Plugin& serving, std::span<const lazyplug_value> args) {
  const Plugin* found = nullptr;
  bool mixed = false;
  ForEachOfKind(LAZYPLUG_HANDLE, args, [&](const lazyplug_value& handle) {
    const Plugin* maker = Handles::MakerOf(handle, serving.around().gate);
    if (maker->name() != serving.name()) return;
    mixed = mixed || (found != nullptr && &found->whole() != &maker->whole());
    if (found == nullptr) found = maker;
  });
  if (!mixed) return found != nullptr ? found : &serving;
  return Describe({ErrorCode::kInvalidArgument, "it was given handles from before and from after a reload",
                   "make the older ones again"});
}

// Nothing if there is no tensor.
Result<std::optional<Device>> DeviceOfTensors(const Signature& signature,
                                              std::span<const lazyplug_value> args) {
  std::optional<Device> found, other;
  size_t first = 0;
  for (size_t i = 0; i < args.size(); ++i) {
    ForEachOfKind(LAZYPLUG_TENSOR, args.subspan(i, 1), [&](const lazyplug_value& value) {
      const Device device{value.as.tensor->device_type, value.as.tensor->device_id};
      if (!found) found = device, first = i;
      if (device != *found && !SameMemory(device, *found)) other = device;
    });
    if (!other) continue;
    return Describe({ErrorCode::kInvalidArgument,
                     base::Cat("the argument '", signature.parameters[first].name, "' is on ", Spell(*found),
                               ", but ", i == first ? "part of it" : "'" + signature.parameters[i].name + "'",
                               " is on ", Spell(*other)),
                     "put all its tensors on one device"});
  }
  return found;
}

}  // namespace

Result<Route> ChooseRoute(const Target& target, const Plugin& serving, std::span<const lazyplug_value> args) {
  const Result<const Plugin*> maker = MakerOfHandles(serving, args);
  if (!maker) return maker.error();
  const Result<std::optional<Device>> shared = DeviceOfTensors(target.signature, args);
  if (!shared) return shared.error();
  const std::optional<Device>& device = *shared;

  const Plugin& whole = (*maker)->whole();
  const std::string_view function = std::string_view(target.name).substr(whole.name().size() + 1);
  auto serves = [&](const catalog::Entry* part) {
    return part != nullptr &&
           std::ranges::count(part->manifest.functions, function, &Manifest::Function::name) > 0;
  };
  if (!device) return Route{serves(&(*maker)->entry()) ? *maker : &whole};
  if (device->type == LAZYPLUG_DEVICE_CPU) return Route{&whole};
  const std::string_view kind = manifest::DeviceName(device->type);
  const catalog::Entry* part = whole.around().snapshot.PartOf(whole.entry(), kind);
  if (serves(part)) return Route{&target.binder->loader().PluginOf(*part), *device};
  // The code that it has always had, where a plugin knows no device.
  return Describe(
      {whole.entry().manifest.devices.empty() ? ErrorCode::kInvalidArgument : ErrorCode::kUnsupportedDevice,
       base::Cat("its tensors are on ", Spell(*device), ", and it has no version for that device"),
       "copy them to the CPU"});
}

}  // namespace lazyplug::runtime
