#include "runtime/services.hpp"

#include <algorithm>
#include <new>
#include <stdexcept>

#include "base/text.hpp"
#include "catalog/verdicts.hpp"
#include "runtime/binding.hpp"
#include "runtime/call.hpp"
#include "runtime/handles.hpp"
#include "runtime/pool.hpp"
#include "runtime/providers.hpp"
#include "runtime/settings.hpp"
#include "runtime/tensor_memory.hpp"

namespace lazyplug::runtime {
namespace service {
namespace {

const char* OrEmpty(const char* text) { return text == nullptr ? "" : text; }

// Puts the Result<Value> of `make` into `result`. No exception leaves.
template <class Make>
lazyplug_status Deliver(lazyplug_value* result, const Make& make) noexcept {
  try {
    Result<Value> made = make();
    if (!made) return runtime::Fail(made.error(), result);
    lazyplug_release(result);
    *result = std::move(*made).Release();
    return LAZYPLUG_OK;
  } catch (const Exception& exception) {
    return runtime::Fail(exception.error(), result);
  } catch (const std::exception&) {  // bad_alloc, or length_error
    return runtime::Fail(ErrorCode::kOutOfMemory, "out of memory", result);
  }
}

lazyplug_status Fail(const lazyplug_context*, lazyplug_status status, const char* message,
                     lazyplug_value* result) noexcept {
  return runtime::Fail(status > 0 ? static_cast<ErrorCode>(status) : ErrorCode::kFailed, OrEmpty(message),
                       result);
}

lazyplug_status NewBytes(const lazyplug_context*, uint32_t kind, size_t size, char** data,
                         lazyplug_value* result) noexcept {
  return Deliver(result, [&]() -> Result<Value> {
    if (kind != LAZYPLUG_STR && kind != LAZYPLUG_BYTES)
      return Error{ErrorCode::kFailed, "new_bytes makes STR or BYTES"};
    Value made = Value::Adopt(detail::NewBytes(kind, std::string(size, '\0')));
    *data = const_cast<char*>(made.raw().as.bytes);
    return made;
  });
}

lazyplug_status NewList(const lazyplug_context*, uint32_t kind, size_t size, lazyplug_value** items,
                        lazyplug_value* result) noexcept {
  return Deliver(result, [&]() -> Result<Value> {
    if (kind != LAZYPLUG_LIST && kind != LAZYPLUG_TUPLE)
      return Error{ErrorCode::kFailed, "new_list makes LIST or TUPLE"};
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
    return runtime::NewHandle(Slot::Of(context), *type, object);
  });
}

// What a declared dependency resolves to, best first. Nothing if it is not declared.
std::vector<const catalog::Entry*> Candidates(const Slot& caller, std::string_view name) {
  const std::vector<Manifest::Dependency>& declared = caller.entry.manifest.dependencies;
  const auto dependency = std::ranges::find(declared, name, &Manifest::Dependency::name);
  if (dependency == declared.end()) return {};
  if (name.find('/') != std::string_view::npos)
    return caller.core.resolver.Providers(caller.entry, *dependency);
  const catalog::Entry* target = caller.core.resolver.Resolve(caller.entry, *dependency).target;
  return target == nullptr ? std::vector<const catalog::Entry*>() : std::vector{target};
}

int Available(const lazyplug_context* context, const char* name) noexcept try {
  const Slot& caller = Slot::Of(context);
  const std::vector<const catalog::Entry*> candidates = Candidates(caller, OrEmpty(name));
  const Lock lock = Process::Acquire();
  auto usable = [&](const catalog::Entry* entry) {
    return caller.core.verdicts->Of(*entry).obstacle == nullptr;
  };
  return std::ranges::any_of(candidates, usable) ? 1 : 0;
} catch (const std::bad_alloc&) {
  return 0;
}

lazyplug_status Bind(const lazyplug_context* context, const char* name, const char* signature,
                     const lazyplug_import** import, lazyplug_value* result) noexcept {
  return Deliver(result, [&] {
    Slot& caller = Slot::Of(context);
    *import = runtime::Bind(caller.core, &caller, OrEmpty(name), OrEmpty(signature)).value();
    return Value();
  });
}

lazyplug_status Call(const lazyplug_context* context, const lazyplug_import* import,
                     const lazyplug_value* args, size_t count, lazyplug_value* result) noexcept {
  if (import == nullptr || import->caller != context) {
    return runtime::Fail(ErrorCode::kUndeclaredDependency,
                         "the import was not bound with this context; keep imports in the plugin's state",
                         result);
  }
  lazyplug_value fresh{};
  const lazyplug_status status = Invoke(*import, {args, count}, &fresh);
  lazyplug_release(result);  // only now: it may have been an argument
  *result = fresh;
  return status;
}

const char* ProviderName(const lazyplug_context* context, const char* id, size_t index) noexcept try {
  const std::vector<const catalog::Entry*> candidates = Candidates(Slot::Of(context), OrEmpty(id));
  return index < candidates.size() ? candidates[index]->name().c_str() : nullptr;
} catch (const std::bad_alloc&) {
  return nullptr;
}

lazyplug_status LoadProvider(const lazyplug_context* context, const char* id, const char* name,
                             uint32_t min_size, lazyplug_provider* provider,
                             lazyplug_value* result) noexcept {
  return Deliver(result, [&]() -> Result<Value> {
    const Slot& caller = Slot::Of(context);
    const ProviderRequest request{OrEmpty(id), min_size, &caller};
    const Manifest::Dependency& declared = *FindDeclared(caller, request.id, request.Reason()).value();
    const catalog::Resolution best = caller.core.resolver.Resolve(caller.entry, declared);
    if (best.target == nullptr) return Unresolved(caller, declared, best.why_not, request.Reason());
    std::vector<const catalog::Entry*> candidates = caller.core.resolver.Providers(caller.entry, declared);
    if (name != nullptr)
      std::erase_if(candidates, [&](const catalog::Entry* entry) { return entry->name() != name; });
    *provider = name != nullptr && !candidates.empty()
                    ? runtime::LoadProvider(caller.core, *candidates[0], request).value()
                    : LoadFirstProvider(caller.core, candidates, request, nullptr).value();
    return Value();
  });
}

lazyplug_status Config(const lazyplug_context* context, const char* key, lazyplug_value* result) noexcept {
  return Deliver(result, [&] { return ReadSetting(Slot::Of(context), OrEmpty(key)); });
}

void Log(const lazyplug_context* context, int32_t level, const char* message) noexcept {
  const Slot& slot = Slot::Of(context);
  const Entered entered(slot.core);  // a sink that calls Close must not stop the plugin on its own thread
  slot.core.Log(static_cast<LogLevel>(std::clamp<int32_t>(level, LAZYPLUG_LOG_DEBUG, LAZYPLUG_LOG_ERROR)),
                slot.name(), OrEmpty(message));
}

void ParallelFor(const lazyplug_context* context, size_t count, size_t grain, ParallelBody body,
                 void* user) noexcept {
  Core& core = Slot::Of(context).core;
  grain = std::max<size_t>(grain, 1);
  // During an init the work stays on its thread, which is the one that knows what may be reached.
  if (count > grain && this_thread.parallel_for == nullptr && this_thread.init == nullptr &&
      core.thread_count() > 1) {
    core.pool().Run(count, grain, body, user);
  } else if (count > 0) {
    body(user, 0, count);
  }
}

size_t ThreadCount(const lazyplug_context* context) noexcept { return Slot::Of(context).core.thread_count(); }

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
    .bind = service::Bind,
    .call = service::Call,
    .provider_name = service::ProviderName,
    .load_provider = service::LoadProvider,
    .config = service::Config,
    .log = service::Log,
    .parallel_for = service::ParallelFor,
    .thread_count = service::ThreadCount,
};

}  // namespace lazyplug::runtime
