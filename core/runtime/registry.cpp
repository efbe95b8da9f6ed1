#include <algorithm>
#include <lazyplug/registry.hpp>

#include "base/text.hpp"
#include "runtime/binding.hpp"
#include "runtime/call.hpp"
#include "runtime/core.hpp"
#include "runtime/handles.hpp"
#include "runtime/loading.hpp"
#include "runtime/providers.hpp"
#include "runtime/stopping.hpp"

namespace lazyplug {
namespace {

using runtime::Core;
using runtime::Lock;
using runtime::Process;

// What an Interface holds: the plugins may not stop until the last is gone.
class InterfaceHold {
 public:
  explicit InterfaceHold(std::shared_ptr<runtime::Lease> lease) : lease_(std::move(lease)) {
    const Lock lock = Process::Acquire();
    ++lease_->core().held_interfaces;
  }
  InterfaceHold(const InterfaceHold&) = delete;
  ~InterfaceHold() {
    Core& core = lease_->core();
    const bool last = (Process::Acquire(), --core.held_interfaces == 0);
    if (last && core.closed) runtime::Close(core, /*calls_may_run=*/true);
  }

 private:
  std::shared_ptr<runtime::Lease> lease_;
};

Result<std::shared_ptr<const lazyplug_import>> BindForHost(Core& core, std::string_view name,
                                                           std::optional<std::string_view> expected) {
  if (core.closed) return runtime::ClosedError(base::Cat("call to ", name));
  const Result<const lazyplug_import*> import = runtime::Bind(core, nullptr, name, expected);
  if (!import) return import.error();
  return std::shared_ptr<const lazyplug_import>(core.lease.lock(), *import);
}

Result<void> LoadByName(Core& core, std::string_view plugin, const char* reason, bool forget_failures) {
  const Result<const catalog::Entry*> entry = runtime::FindPlugin(core, plugin);
  if (!entry) return entry.error();
  const runtime::Entered entered(core);
  if (core.closed) return runtime::ClosedError(reason);
  Lock lock = Process::Acquire();
  runtime::Slot& slot = core.SlotOf(**entry);
  if (forget_failures) runtime::ForgetFailures(slot);
  lock.unlock();
  if (std::optional<Error> error = runtime::EnsureLoaded(slot, {reason})) return *std::move(error);
  return {};
}

}  // namespace

std::vector<std::string> Registry::Names() const {
  const Core& core = lease_->core();
  std::vector<std::string> names = core.catalog.Names();
  std::erase_if(names, [&](const std::string& name) {
    return !core.resolver.Enabled(name) || (core.options.host && core.options.host->name == name);
  });
  return names;
}

Result<const Manifest*> Registry::FindManifest(std::string_view plugin) const {
  const Result<const catalog::Entry*> entry = runtime::FindReadablePlugin(lease_->core(), plugin, {});
  if (!entry) return entry.error();
  return &(*entry)->manifest;
}

Result<PluginStatus> Registry::Status(std::string_view plugin) const {
  const Result<const catalog::Entry*> entry = runtime::FindPlugin(lease_->core(), plugin);
  if (!entry) return entry.error();
  const Lock lock = Process::Acquire();
  return runtime::StatusOf(lease_->core().SlotOf(**entry));
}

std::vector<std::string> Registry::Loaded() const {
  const Lock lock = Process::Acquire();
  std::vector<std::string> names;
  for (const runtime::Slot* slot : lease_->core().load_order) names.push_back(slot->name());
  return names;
}

Result<std::shared_ptr<const lazyplug_import>> Registry::Bind(std::string_view name,
                                                              std::string_view expected) const {
  return BindForHost(lease_->core(), name, expected);
}

Result<DynamicFunction> Registry::FindFunction(std::string_view name) const {
  auto bound = BindForHost(lease_->core(), name, std::nullopt);
  if (!bound) return bound.error();
  return DynamicFunction(*std::move(bound));
}

std::vector<const Manifest*> Registry::ProviderManifests(std::string_view id) const {
  std::vector<const Manifest*> manifests;
  for (const catalog::Entry* entry : lease_->core().catalog.Providers(id)) {
    if (lease_->core().resolver.Enabled(entry->name())) manifests.push_back(&entry->manifest);
  }
  return manifests;
}

Result<Registry::LoadedProvider> Registry::LoadProvider(std::string_view id, std::string_view plugin,
                                                        uint32_t min_size) const {
  Core& core = lease_->core();
  const runtime::ProviderRequest request{id, min_size, nullptr};
  const runtime::Entered entered(core);
  if (core.closed) return runtime::ClosedError(request.Reason());
  const Result<lazyplug_provider> loaded = runtime::LoadProvider(core, *core.catalog.Find(plugin), request);
  if (!loaded) return loaded.error();
  return LoadedProvider{*loaded, std::make_shared<InterfaceHold>(lease_)};
}

Result<Registry::LoadedProvider> Registry::LoadBestProvider(
    std::string_view id, const std::function<bool(const Manifest&)>& accept, std::vector<Error>* skipped,
    uint32_t min_size) const {
  Core& core = lease_->core();
  std::vector<const catalog::Entry*> candidates = core.catalog.Providers(id);
  std::erase_if(candidates, [&](const catalog::Entry* entry) {
    return !core.resolver.Enabled(entry->name()) || (accept && !accept(entry->manifest));
  });
  const runtime::ProviderRequest request{id, min_size, nullptr};
  const runtime::Entered entered(core);
  if (core.closed) return runtime::ClosedError(request.Reason());
  const Result<lazyplug_provider> loaded = runtime::LoadFirstProvider(core, candidates, request, skipped);
  if (!loaded) return loaded.error();
  return LoadedProvider{*loaded, std::make_shared<InterfaceHold>(lease_)};
}

Result<void> Registry::Preload(const std::vector<std::string>& plugins) const {
  Result<void> first_failure;
  for (const std::string& plugin : plugins) {
    Result<void> loaded = LoadByName(lease_->core(), plugin, "preload", false);
    if (first_failure.ok()) first_failure = std::move(loaded);
  }
  return first_failure;
}

Result<void> Registry::Retry(std::string_view plugin) const {
  return LoadByName(lease_->core(), plugin, "retry", true);
}

void Registry::Close() const { runtime::Close(lease_->core(), /*calls_may_run=*/true); }

std::vector<LoadRecord> Registry::Loads() const {
  const Lock lock = Process::Acquire();
  return lease_->core().loads;
}

std::vector<CallRecord> Registry::Calls() const {
  const Lock lock = Process::Acquire();
  return lease_->core().CallRecords();
}

Measure Registry::SetMeasure(Measure measure) const {
  const Lock lock = Process::Acquire();
  lease_->core().ClearDirectCalls();
  return lease_->core().measure.exchange(measure);
}

const Signature& DynamicFunction::signature() const noexcept { return bound_->target->signature; }

Result<Value> DynamicFunction::operator()(std::span<const lazyplug_value> args) const {
  lazyplug_value result{};
  auto is_fitting_number = [](const lazyplug_value& value, const Parameter& parameter) {
    return value.kind < LAZYPLUG_STR && parameter.type.Allows(value.kind);
  };
  const lazyplug_status status = std::ranges::equal(args, signature().parameters, is_fitting_number)
                                     ? detail::Call(*bound_, args.data(), &result)
                                     : runtime::Invoke(*bound_, args, &result);
  if (status != LAZYPLUG_OK) return detail::TakeError(status, result);
  return Value::Adopt(result);
}

Result<DynamicFunction> DynamicFunction::CallOf(const lazyplug_value& handle) const {
  const runtime::Slot* maker =
      handle.kind == LAZYPLUG_HANDLE ? runtime::MakerOf(handle, *bound_->core) : nullptr;
  if (maker == nullptr) return Error{ErrorCode::kWrongType, "this is no handle of this registry"};
  const lazyplug_handle_type& type = *handle.as.handle->type;
  if (type.call == nullptr) {
    return Error{ErrorCode::kWrongType, base::Cat("a handle of type '", type.name, "' cannot be called")};
  }
  auto bound = BindForHost(*bound_->core, base::Cat(maker->name(), ".", type.call), std::nullopt);
  if (!bound) return bound.error();
  return DynamicFunction(*std::move(bound));
}

const char* LibraryVersion() noexcept { return LAZYPLUG_VERSION; }

void PrepareForExit() noexcept { Process::Get().BeginExit(); }

}  // namespace lazyplug
