#include "runtime/call.hpp"

#include <new>

#include "base/text.hpp"
#include "runtime/descriptor.hpp"
#include "runtime/init_scope.hpp"
#include "runtime/loading.hpp"
#include "runtime/marshal.hpp"
#include "runtime/timed_call.hpp"

namespace lazyplug::runtime {
namespace {

[[gnu::cold]] lazyplug_status FailIn(const Target& target, const Error& error, lazyplug_value* result) {
  return Fail(error.code, base::Cat(target.name, ": ", error.message), result);
}

// Only from a catch block.
[[gnu::cold]] lazyplug_status FailByThrowing(lazyplug_value* result) noexcept {
  try {
    return Fail(ErrorCode::kFailed, DescribeCurrentException(), result);
  } catch (const std::bad_alloc&) {
    return Fail(ErrorCode::kOutOfMemory, "out of memory", result);
  }
}

lazyplug_status RunCode(Code code, const lazyplug_context* context, const lazyplug_value* args,
                        lazyplug_value* result) noexcept {
  try {
    return code(context, args, result);
  } catch (...) {
    return FailByThrowing(result);
  }
}

lazyplug_status Conclude(const Marshal& marshal, const Target& target, lazyplug_status status,
                         lazyplug_value* result) {
  if (status != LAZYPLUG_OK) return FailIn(target, TakePluginError(status, result), result);
  const std::optional<Error> error = marshal.Finish(*result);
  return error ? FailIn(target, *error, result) : LAZYPLUG_OK;
}

[[gnu::cold]] std::optional<Error> LoadFor(const lazyplug_import& import) {
  Target& target = *import.target;
  const TimedCall load(nullptr);
  if (std::optional<Error> error = EnsureLoaded(*target.slot, {"call to " + target.name, import.caller}))
    return error;
  target.code.store(FindExport(*target.slot->descriptor, target.declared->name)->call,
                    std::memory_order_release);
  return std::nullopt;
}

void AllowDirectCalls(const lazyplug_import& import, Code code) {
  Core& core = *import.core;
  const Lock lock = Process::Acquire();
  if (core.closed || core.measure != Measure::kNothing || import.direct != nullptr) return;
  core.direct_calls.push_back(&import);
  import.direct = code;
}

lazyplug_status InvokeEntered(const lazyplug_import& import, std::span<const lazyplug_value> args,
                              lazyplug_value* result) {
  Target& target = *import.target;
  Marshal marshal(import, args);
  if (const std::optional<Error> error = marshal.Prepare()) return FailIn(target, *error, result);

  Code code = target.code.load(std::memory_order_acquire);
  if (code == nullptr || this_thread.init != nullptr ||
      target.slot->phase.load(std::memory_order_relaxed) != PluginState::kLoaded) {
    if (const std::optional<Error> error = LoadFor(import)) return Fail(*error, result);
    code = target.code.load(std::memory_order_acquire);
  }

  std::optional<TimedCall> timed;
  if (const Measure measure = import.core->measure.load(std::memory_order_relaxed);
      measure != Measure::kNothing) {
    target.calls.fetch_add(1, std::memory_order_relaxed);
    if (measure == Measure::kTimes) timed.emplace(&target);
  } else if (import.plain && import.direct.load(std::memory_order_relaxed) == nullptr) {
    AllowDirectCalls(import, code);
  }
  return Conclude(marshal, target, RunCode(code, import.context, marshal.arguments(), result), result);
}

// A direct call failed, or returned something that needs a closer look.
[[gnu::noinline]] lazyplug_status ConcludeDirect(const lazyplug_import& import, const lazyplug_value* args,
                                                 lazyplug_status status, lazyplug_value* result) noexcept {
  try {
    status = Conclude(Marshal(import, {args, import.count}), *import.target, status, result);
  } catch (const std::bad_alloc&) {
    status = Fail(ErrorCode::kOutOfMemory, "out of memory", result);
  }
  this_thread.inside.store(ThreadState::kIdle, std::memory_order_release);
  return status;
}

}  // namespace

[[gnu::noinline]] lazyplug_status Invoke(const lazyplug_import& import, std::span<const lazyplug_value> args,
                                         lazyplug_value* result) noexcept {
  try {
    if (import.caller != nullptr) {
      // Close does not wait for these: they are part of a host's call, or of a thread that the caller's
      // shutdown ends.
      std::optional<InitScope> adopted;
      InitScope::Adopt(import.caller, adopted);
      return InvokeEntered(import, args, result);
    }
    const Entered entered(*import.core);
    if (import.core->closed.load(std::memory_order_relaxed)) {
      return Fail(ClosedError("call to " + import.target->name), result);
    }
    return InvokeEntered(import, args, result);
  } catch (const std::bad_alloc&) {
    return Fail(ErrorCode::kOutOfMemory, "out of memory", result);
  }
}

}  // namespace lazyplug::runtime

namespace lazyplug::detail {

// The direct path: what Entered and Invoke do, cut down to what a warm call of plain values needs.
lazyplug_status Call(const lazyplug_import& function, const lazyplug_value* args,
                     lazyplug_value* result) noexcept {
  using runtime::ThreadState;
  std::atomic<uintptr_t>& inside = runtime::this_thread.inside;
  if (inside.load(std::memory_order_relaxed) == ThreadState::kIdle) [[likely]] {
    inside.store(reinterpret_cast<uintptr_t>(function.core), std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (const runtime::Code code = function.direct.load(std::memory_order_acquire)) [[likely]] {
      const lazyplug_status status = runtime::RunCode(code, function.context, args, result);
      if (status != LAZYPLUG_OK || result->kind >= 32 || ((function.plain_results >> result->kind) & 1U) == 0)
          [[unlikely]] {
        return runtime::ConcludeDirect(function, args, status, result);
      }
      inside.store(ThreadState::kIdle, std::memory_order_release);
      return LAZYPLUG_OK;
    }
    inside.store(ThreadState::kIdle, std::memory_order_relaxed);
  }
  return runtime::Invoke(function, {args, function.count}, result);
}

}  // namespace lazyplug::detail
