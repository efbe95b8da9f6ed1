// What a library says of itself.
#pragma once

#include <lazyplug/plugin.h>

#include <lazyplug/manifest.hpp>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "backends/backend.hpp"
#include "base/fault.hpp"

namespace lazyplug::backends {

class Descriptor {
 public:
  // The first way in which the descriptor is malformed, too new, or differs from the manifest.
  std::optional<base::Fault> Read(const lazyplug_plugin* descriptor, const Manifest& manifest);

  // Whether Read found all its parts sound, though they may differ from the manifest. Then these may be
  // asked.
  bool well_formed() const { return well_formed_; }
  std::vector<lazyplug_function> Functions() const;
  std::vector<lazyplug_interface> Interfaces() const;
  const void* Extension(const char* id) const;

  // After it has passed, for what the manifest has.
  const lazyplug_plugin& plugin() const { return *plugin_; }
  Callee Function(std::string_view name) const;
  const void* Table(std::string_view id) const { return tables_.contains(id) ? tables_.at(id) : nullptr; }

 private:
  std::optional<base::Fault> CompareFunctions(const Manifest& manifest);
  std::optional<base::Fault> CompareInterfaces(const Manifest& manifest);

  bool well_formed_ = false;
  const lazyplug_plugin* plugin_ = nullptr;
  const lazyplug_dispatch* dispatch_ = nullptr;
  bool takes_packed_ = false;
  std::map<std::string_view, size_t> functions_;  // to their place in the plugin's array
  std::map<std::string_view, const void*> tables_;
};

}  // namespace lazyplug::backends
