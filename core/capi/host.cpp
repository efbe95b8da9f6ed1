#include <lazyplug/host.h>

#include <lazyplug/registry.hpp>

#include "backends/failure.hpp"
#include "base/text.hpp"
#include "capi/literals.hpp"
#include "platform/mutex.hpp"
#include "platform/path.hpp"
#include "runtime/calls/call.hpp"
#include "runtime/calls/callbacks.hpp"
#include "runtime/engine.hpp"

using lazyplug::Error;
using lazyplug::ErrorCode;
using lazyplug::Literal;
using lazyplug::Result;
using lazyplug::Value;
using lazyplug::base::Cat;
using lazyplug::capi::ToValue;
using lazyplug::platform::PathFromText;

// A friend of Registry, whose public ways to bind and to load need C++ types.
struct lazyplug_registry {
  explicit lazyplug_registry(lazyplug::Registry opened) : registry(std::move(opened)) {}

  Literal::List Names(const char* id) const {
    Literal::List names;
    if (id == nullptr) {
      for (std::string& name : registry.Names()) names.emplace_back(std::move(name));
    } else {
      for (const lazyplug::Manifest* manifest : registry.ProviderManifests(id))
        names.emplace_back(manifest->name);
    }
    return names;
  }

  Result<const lazyplug_import*> Bind(const char* name, const char* signature, bool takes_packed) const {
    const auto expected = signature != nullptr ? std::optional<std::string_view>(signature) : std::nullopt;
    return registry.engine_->binder().Bind(nullptr, name, expected, takes_packed);
  }

  Result<lazyplug_provider> LoadProvider(const char* id, const char* name, uint32_t min_size) const {
    const auto loaded = name != nullptr ? registry.LoadProvider(id, name, min_size)
                                        : registry.LoadBestProvider(id, {}, nullptr, min_size);
    if (!loaded) return loaded.error();
    const lazyplug::platform::Lock lock(mutex);
    tethers.try_emplace({loaded->provider.table, loaded->provider.state}, loaded->keep_alive);
    return loaded->provider;
  }

  const lazyplug::Registry registry;
  // Of each table and state that it has given out. They go after Close, and the last one stops the plugins.
  mutable lazyplug::platform::Mutex mutex;
  mutable std::map<std::pair<const void*, void*>, std::shared_ptr<void>> tethers ABSL_GUARDED_BY(mutex);
};

namespace {

// Runs `make`, which returns a Result<Value>, unless a pointer that must be given is null.
template <class Make>
lazyplug_status Answer(const char* function,
                       std::initializer_list<std::pair<const char*, const void*>> required,
                       lazyplug_value* result, const Make& make) {
  if (result == nullptr) return LAZYPLUG_INVALID_ARGUMENT;
  *result = {};
  return lazyplug::backends::Deliver(result, [&]() -> Result<Value> {
    for (const auto& [name, pointer] : required) {
      if (pointer == nullptr)
        return Error{ErrorCode::kInvalidArgument, Cat(function, ": `", name, "` is NULL")};
    }
    return make();
  });
}

Literal::List MessagesOf(const std::vector<lazyplug::Problem>& problems) {
  Literal::List messages;
  for (const lazyplug::Problem& problem : problems) messages.emplace_back(problem.message);
  return messages;
}

Error BadOptions(std::string_view why) { return {ErrorCode::kBadOption, Cat("lazyplug_open: ", why)}; }

bool CopyTexts(const char* const* texts, size_t count, std::vector<std::string>& copies) {
  for (size_t i = 0; i < count; ++i) {
    if (texts == nullptr || texts[i] == nullptr) return false;
    copies.emplace_back(texts[i]);
  }
  return true;
}

Result<lazyplug::Options> ToOptions(const lazyplug_options& given) {
  if (given.size < offsetof(lazyplug_options, log_user) + sizeof(void*))
    return BadOptions("the options lack their size; set it to sizeof(lazyplug_options)");
  lazyplug::Options options{.threads = given.threads};
  if (given.size > offsetof(lazyplug_options, cache_dir) && given.cache_dir != nullptr)
    options.cache_dir = PathFromText(given.cache_dir);
  if (given.size > offsetof(lazyplug_options, worker)) {
    if (!CopyTexts(given.isolated, given.isolated_count, options.isolated))
      return BadOptions("an isolated name is NULL");
    options.timeout = std::chrono::duration<double>(given.timeout);
    if (given.worker != nullptr) options.worker = PathFromText(given.worker);
  }
  std::vector<std::string> paths;
  if (!CopyTexts(given.paths, given.path_count, paths)) return BadOptions("a path is NULL");
  for (const std::string& path : paths) options.paths.push_back(PathFromText(path));
  if (!CopyTexts(given.disabled, given.disabled_count, options.disabled))
    return BadOptions("a disabled name is NULL");
  for (size_t i = 0; i < given.setting_count; ++i) {
    if (given.settings == nullptr || given.settings[i].plugin == nullptr || given.settings[i].key == nullptr)
      return BadOptions("a setting lacks its plugin or its key");
    const lazyplug_setting& setting = given.settings[i];
    std::optional<Literal> value = lazyplug::capi::ToSetting(setting.value);
    if (!value)
      return BadOptions(Cat("the setting ", lazyplug::base::Quote(setting.key),
                            " must be a BOOL, INT, FLOAT or STR, or a LIST of them"));
    options.config[setting.plugin][setting.key] = *std::move(value);
  }
  if (given.log != nullptr) {
    options.log = [log = given.log, user = given.log_user](lazyplug::LogLevel level, std::string_view plugin,
                                                           std::string_view message) {
      log(user, static_cast<int32_t>(level), std::string(plugin).c_str(), std::string(message).c_str());
    };
  }
  return options;
}

}  // namespace

lazyplug_status lazyplug_open(const lazyplug_options* options, lazyplug_registry** registry,
                              lazyplug_value* result) {
  if (registry != nullptr) *registry = nullptr;
  return Answer(__func__, {{"registry", static_cast<void*>(registry)}}, result, [&]() -> Result<Value> {
    Result<lazyplug::Options> converted = options != nullptr ? ToOptions(*options) : lazyplug::Options();
    if (!converted) return converted.error();
    Result<lazyplug::Registry> opened = lazyplug::Registry::Open(*std::move(converted));
    if (!opened) return opened.error();
    *registry = new lazyplug_registry(*std::move(opened));
    return Value();
  });
}

void lazyplug_close(lazyplug_registry* registry) {
  if (registry != nullptr) registry->registry.Close();
  delete registry;
}

lazyplug_status lazyplug_list(lazyplug_registry* registry, const char* interface_id, lazyplug_value* result) {
  return Answer(__func__, {{"registry", registry}}, result,
                [&] { return ToValue(registry->Names(interface_id)); });
}

lazyplug_status lazyplug_describe(lazyplug_registry* registry, const char* plugin, lazyplug_value* result) {
  return Answer(__func__, {{"registry", registry}, {"plugin", plugin}}, result, [&]() -> Result<Value> {
    const Result<const lazyplug::Manifest*> manifest = registry->registry.FindManifest(plugin);
    if (!manifest) return manifest.error();
    const bool loaded = registry->registry.Status(plugin)->state == lazyplug::PluginState::kLoaded;
    return ToValue(lazyplug::capi::Description(**manifest, loaded));
  });
}

lazyplug_status lazyplug_problems(lazyplug_registry* registry, lazyplug_value* result) {
  return Answer(__func__, {{"registry", registry}}, result,
                [&] { return ToValue(MessagesOf(registry->registry.Problems())); });
}

lazyplug_status lazyplug_rescan(lazyplug_registry* registry, lazyplug_value* result) {
  return Answer(__func__, {{"registry", registry}}, result, [&]() -> Result<Value> {
    const Result<lazyplug::Changes> changes = registry->registry.Rescan();
    if (!changes) return changes.error();
    auto list = [](const std::vector<std::string>& names) {
      return Literal::List(names.begin(), names.end());
    };
    return ToValue(Literal::Table{{"added", list(changes->added)},
                                  {"changed", list(changes->changed)},
                                  {"problems", MessagesOf(changes->problems)},
                                  {"removed", list(changes->removed)}});
  });
}

lazyplug_status lazyplug_reload(lazyplug_registry* registry, const char* plugin, lazyplug_value* result) {
  return Answer(__func__, {{"registry", registry}, {"plugin", plugin}}, result, [&]() -> Result<Value> {
    const Result<void> reloaded = registry->registry.Reload(plugin);
    if (!reloaded) return reloaded.error();
    return Value();
  });
}

lazyplug_status lazyplug_bind(lazyplug_registry* registry, const char* name, const char* signature,
                              uint32_t flags, const lazyplug_import** function, lazyplug_value* result) {
  if (function != nullptr) *function = nullptr;
  return Answer(__func__,
                {{"registry", registry}, {"name", name}, {"function", static_cast<void*>(function)}}, result,
                [&]() -> Result<Value> {
                  if (flags > LAZYPLUG_TAKES_PACKED_LISTS)
                    return Error{ErrorCode::kInvalidArgument,
                                 "lazyplug_bind: `flags` has a bit that this version lacks"};
                  const Result<const lazyplug_import*> bound = registry->Bind(name, signature, flags != 0);
                  if (!bound) return bound.error();
                  *function = *bound;
                  return Value();
                });
}

lazyplug_status lazyplug_invoke(const lazyplug_import* function, const lazyplug_value* args, size_t count,
                                lazyplug_value* result) {
  if (function == nullptr || (args == nullptr && count > 0) || result == nullptr)
    return Answer(__func__, {{"function", function}, {"args", args}}, result, [] { return Value(); });
  lazyplug_value fresh{};  // `result` may be one of the arguments
  const lazyplug_status status = lazyplug::runtime::Invoke(*function, {args, count}, &fresh);
  *result = fresh;
  return status;
}

lazyplug_status lazyplug_load_provider(lazyplug_registry* registry, const char* interface_id,
                                       const char* name, uint32_t min_size, lazyplug_provider* provider,
                                       lazyplug_value* result) {
  return Answer(__func__, {{"registry", registry}, {"interface_id", interface_id}, {"provider", provider}},
                result, [&]() -> Result<Value> {
                  const Result<lazyplug_provider> loaded =
                      registry->LoadProvider(interface_id, name, min_size);
                  if (!loaded) return loaded.error();
                  *provider = *loaded;
                  return Value();
                });
}

void lazyplug_keep(const lazyplug_value* value) {
  if (value != nullptr) lazyplug_retain(*value);
}

void lazyplug_drop(lazyplug_value* value) {
  if (value != nullptr) lazyplug_release(value);
}

lazyplug_status lazyplug_new_callback(const lazyplug_callback* callback, void (*destroy)(void* user),
                                      lazyplug_value* result) {
  return Answer(__func__, {}, result, [&] { return lazyplug::runtime::NewCallback(callback, destroy); });
}

lazyplug_status lazyplug_fail(lazyplug_status status, const char* message, lazyplug_value* result) {
  return Answer(__func__, {{"message", message}}, result, [&] {
    return Error{status > 0 ? static_cast<ErrorCode>(status) : ErrorCode::kFailed, message};
  });
}

const lazyplug_error* lazyplug_error_of(const lazyplug_value* failure) {
  static constexpr lazyplug_error kNoMemory{
      sizeof kNoMemory, "out of memory", "", "", "out of memory", "", nullptr, 0};
  static constexpr lazyplug_error kNone{sizeof kNone, "", "", "", "", "", nullptr, 0};
  if (failure == nullptr || failure->kind != LAZYPLUG_STR) return &kNone;
  if (const lazyplug_error* fields = lazyplug::backends::FieldsOf(failure)) return fields;
  return failure->owner == nullptr ? &kNoMemory : &kNone;  // only that failure has no room for its fields
}

const char* lazyplug_status_name(lazyplug_status status) {
  return status == LAZYPLUG_OK ? "ok" : lazyplug::ErrorCodeName(static_cast<ErrorCode>(status));
}

const char* lazyplug_version(void) { return lazyplug::LibraryVersion(); }
