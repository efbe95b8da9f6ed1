#include "runtime/calls/call.hpp"

#include <new>

#include "backends/failure.hpp"
#include "base/text.hpp"
#include "runtime/calls/binder.hpp"
#include "runtime/calls/devices.hpp"
#include "runtime/calls/marshal.hpp"
#include "runtime/calls/route.hpp"
#include "runtime/lifecycle/init_scope.hpp"
#include "runtime/reports/errors.hpp"

namespace lazyplug::runtime {
namespace {

using backends::Fail;

[[gnu::cold]] lazyplug_status FailIn(const Implementation& in, Error error, lazyplug_value* result) {
  PassThrough(in.plugin->entry(), error);
  error.message = base::Cat(in.target->name, ": ", error.message);
  return Fail(std::move(error), result);
}

// Only from a catch block.
[[gnu::cold]] lazyplug_status FailByThrowing(lazyplug_value* result) noexcept try {
  return Fail({ErrorCode::kFailed, backends::DescribeCurrentException()}, result);
} catch (const std::bad_alloc&) {
  return backends::FailForLackOfMemory(result);
}

template <class Code, class First>
lazyplug_status RunCode(Code code, First first, const lazyplug_value* args, lazyplug_value* result) noexcept {
  try {
    return code(first, args, result);
  } catch (...) {
    return FailByThrowing(result);
  }
}

// Two plugins may give their handles' types one name, and neither can tell who made a handle.
[[gnu::cold]] std::string NoteForeignHandles(const Plugin& callee, std::span<const lazyplug_value> values) {
  std::string note;
  ForEachOfKind(LAZYPLUG_HANDLE, values, [&](const lazyplug_value& value) {
    const Plugin* maker = Handles::MakerOf(value, callee.around().gate);
    if (!note.empty() || maker == nullptr || maker == &callee) return;
    note = base::Cat("\n  note: plugin '", maker->entry().label(), "' made the '",
                     value.as.handle->type->name, "' that plugin '", callee.entry().label(), "' was given");
  });
  return note;
}

// Until the callee is loaded, it counts as taking no packed lists.
Crossing CrossingOf(const lazyplug_import& import, const Plugin& callee) {
  const Target& target = *import.target;
  const Plugin& calling = import.caller != nullptr ? *import.caller : callee;
  return {target.signature,
          *import.gate,
          target.binder->registry,
          {&calling.handles(), import.caller == nullptr, import.takes_packed},
          {&callee.handles(), false, false}};
}

lazyplug_status Conclude(Marshal& marshal, const Implementation& in, lazyplug_status status,
                         lazyplug_value* result) {
  if (status != LAZYPLUG_OK) {
    Error error = backends::TakeFailure(status, result);
    if (error.code == ErrorCode::kWrongType) error.message += NoteForeignHandles(*in.plugin, marshal.given());
    return FailIn(in, std::move(error), result);
  }
  std::optional<Error> error = marshal.Finish(*result);
  return error ? FailIn(in, *std::move(error), result) : LAZYPLUG_OK;
}

[[gnu::cold]] lazyplug_status LoadFor(const lazyplug_import& import, const Plugin& plugin,
                                      lazyplug_value* result) {
  const Target& target = *import.target;
  std::optional<Error> error =
      target.binder->loader().Load(plugin.entry(), {"call to " + target.name, import.caller});
  return error ? Fail(*std::move(error), result) : LAZYPLUG_OK;
}

// Null, with the error in `status` and `result`, if the target has none there.
[[gnu::noinline]] const Implementation* LookIn(const Plugin* plugin, const Target& target,
                                               lazyplug_status& status, lazyplug_value* result) {
  if (plugin == nullptr) {
    status = FailIn(
        *target.last,
        Describe({ErrorCode::kNotFound, "its plugin has been removed", "install it again, and rescan"}),
        result);
    return nullptr;
  }
  const Result<const Implementation*> found = target.binder->ImplementationIn(*plugin, target);
  if (!found) status = Fail(found.error(), result);
  return found ? *found : nullptr;
}

// False if the registry is not measuring.
bool Count(const Target& target, std::optional<TimedCall>& timed) {
  const Measure measure = target.binder->measure();
  if (measure == Measure::kNothing) return false;
  target.counters.calls.fetch_add(1, std::memory_order_relaxed);
  if (measure == Measure::kTimes) timed.emplace(&target.counters);
  return true;
}

lazyplug_status InvokeEntered(const lazyplug_import& import, std::span<const lazyplug_value> args,
                              lazyplug_value* result) {
  const Target& target = *import.target;
  lazyplug_status status = LAZYPLUG_OK;
  const Plugin* serving = target.serving->load(std::memory_order_acquire);
  const Implementation* in = target.last.load(std::memory_order_acquire);
  if (in->plugin != serving) in = LookIn(serving, target, status, result);
  if (in == nullptr) return status;

  Crossing crossing = CrossingOf(import, *serving);
  Marshal marshal(crossing, args, serving);
  if (std::optional<Error> error = marshal.Check()) return FailIn(*in, *std::move(error), result);
  std::optional<DeviceCall> on_device;
  if (marshal.scrutiny().met_device || marshal.scrutiny().met_others_handle) {
    const Result<Route> route = ChooseRoute(target, *serving, args);
    if (!route) return FailIn(*in, route.error(), result);
    if (route->plugin != serving) in = LookIn(route->plugin, target, status, result);
    if (in == nullptr) return status;
    crossing.callee.handles = &in->plugin->handles();
    on_device.emplace(route->device);
  }

  const Plugin& plugin = *in->plugin;
  if (ThisThread().init != nullptr || plugin.phase() != PluginState::kLoaded)
    status = LoadFor(import, plugin, result);
  if (status != LAZYPLUG_OK) return status;
  const backends::Callee& callee =
      in->callee.Get([&] { return plugin.backend().Function(in->declared->name); });
  crossing.callee.takes_packed = callee.takes_packed;
  if (std::optional<Error> error = marshal.Prepare(target.defaults))
    return FailIn(*in, *std::move(error), result);

  std::optional<TimedCall> timed;
  if (!Count(target, timed) && import.plain && callee.code != nullptr &&
      import.direct.load(std::memory_order_relaxed) == nullptr && &plugin == serving) {
    target.binder->AllowDirectCalls(import, *in);
  }
  const lazyplug_context* context = &plugin;
  if (callee.code != nullptr)
    return Conclude(marshal, *in, RunCode(callee.code, context, marshal.arguments(), result), result);
  const lazyplug_call call{sizeof call, context, callee.user,
                           marshal.scrutiny().met_device ? CurrentStream() : nullptr};
  return Conclude(marshal, *in, RunCode(callee.dispatch, &call, marshal.arguments(), result), result);
}

// A direct call failed, or returned something that needs a closer look.
[[gnu::noinline]] lazyplug_status ConcludeDirect(const lazyplug_import& import, const Implementation& in,
                                                 const lazyplug_value* args, lazyplug_status status,
                                                 lazyplug_value* result) noexcept {
  try {
    const Crossing crossing = CrossingOf(import, *in.plugin);
    Marshal marshal(crossing, {args, import.count});
    status = Conclude(marshal, in, status, result);
  } catch (const std::bad_alloc&) {
    status = backends::FailForLackOfMemory(result);
  }
  ThisThread().inside.store(ThreadState::kIdle, std::memory_order_release);
  return status;
}

}  // namespace

[[gnu::noinline]] lazyplug_status Invoke(const lazyplug_import& import, std::span<const lazyplug_value> args,
                                         lazyplug_value* result) noexcept {
  try {
    if (import.caller != nullptr) {
      // Close does not wait for these: they are part of a host's call, or of a thread that the caller's
      // shutdown ends. A generation that is replaced does.
      const Entered in_call;
      std::optional<InitScope> adopted;
      InitScope::Adopt(import.caller, adopted);
      return InvokeEntered(import, args, result);
    }
    const Entered entered(*import.gate);
    if (import.gate->closed()) {
      return Fail(ClosedError("call to " + import.target->name), result);
    }
    return InvokeEntered(import, args, result);
  } catch (const std::bad_alloc&) {
    return backends::FailForLackOfMemory(result);
  }
}

bool RunIfInterpreted(const lazyplug_import& import, void (*run)(void* data, void* user), void* data) {
  const Target& target = *import.target;
  const Entered entered(*import.gate);
  const Plugin* serving = target.serving->load(std::memory_order_acquire);
  const Implementation& in = *target.last.load(std::memory_order_acquire);
  const backends::Callee* callee = in.callee.Peek();
  if (in.plugin != serving || callee == nullptr || !callee->interpreted || import.gate->closed() ||
      ThisThread().init != nullptr)
    return false;
  std::optional<TimedCall> timed;
  Count(target, timed);
  run(data, callee->user);
  return true;
}

}  // namespace lazyplug::runtime

namespace lazyplug::detail {

// The direct path: what Entered and Invoke do, cut down to what a warm call of plain values needs.
lazyplug_status Call(const lazyplug_import& function, const lazyplug_value* args,
                     lazyplug_value* result) noexcept {
  using runtime::ThreadState;
  std::atomic<uintptr_t>& inside = runtime::ThisThread().inside;
  if (inside.load(std::memory_order_relaxed) == ThreadState::kIdle) [[likely]] {
    inside.store(reinterpret_cast<uintptr_t>(function.gate), std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (const runtime::Implementation* direct = function.direct.load(std::memory_order_acquire)) [[likely]] {
      const lazyplug_status status = runtime::RunCode(direct->code, direct->plugin, args, result);
      if (status != LAZYPLUG_OK || result->kind >= 32 || ((function.plain_results >> result->kind) & 1U) == 0)
          [[unlikely]] {
        return runtime::ConcludeDirect(function, *direct, args, status, result);
      }
      inside.store(ThreadState::kIdle, std::memory_order_release);
      return LAZYPLUG_OK;
    }
    inside.store(ThreadState::kIdle, std::memory_order_relaxed);
  }
  return runtime::Invoke(function, {args, function.count}, result);
}

const lazyplug_error* FieldsOf(const lazyplug_value* failure) noexcept { return backends::FieldsOf(failure); }

}  // namespace lazyplug::detail
