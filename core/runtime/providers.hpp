// Loading the providers of interfaces. Without the lock.
#pragma once

#include <lazyplug/plugin.h>

#include <lazyplug/result.hpp>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/core.hpp"

namespace lazyplug::runtime {

struct ProviderRequest {
  std::string_view id;
  uint32_t min_size;
  const Slot* caller;  // null for the host

  std::string Reason() const;
};

Result<lazyplug_provider> LoadProvider(Core& core, const catalog::Entry& provider,
                                       const ProviderRequest& request);

// The first of `candidates` that loads. `skipped` may be null.
Result<lazyplug_provider> LoadFirstProvider(Core& core, std::span<const catalog::Entry* const> candidates,
                                            const ProviderRequest& request, std::vector<Error>* skipped);

}  // namespace lazyplug::runtime
