#include "plugcheck/plugins/rules/library_findings.hpp"

#include <algorithm>

#include "backends/library_choice.hpp"
#include "base/text.hpp"
#include "platform/cpu.hpp"

namespace plugcheck {

using lazyplug::base::Cat;
using lazyplug::base::Quote;

std::string Build::path() const { return lazyplug::backends::LibraryPath(plugin->manifest, library); }

std::vector<Build> BuildsOf(const Plugin& plugin) {
  const lazyplug::Manifest& manifest = plugin.manifest;
  if (plugin.is_host || manifest.library.empty()) return {};
  const auto* chosen = lazyplug::backends::ChooseVariant(manifest);
  std::vector<Build> builds = {{&plugin, manifest.library, manifest.library_position, chosen == nullptr}};
  for (const auto& variant : manifest.variants) {
    if (std::ranges::any_of(variant.cpu, lazyplug::platform::IsForeignCpuFlag)) continue;
    builds.push_back({&plugin, variant.library, variant.position, &variant == chosen});
  }
  for (const auto& device : manifest.devices)
    builds.push_back({&plugin, device.library, device.position, false, &device});
  return builds;
}

void LibraryFindings::Add(const Build& build, Rule rule, std::string_view predicate, std::string help) {
  if (!set_.IsNamed(*build.plugin)) return;
  reporter_.Add({rule, Cat(Quote(build.library), " ", predicate), set_.Locate(*build.plugin, build.position),
                 std::move(help)});
}

void LibraryFindings::Refuse(const Build& build, Rule rule, std::string_view predicate, std::string help) {
  if (build.chosen) report_.unloadable.insert(build.plugin);
  if (build.device != nullptr) report_.unloadable_devices.insert(build.device);
  Add(build, rule, predicate, std::move(help));
}

void LibraryFindings::NoteMissingDevice(const Build& build) {
  report_.unloadable_devices.insert(build.device);
  if (!set_.IsNamed(*build.plugin)) return;
  const std::string& device = build.device->name;
  reporter_.Add({.rule = kMissingLibraryRule,
                 .message = Cat(Quote(build.library), " does not exist, so calls on ", device, " will fail"),
                 .location = set_.Locate(*build.plugin, build.position),
                 .help = Cat("to serve that device, build it: lazyplug_add_plugin(... DEVICE ", device, ")"),
                 .severity = Severity::kNote});
}

}  // namespace plugcheck
