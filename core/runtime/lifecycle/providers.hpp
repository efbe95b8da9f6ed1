// Loading the providers of interfaces, and creating their objects.
#pragma once

#include <lazyplug/plugin.h>

#include <lazyplug/detail/class_abi.hpp>
#include <lazyplug/result.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/lifecycle/loader.hpp"

namespace lazyplug::runtime {

// For a table of some size, or for a class.
struct ProviderRequest {
  ProviderRequest(std::string_view interface_id, uint32_t least_size, const Plugin* asker)
      : id(interface_id), min_size(least_size), caller(asker) {}
  ProviderRequest(const detail::ClassShape& wanted, const Plugin* asker)
      : id(wanted.id), shape(&wanted), caller(asker) {}

  std::string reason() const;

  std::string_view id;
  uint32_t min_size = 0;
  const detail::ClassShape* shape = nullptr;
  const Plugin* caller;  // null for the host
};

struct Provision : lazyplug_provider {
  const Plugin* plugin;
};

// `named` may be any plugin.
Result<Provision> LoadNamedProvider(Loader& loader, const catalog::Entry& named,
                                    const ProviderRequest& request);

// For a plugin: the provider `name`, if it declares that or the interface. With null, the best that loads.
Result<Provision> LoadDeclaredProvider(Loader& loader, const ProviderRequest& request, const char* name);

// The first of `candidates` that loads. `skipped` may be null.
Result<Provision> LoadFirstProvider(Loader& loader, std::span<const catalog::Entry* const> candidates,
                                    const ProviderRequest& request, std::vector<Error>* skipped);

// Runs the constructor of a class that one of those has given.
Result<void> Construct(const Provision& provider, void* creation);

}  // namespace lazyplug::runtime
