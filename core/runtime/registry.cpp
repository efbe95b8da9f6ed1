#include <algorithm>
#include <lazyplug/registry.hpp>

#include "base/text.hpp"
#include "runtime/calls/call.hpp"
#include "runtime/engine.hpp"
#include "runtime/lifecycle/providers.hpp"
#include "runtime/reports/errors.hpp"
#include "runtime/search_path.hpp"

namespace lazyplug {
namespace {

Result<void> LoadByName(runtime::Engine& engine, std::string_view plugin, const char* reason,
                        bool forget_failures) {
  const runtime::Entered entered(engine.gate());
  const Result<const catalog::Entry*> entry = engine.snapshot().FindLabelled(plugin);
  if (!entry) return entry.error();
  if (engine.gate().closed()) return runtime::ClosedError(reason);
  if (forget_failures) engine.loader().ForgetFailures(**entry);
  if (std::optional<Error> error = engine.loader().Load(**entry, {reason})) return *std::move(error);
  return {};
}

std::vector<const catalog::Entry*> Accepted(const runtime::Engine& engine, std::string_view id,
                                            const std::function<bool(const Manifest&)>& accept) {
  std::vector<const catalog::Entry*> candidates = engine.snapshot().resolver().EnabledProviders(id);
  if (accept)
    std::erase_if(candidates, [&](const catalog::Entry* entry) { return !accept(entry->manifest); });
  return candidates;
}

// These two need the thread to be Entered. On success they have tied `tether`.

Result<runtime::Provision> LoadNamed(const std::shared_ptr<runtime::Engine>& engine,
                                     const runtime::ProviderRequest& request, std::string_view plugin,
                                     detail::Tether& tether) {
  if (engine->gate().closed()) return runtime::ClosedError(request.reason());
  const Result<const catalog::Entry*> entry = engine->snapshot().Find(plugin);
  if (!entry) return entry.error();
  Result<runtime::Provision> loaded = runtime::LoadNamedProvider(engine->loader(), **entry, request);
  if (loaded) runtime::Engine::KeepRunning(engine, *loaded->plugin, tether);
  return loaded;
}

Result<runtime::Provision> LoadFirst(const std::shared_ptr<runtime::Engine>& engine,
                                     const runtime::ProviderRequest& request,
                                     std::span<const catalog::Entry* const> candidates,
                                     std::vector<Error>* skipped, detail::Tether& tether) {
  if (engine->gate().closed()) return runtime::ClosedError(request.reason());
  Result<runtime::Provision> loaded =
      runtime::LoadFirstProvider(engine->loader(), candidates, request, skipped);
  if (loaded) runtime::Engine::KeepRunning(engine, *loaded->plugin, tether);
  return loaded;
}

}  // namespace

std::vector<std::string> Registry::Names() const {
  const runtime::Snapshot& snapshot = engine_->snapshot();
  std::vector<std::string> names = snapshot.catalog().Names();
  std::erase_if(names, [&](const std::string& name) {
    return !snapshot.resolver().Enabled(name) ||
           (snapshot.options.host && snapshot.options.host->name == name);
  });
  return names;
}

Result<const Manifest*> Registry::FindManifest(std::string_view plugin) const {
  const Result<const catalog::Entry*> entry = engine_->loader().FindReadable(plugin, {});
  if (!entry) return entry.error();
  return &(*entry)->manifest;
}

Result<PluginStatus> Registry::Status(std::string_view plugin) const {
  const Result<const catalog::Entry*> entry = engine_->snapshot().FindLabelled(plugin);
  if (!entry) return entry.error();
  return engine_->loader().StatusOf(**entry);
}

std::vector<std::string> Registry::Loaded() const { return engine_->loader().Loaded(); }

std::vector<Problem> Registry::Problems() const { return engine_->updater().Problems(); }

Result<Changes> Registry::Rescan() const { return engine_->updater().Rescan(std::nullopt); }

Result<Changes> Registry::Rescan(const std::vector<std::filesystem::path>& paths) const {
  return engine_->updater().Rescan(runtime::DirectoriesOf(paths));
}

Result<void> Registry::Reload(std::string_view plugin) const { return engine_->updater().Reload(plugin); }

Result<std::shared_ptr<const lazyplug_import>> Registry::Bind(std::string_view name,
                                                              std::string_view expected) const {
  return engine_->binder().BindForHost(name, expected);
}

Result<DynamicFunction> Registry::FindFunction(std::string_view name) const {
  auto bound = engine_->binder().BindForHost(name, std::nullopt);
  if (!bound) return bound.error();
  return DynamicFunction(*std::move(bound));
}

std::vector<const Manifest*> Registry::ProviderManifests(std::string_view id) const {
  std::vector<const Manifest*> manifests;
  for (const catalog::Entry* entry : engine_->snapshot().resolver().EnabledProviders(id))
    manifests.push_back(&entry->manifest);
  return manifests;
}

Result<Registry::LoadedProvider> Registry::LoadProvider(std::string_view id, std::string_view plugin,
                                                        uint32_t min_size) const {
  const auto tether = std::make_shared<detail::Tether>();
  const runtime::Entered entered(engine_->gate());
  const auto loaded = LoadNamed(engine_, {id, min_size, nullptr}, plugin, *tether);
  if (!loaded) return loaded.error();
  return LoadedProvider{*loaded, tether};
}

Result<Registry::LoadedProvider> Registry::LoadBestProvider(
    std::string_view id, const std::function<bool(const Manifest&)>& accept, std::vector<Error>* skipped,
    uint32_t min_size) const {
  const std::vector<const catalog::Entry*> candidates = Accepted(*engine_, id, accept);
  const auto tether = std::make_shared<detail::Tether>();
  const runtime::Entered entered(engine_->gate());
  const auto loaded = LoadFirst(engine_, {id, min_size, nullptr}, candidates, skipped, *tether);
  if (!loaded) return loaded.error();
  return LoadedProvider{*loaded, tether};
}

Result<void> Registry::CreateObject(const detail::ClassShape& shape, std::string_view plugin,
                                    detail::Creation& creation) const {
  const runtime::Entered entered(engine_->gate());
  const auto loaded = LoadNamed(engine_, {shape, nullptr}, plugin, creation.tether);
  return loaded ? runtime::Construct(*loaded, &creation) : loaded.error();
}

Result<void> Registry::CreateBestObject(const detail::ClassShape& shape,
                                        const std::function<bool(const Manifest&)>& accept,
                                        detail::Creation& creation) const {
  const std::vector<const catalog::Entry*> candidates = Accepted(*engine_, shape.id, accept);
  const runtime::Entered entered(engine_->gate());
  const auto loaded = LoadFirst(engine_, {shape, nullptr}, candidates, nullptr, creation.tether);
  return loaded ? runtime::Construct(*loaded, &creation) : loaded.error();
}

Result<void> Registry::Preload(const std::vector<std::string>& plugins) const {
  Result<void> first_failure;
  for (const std::string& plugin : plugins) {
    Result<void> loaded = LoadByName(*engine_, plugin, "preload", false);
    if (first_failure.ok()) first_failure = std::move(loaded);
  }
  return first_failure;
}

Result<void> Registry::Retry(std::string_view plugin) const {
  return LoadByName(*engine_, plugin, "retry", true);
}

void Registry::Close() const { engine_->Close(/*calls_may_run=*/true); }

std::vector<LoadRecord> Registry::Loads() const { return engine_->loader().Loads(); }

std::vector<CallRecord> Registry::Calls() const { return engine_->binder().Calls(); }

Measure Registry::SetMeasure(Measure measure) const { return engine_->binder().SetMeasure(measure); }

const Signature& DynamicFunction::signature() const noexcept { return bound_->target->signature; }

Result<Value> DynamicFunction::operator()(std::span<const lazyplug_value> args) const {
  lazyplug_value result{};
  auto is_fitting_number = [](const lazyplug_value& value, const Parameter& parameter) {
    return value.kind < LAZYPLUG_STR && parameter.type.Allows(value.kind);
  };
  const lazyplug_status status = std::ranges::equal(args, signature().parameters, is_fitting_number)
                                     ? detail::Call(*bound_, args.data(), &result)
                                     : runtime::Invoke(*bound_, args, &result);
  if (status != LAZYPLUG_OK) return detail::TakeError(status, result, detail::FieldsOf(&result));
  return Value::Adopt(result);
}

bool DynamicFunction::RunIfInterpreted(void (*run)(void* data, void* user), void* data) const {
  return runtime::RunIfInterpreted(*bound_, run, data);
}

DynamicFunction DynamicFunction::WithPackedLists() const {
  return DynamicFunction({bound_, &bound_->target->binder->TakingPacked(*bound_)});
}

Result<DynamicFunction> DynamicFunction::CallOf(const lazyplug_value& handle) const {
  const runtime::Plugin* maker =
      handle.kind == LAZYPLUG_HANDLE ? runtime::Handles::MakerOf(handle, *bound_->gate) : nullptr;
  if (maker == nullptr)
    return runtime::Describe({ErrorCode::kWrongType, "this is no handle of this registry"});
  const lazyplug_handle_type& type = *handle.as.handle->type;
  if (type.call == nullptr) {
    return runtime::Describe(
        {ErrorCode::kWrongType, base::Cat("a handle of type '", type.name, "' cannot be called")});
  }
  auto bound = bound_->target->binder->BindForHost(base::Cat(maker->name(), ".", type.call), std::nullopt);
  if (!bound) return bound.error();
  return DynamicFunction(*std::move(bound));
}

const char* LibraryVersion() noexcept { return LAZYPLUG_VERSION; }

void PrepareForExit() noexcept { runtime::BeginExit(); }

}  // namespace lazyplug
