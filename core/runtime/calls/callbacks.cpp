#include "runtime/calls/callbacks.hpp"

#include <lazyplug/detail/failure.hpp>
#include <new>

#include "backends/failure.hpp"
#include "manifest/types.hpp"
#include "runtime/calls/marshal.hpp"
#include "runtime/reports/errors.hpp"

namespace lazyplug::runtime {
namespace {

constexpr lazyplug_handle_type kCallableHandle = {sizeof(lazyplug_handle_type), "callable",
                                                  [](void* object) { delete static_cast<Value*>(object); },
                                                  nullptr};

constinit thread_local const Signature* running_signature = nullptr;

const lazyplug_value& CallableIn(const Value& handle) {
  return static_cast<const Value*>(handle.raw().as.handle->object)->raw();
}

struct Guard {
  static lazyplug_status Call(void* user, const lazyplug_value* args, size_t count,
                              lazyplug_value* result) noexcept;
  Result<Value> Run(std::span<const lazyplug_value> args) const;

  std::shared_ptr<const Signature> signature;
  const Gate* gate;  // lasts as long as `home` admits calls
  std::weak_ptr<void> registry;
  Side holder;
  Side maker;
  std::shared_ptr<Handles> holders_handles = holder.handles->shared_from_this();
  std::shared_ptr<Handles> home = maker.handles->shared_from_this();
  Value handle{};
  lazyplug_callback callback{};
};
using OwnedGuard = detail::Owned<Guard>;

Error ErrorOfCallback(const lazyplug_callback& callback, lazyplug_status status, lazyplug_value* result) {
  const lazyplug_error* fields = callback.fields != nullptr ? callback.fields(result) : nullptr;
  if (fields == nullptr || status < 0) return backends::TakeFailure(status, result);
  return detail::TakeError(status, *result, fields);
}

Result<Value> Guard::Run(std::span<const lazyplug_value> args) const {
  std::optional<Activity> running;
  if (!home->Admit(running)) return ClosedError("call to a callback");
  const lazyplug_callback& inner = *CallableIn(handle).as.callback;
  Crossing crossing{*signature, *gate, registry, holder, maker};
  crossing.callee.takes_packed = (inner.flags & LAZYPLUG_TAKES_PACKED_LISTS) != 0;
  Marshal marshal(crossing, args);
  std::optional<Error> error = marshal.Check();
  if (!error) error = marshal.Prepare({});
  if (!error) {
    lazyplug_value result{};
    running_signature = signature.get();
    const lazyplug_status status = inner.call(inner.user, marshal.arguments(), args.size(), &result);
    if (status != LAZYPLUG_OK) return ErrorOfCallback(inner, status, &result);
    error = marshal.Finish(result);
    Value owned = Value::Adopt(result);
    if (!error) return owned;
  }
  error->message.insert(0, "in a call to a callback: ");
  return *std::move(error);
}

lazyplug_status Guard::Call(void* user, const lazyplug_value* args, size_t count,
                            lazyplug_value* result) noexcept {
  auto* owner = static_cast<OwnedGuard*>(user);
  // The call may drop its holder's reference.
  const Value held = Value::Adopt(lazyplug_retain({.kind = LAZYPLUG_CALLABLE, .owner = owner}));
  return backends::Deliver(result, [&]() -> Result<Value> {
    try {
      return owner->payload.Run({args, count});
    } catch (const std::bad_alloc&) {
      throw;
    } catch (...) {
      return Error{ErrorCode::kFailed, "a callback failed: " + backends::DescribeCurrentException()};
    }
  });
}

// A guard that a new one can replace, so that a callable which is passed to and fro grows no chain of them.
const Guard* ReplaceableGuard(const lazyplug_value& callable, const Signature& signature, const Gate& gate) {
  if (callable.as.callback->call != &Guard::Call || gate.closed()) return nullptr;
  const Guard& guard = static_cast<const OwnedGuard*>(callable.as.callback->user)->payload;
  const bool same = guard.gate == &gate && !guard.registry.expired() &&
                    manifest::Agrees(*guard.signature, signature) &&
                    manifest::Agrees(signature, *guard.signature);
  return same ? &guard : nullptr;
}

}  // namespace

Value GuardCallback(const lazyplug_value& callable, std::shared_ptr<const Signature> signature,
                    const Crossing& crossing, const Side& giver, const Side& taker) {
  const Guard* earlier = ReplaceableGuard(callable, *signature, crossing.gate);
  Side maker = earlier != nullptr ? earlier->maker : giver;
  if (maker.is_host) maker.handles = taker.handles;
  auto* owner = new OwnedGuard(Guard{std::move(signature), &crossing.gate, crossing.registry, taker, maker});
  Guard& guard = owner->payload;
  guard.callback = {sizeof guard.callback, LAZYPLUG_TAKES_PACKED_LISTS, &Guard::Call, owner,
                    &backends::FieldsOf};
  Value guarded = Value::Adopt({LAZYPLUG_CALLABLE, 0, {.callback = &guard.callback}, 0, owner});
  if (earlier != nullptr && earlier->home == guard.home) {
    guard.handle = crossing.Hold(earlier->handle.raw(), taker);
  } else {
    const lazyplug_value& inner = earlier != nullptr ? CallableIn(earlier->handle) : callable;
    const Value handle =
        guard.home->New(kCallableHandle, new Value(Value::Adopt(lazyplug_retain(inner))), !maker.is_host);
    guard.handle = crossing.Hold(handle.raw(), taker);
  }
  return guarded;
}

lazyplug_callback Unguarded(const lazyplug_callback& callback, const Handles& home) {
  if (callback.call != &Guard::Call) return callback;
  const Guard& guard = static_cast<const OwnedGuard*>(callback.user)->payload;
  return guard.home.get() == &home && !guard.gate->closed() ? *CallableIn(guard.handle).as.callback
                                                            : callback;
}

const Signature& SignatureOfRunningCallback() { return *running_signature; }

bool IsWhole(const lazyplug_callback* callback) {
  return callback != nullptr && callback->size > offsetof(lazyplug_callback, fields) &&
         callback->call != nullptr;
}

Result<Value> NewCallback(const lazyplug_callback* callback, void (*destroy)(void* user)) {
  if (callback == nullptr) return Error{ErrorCode::kInvalidArgument, "the callback is NULL"};
  // Not a unique_ptr, which would skip a `user` that is NULL.
  std::shared_ptr<void> user(callback->user, destroy != nullptr ? destroy : +[](void*) {});
  if (!IsWhole(callback))
    return Error{ErrorCode::kInvalidArgument, "a callback needs its size and its `call`"};
  auto* owner =
      new detail::Owned<std::pair<lazyplug_callback, std::shared_ptr<void>>>(*callback, std::move(user));
  owner->payload.first.size = sizeof(lazyplug_callback);
  return Value::Adopt({LAZYPLUG_CALLABLE, 0, {.callback = &owner->payload.first}, 0, owner});
}

}  // namespace lazyplug::runtime
