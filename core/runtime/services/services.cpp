#include "runtime/services/services.hpp"

#include <algorithm>
#include <lazyplug/detail/failure.hpp>
#include <new>

#include "backends/failure.hpp"
#include "runtime/calls/call.hpp"
#include "runtime/calls/callbacks.hpp"
#include "runtime/calls/devices.hpp"
#include "runtime/lifecycle/init_scope.hpp"
#include "runtime/lifecycle/providers.hpp"
#include "runtime/reports/errors.hpp"
#include "runtime/services/packing.hpp"
#include "runtime/services/settings.hpp"
#include "runtime/services/tensor_memory.hpp"

namespace lazyplug::runtime {
namespace service {
namespace {

using backends::Deliver;

const char* OrEmpty(const char* text) { return text == nullptr ? "" : text; }

const Services& ServicesOf(const lazyplug_context* context) { return Plugin::Of(context).around().services; }

lazyplug_status FailWithFields(const lazyplug_context*, lazyplug_status status, const lazyplug_error* fields,
                               lazyplug_value* result) noexcept {
  return Deliver(result, [&]() -> Result<Value> {
    if (fields == nullptr || fields->size <= offsetof(lazyplug_error, chain_size))
      return Error{ErrorCode::kFailed, "it failed with a lazyplug_error that lacks its size"};
    Error error = detail::ErrorOf(status > 0 ? status : LAZYPLUG_FAILED, *fields);
    if (error.message.empty()) error.message = Describe({error.code, error.cause, error.remedy}).message;
    return error;
  });
}

lazyplug_status Fail(const lazyplug_context* context, lazyplug_status status, const char* message,
                     lazyplug_value* result) noexcept {
  const lazyplug_error fields{.size = sizeof fields, .message = message};
  return FailWithFields(context, status, &fields, result);
}

lazyplug_status NewBytes(const lazyplug_context*, uint32_t kind, size_t size, char** data,
                         lazyplug_value* result) noexcept {
  return Deliver(result, [&]() -> Result<Value> {
    if (kind != LAZYPLUG_STR && kind != LAZYPLUG_BYTES && kind != LAZYPLUG_FILE_PATH)
      return Error{ErrorCode::kFailed, "new_bytes makes STR, BYTES or FILE_PATH"};
    Value made = Value::Adopt(detail::NewBytes(kind, std::string(size, '\0')));
    *data = const_cast<char*>(made.raw().as.bytes);
    return made;
  });
}

lazyplug_status NewList(const lazyplug_context*, uint32_t kind, size_t size, lazyplug_value** items,
                        lazyplug_value* result) noexcept {
  return Deliver(result, [&]() -> Result<Value> {
    if (kind != LAZYPLUG_LIST && kind != LAZYPLUG_TUPLE && kind != LAZYPLUG_DICT)
      return Error{ErrorCode::kFailed, "new_list makes LIST, TUPLE or DICT"};
    return Value::Adopt(detail::NewList(kind, size, *items));
  });
}

lazyplug_status NewTensor(const lazyplug_context*, lazyplug_dtype dtype, int32_t ndim, const int64_t* shape,
                          lazyplug_value* result) noexcept {
  return Deliver(result, [&] { return AllocateTensor(dtype, ndim, shape); });
}

lazyplug_status NewHandle(const lazyplug_context* context, const lazyplug_handle_type* type, void* object,
                          lazyplug_value* result) noexcept {
  return Deliver(result, [&]() -> Result<Value> {
    if (type == nullptr || type->size < offsetof(lazyplug_handle_type, call) + sizeof(void*) ||
        type->name == nullptr) {
      return Error{ErrorCode::kFailed, "new_handle needs a type with its size and a name"};
    }
    return Plugin::Of(context).handles().New(*type, object);
  });
}

std::vector<const catalog::Entry*> Candidates(const lazyplug_context* context, const char* name) {
  const Plugin& caller = Plugin::Of(context);
  return caller.around().snapshot.Candidates(caller.entry(), OrEmpty(name));
}

int Available(const lazyplug_context* context, const char* name) noexcept try {
  auto usable = [&](const catalog::Entry* entry) {
    return !ServicesOf(context).loader.CheckUsable(*entry, {});
  };
  return std::ranges::any_of(Candidates(context, name), usable) ? 1 : 0;
} catch (const std::bad_alloc&) {
  return 0;
}

template <bool TakesPacked>
lazyplug_status Bind(const lazyplug_context* context, const char* name, const char* signature,
                     const lazyplug_import** import, lazyplug_value* result) noexcept {
  return Deliver(result, [&]() -> Result<Value> {
    const auto bound =
        ServicesOf(context).binder.Bind(&Plugin::Of(context), OrEmpty(name), OrEmpty(signature), TakesPacked);
    if (!bound) return bound.error();
    *import = *bound;
    return Value();
  });
}

lazyplug_status Call(const lazyplug_context* context, const lazyplug_import* import,
                     const lazyplug_value* args, size_t count, lazyplug_value* result) noexcept {
  if (import == nullptr || import->caller != context) {
    return Fail(context, static_cast<lazyplug_status>(ErrorCode::kUndeclaredDependency),
                "the import was not bound with this context; keep imports in the plugin's state", result);
  }
  lazyplug_value fresh{};
  const lazyplug_status status = Invoke(*import, {args, count}, &fresh);
  lazyplug_release(result);  // only now: it may have been an argument
  *result = fresh;
  return status;
}

const char* ProviderName(const lazyplug_context* context, const char* id, size_t index) noexcept try {
  const std::vector<const catalog::Entry*> candidates = Candidates(context, id);
  return index < candidates.size() ? candidates[index]->name().c_str() : nullptr;
} catch (const std::bad_alloc&) {
  return nullptr;
}

lazyplug_status LoadProvider(const lazyplug_context* context, const char* id, const char* name,
                             uint32_t min_size, lazyplug_provider* provider,
                             lazyplug_value* result) noexcept {
  return Deliver(result, [&]() -> Result<Value> {
    const Result<Provision> loaded =
        LoadDeclaredProvider(ServicesOf(context).loader, {OrEmpty(id), min_size, &Plugin::Of(context)}, name);
    if (!loaded) return loaded.error();
    *provider = *loaded;
    return Value();
  });
}

lazyplug_status Create(const lazyplug_context* context, const detail::ClassShape* shape, const char* name,
                       void* creation, lazyplug_value* result) noexcept {
  return Deliver(result, [&]() -> Result<Value> {
    std::optional<InitScope> adopted;  // for what the constructor reaches
    InitScope::Adopt(&Plugin::Of(context), adopted);
    const Result<Provision> loaded =
        LoadDeclaredProvider(ServicesOf(context).loader, {*shape, &Plugin::Of(context)}, name);
    if (!loaded) return loaded.error();
    if (const Result<void> made = Construct(*loaded, creation); !made) return made.error();
    return Value();
  });
}

lazyplug_status Config(const lazyplug_context* context, const char* key, lazyplug_value* result) noexcept {
  return Deliver(result, [&] { return ReadSetting(Plugin::Of(context), OrEmpty(key)); });
}

void Log(const lazyplug_context* context, int32_t level, const char* message) noexcept {
  const Plugin& plugin = Plugin::Of(context);
  // A sink that calls Close must not stop the plugin on its own thread.
  const Entered entered(plugin.around().gate);
  level = std::clamp<int32_t>(level, LAZYPLUG_LOG_DEBUG, LAZYPLUG_LOG_ERROR);
  plugin.around().snapshot.Log(static_cast<LogLevel>(level), plugin.name(), OrEmpty(message));
}

void ParallelFor(const lazyplug_context* context, size_t count, size_t grain, ParallelBody body,
                 void* user) noexcept {
  Pool& pool = ServicesOf(context).pool;
  grain = std::max<size_t>(grain, 1);
  // During an init the work stays on its thread, which is the one that knows what may be reached.
  if (count > grain && ThisThread().parallel_for == nullptr && ThisThread().init == nullptr &&
      pool.thread_count() > 1) {
    pool.Run(count, grain, body, user);
  } else if (count > 0) {
    body(user, 0, count);
  }
}

size_t ThreadCount(const lazyplug_context* context) noexcept {
  return ServicesOf(context).pool.thread_count();
}

constexpr lazyplug_errors kErrors = {
    .size = sizeof(lazyplug_errors),
    .fail = FailWithFields,
    .fields = [](const lazyplug_context*,
                 const lazyplug_value* failure) { return backends::FieldsOf(failure); },
};

constexpr detail::ClassServices kClasses = {.size = sizeof(detail::ClassServices), .create = Create};

constexpr lazyplug_callbacks kCallbacks = {
    .size = sizeof(lazyplug_callbacks),
    .new_callback =
        [](const lazyplug_context*, const lazyplug_callback* callback, void (*destroy)(void*),
           lazyplug_value* result) {
          return Deliver(result, [&] { return NewCallback(callback, destroy); });
        },
};

constexpr lazyplug_packed_lists kPackedLists = {
    .size = sizeof(lazyplug_packed_lists),
    .pack = [](const lazyplug_context*, const lazyplug_value* list, uint32_t elements,
               lazyplug_value* result) { return Deliver(result, [&] { return Pack(*list, elements); }); },
    .bind = Bind<true>,
};

constexpr lazyplug_devices kDevices = {
    .size = sizeof(lazyplug_devices),
    .stream = [](const lazyplug_context*) { return CurrentStream(); },
    .new_tensor =
        [](const lazyplug_context*, lazyplug_dtype dtype, int32_t ndim, const int64_t* shape,
           lazyplug_value* result) {
          return Deliver(result, [&] { return AllocateOnDevice(dtype, ndim, shape); });
        },
};

const void* GetExtension(const lazyplug_context*, const char* id) noexcept {
  if (std::string_view(OrEmpty(id)) == LAZYPLUG_DEVICES) return &kDevices;
  if (std::string_view(OrEmpty(id)) == LAZYPLUG_PACKED_LISTS) return &kPackedLists;
  if (std::string_view(OrEmpty(id)) == LAZYPLUG_CALLBACKS) return &kCallbacks;
  if (std::string_view(OrEmpty(id)) == detail::kClassesExtension) return &kClasses;
  return std::string_view(OrEmpty(id)) == LAZYPLUG_ERRORS ? &kErrors : nullptr;
}

}  // namespace
}  // namespace service

const lazyplug_host kHostServices = {
    .size = sizeof(lazyplug_host),
    .fail = service::Fail,
    .new_bytes = service::NewBytes,
    .new_list = service::NewList,
    .new_tensor = service::NewTensor,
    .new_handle = service::NewHandle,
    .available = service::Available,
    .bind = service::Bind<false>,
    .call = service::Call,
    .provider_name = service::ProviderName,
    .load_provider = service::LoadProvider,
    .config = service::Config,
    .log = service::Log,
    .parallel_for = service::ParallelFor,
    .thread_count = service::ThreadCount,
    .get_extension = service::GetExtension,
};

}  // namespace lazyplug::runtime
