#include "runtime/providers.hpp"

#include <algorithm>
#include <cstring>

#include "base/text.hpp"
#include "runtime/descriptor.hpp"
#include "runtime/init_scope.hpp"
#include "runtime/loading.hpp"
#include "runtime/timed_call.hpp"

namespace lazyplug::runtime {

std::string ProviderRequest::Reason() const { return base::Cat("interface ", id); }

Result<lazyplug_provider> LoadProvider(Core& core, const catalog::Entry& provider,
                                       const ProviderRequest& request) {
  Slot& slot = (Process::Acquire(), core.SlotOf(provider));
  std::optional<InitScope> adopted;
  InitScope::Adopt(request.caller, adopted);
  const std::string reason = request.Reason();
  const TimedCall load(nullptr);
  if (std::optional<Error> error = EnsureLoaded(slot, {reason, request.caller})) return *std::move(error);

  lazyplug_provider loaded{nullptr, slot.state, slot.name().c_str()};
  if (provider.is_host) {
    const HostInterface& own =
        *std::ranges::find(core.options.host->interfaces, request.id, &HostInterface::id);
    loaded.table = own.table;
    loaded.state = own.state;
  } else {
    loaded.table = FindTable(*slot.descriptor, request.id)->table;
  }
  uint32_t size = 0;
  std::memcpy(&size, loaded.table, sizeof size);
  if (size >= request.min_size) return loaded;
  return Describe(base::Cat("cannot use plugin '", slot.name(), "'"),
                  {ErrorCode::kInterfaceTooOld,
                   base::Cat("its table has ", size, " bytes, and the caller needs ", request.min_size),
                   "build it with the current header of the interface, and set the table's `size`"},
                  {.entry = provider, .reason = reason});
}

Result<lazyplug_provider> LoadFirstProvider(Core& core, std::span<const catalog::Entry* const> candidates,
                                            const ProviderRequest& request, std::vector<Error>* skipped) {
  std::string reasons;
  for (const catalog::Entry* candidate : candidates) {
    Result<lazyplug_provider> loaded = LoadProvider(core, *candidate, request);
    if (loaded || loaded.error().code == ErrorCode::kClosed) return loaded;
    const std::string note = base::Cat("skipped '", candidate->name(), "': ", loaded.error().message);
    core.Log(LogLevel::kWarning, "", note);
    reasons += "\n" + note;
    if (skipped != nullptr) skipped->push_back(loaded.error());
  }
  if (candidates.empty()) {
    return Error{ErrorCode::kNoProvider,
                 base::Cat("no suitable plugin provides '", request.id,
                           "'\n  remedy: install one, or add its directory to the search path")};
  }
  return Error{ErrorCode::kNoProvider,
               base::Cat("no provider of '", request.id, "' could be loaded", reasons)};
}

}  // namespace lazyplug::runtime
