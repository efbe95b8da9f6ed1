#include "runtime/isolation/proxies.hpp"

#include <lazyplug/detail/convert.hpp>

#include "backends/failure.hpp"
#include "base/text.hpp"
#include "runtime/calls/callbacks.hpp"
#include "runtime/isolation/briefing.hpp"
#include "runtime/isolation/link.hpp"
#include "runtime/reports/errors.hpp"

namespace lazyplug::isolation {
namespace {

using platform::Lock;
using runtime::Handles;

// They last as long as the process, as a plugin's own do.
const lazyplug_handle_type& TypeOfStandIn(const Reference& reference, void (*destroy)(void*)) {
  constexpr size_t kMostTypes = 4096, kLongestName = 256;
  static auto& mutex = *new platform::Mutex;
  static auto& types = *new std::map<std::pair<std::string, std::string>, lazyplug_handle_type>;
  const Lock lock(mutex);
  std::pair<std::string, std::string> key(reference.name.substr(0, kLongestName),
                                          reference.call.substr(0, kLongestName));
  if (types.size() >= kMostTypes && !types.contains(key)) key = {"handle", ""};
  auto& [names, type] = *types.try_emplace(std::move(key)).first;
  if (type.size == 0)
    type = {sizeof type, names.first.c_str(), destroy, names.second.empty() ? nullptr : names.second.c_str()};
  return type;
}

}  // namespace

struct Proxies::StandIn {
  static void Destroy(void* object) {
    const std::unique_ptr<StandIn> self(static_cast<StandIn*>(object));
    Proxies& proxies = self->link->proxies();
    lazyplug_value counts[2];
    {
      const Lock lock(proxies.mutex_);
      const auto listed = proxies.handles_.find(self->id);
      if (listed != proxies.handles_.end() && listed->second == self.get()) proxies.handles_.erase(listed);
      counts[0] = detail::Convert<int64_t>::Own(self->received);
      counts[1] = detail::Convert<int64_t>::Own(self->sent_home);
    }
    // If it fails, the link has ended, and the next call finds that.
    if (self->link->usable()) static_cast<void>(self->link->Ask({Subject::kRelease, self->id, "", counts}));
  }

  static lazyplug_status Call(void* user, const lazyplug_value* args, size_t count, lazyplug_value* result) {
    const StandIn& self = *static_cast<const StandIn*>(user);
    return backends::Deliver(result, [&] {
      return self.link->Ask({Subject::kCallback, self.id, "", {args, count}},
                            &runtime::SignatureOfRunningCallback());
    });
  }

  const std::shared_ptr<Link> link;
  const uint64_t id;
  // Under the lock of its link's proxies.
  int64_t received = 1;
  int64_t sent_home = 0;
  lazyplug_value handle{};  // with no reference
};

Reference Proxies::Export(const lazyplug_value& value) {
  StandIn* stand_in = nullptr;
  if (value.kind == LAZYPLUG_HANDLE) {
    if (value.as.handle->type->destroy == &StandIn::Destroy)
      stand_in = static_cast<StandIn*>(value.as.handle->object);
  } else if (const lazyplug_callback inner = runtime::Unguarded(*value.as.callback, *home_);
             inner.call == &StandIn::Call) {
    stand_in = static_cast<StandIn*>(inner.user);  // or one that is passed to and fro would grow a chain
  }
  if (stand_in != nullptr && stand_in->link.get() == &link_) {
    const Lock lock(mutex_);
    ++stand_in->sent_home;
    return {stand_in->id, true};
  }
  Reference reference;
  if (value.kind == LAZYPLUG_HANDLE) {
    const lazyplug_handle_type& type = *value.as.handle->type;
    if (stand_in != nullptr && !stand_in->link->usable()) {
      detail::Throw(runtime::Describe(
          {ErrorCode::kCrashed,
           base::Cat("its handle '", type.name, "' is lost: ", stand_in->link->End(std::nullopt).cause),
           "make the handle again"}));
    }
    reference.name = type.name;
    // The other side would look for the function in the plugin that it knows as the maker.
    if (type.call != nullptr && home_->Made(value)) reference.call = type.call;
  }
  Value held =
      value.kind == LAZYPLUG_HANDLE ? Handles::HoldAsPlugin(value) : Value::Adopt(lazyplug_retain(value));
  const Lock lock(mutex_);
  if (dropped_) return reference;
  reference.id = ids_.try_emplace(value.as.bytes, ++last_id_).first->second;
  Exported& exported = exported_[reference.id];
  std::swap(exported.value, held);
  ++exported.sent;
  return reference;
}

std::map<uint64_t, Proxies::Exported>::iterator Proxies::Find(uint64_t id, uint32_t kind) {
  const auto found = exported_.find(id);
  if (found == exported_.end() || (kind != kAnyKind && found->second.value.raw().kind != kind))
    detail::Throw(
        runtime::Describe({ErrorCode::kCrashed, "named a handle or a callable that it does not have"}));
  return found;
}

Value Proxies::DropIfSettled(std::map<uint64_t, Exported>::iterator exported) {
  if (exported->second.sent != 0 || exported->second.come_home != 0) return {};
  Value last = std::move(exported->second.value);
  ids_.erase(last.raw().as.bytes);
  exported_.erase(exported);
  return last;
}

Value Proxies::Import(uint32_t kind, const Reference& reference) {
  if (!reference.coming_home && kind == LAZYPLUG_CALLABLE) {
    const lazyplug_callback callback{sizeof callback, LAZYPLUG_TAKES_PACKED_LISTS, &StandIn::Call,
                                     new StandIn{link_.shared_from_this(), reference.id},
                                     &backends::FieldsOf};
    return runtime::NewCallback(&callback, &StandIn::Destroy).value();
  }
  {
    const Lock lock(mutex_);
    if (reference.coming_home) {
      const auto exported = Find(reference.id, kind);
      Value value = exported->second.value;
      ++exported->second.come_home;
      DropIfSettled(exported);
      return value;
    }
    if (const auto known = handles_.find(reference.id); known != handles_.end()) {
      Value same = Handles::HoldIfAlive(known->second->handle);
      if (same.raw().kind == LAZYPLUG_HANDLE) return ++known->second->received, same;
    }
  }
  auto* stand_in = new StandIn{link_.shared_from_this(), reference.id};
  Value handle = home_->New(TypeOfStandIn(reference, &StandIn::Destroy), stand_in);
  const Lock lock(mutex_);
  stand_in->handle = handle.raw();
  handles_[reference.id] = stand_in;
  return handle;
}

Result<Value> Proxies::Call(const Message& request) {
  Value callable;
  {
    const Lock lock(mutex_);
    callable = Find(request.number, LAZYPLUG_CALLABLE)->second.value;
  }
  // It is a guard, which checks the arguments.
  const lazyplug_callback& callback = *callable.raw().as.callback;
  lazyplug_value result{};
  const lazyplug_status status =
      callback.call(callback.user, request.values.data(), request.values.size(), &result);
  if (status != LAZYPLUG_OK) return backends::TakeFailure(status, &result);
  return Value::Adopt(result);
}

Result<Value> Proxies::Release(const Message& request) {
  const std::span<const lazyplug_value> counts = Fields(request, {LAZYPLUG_INT, LAZYPLUG_INT});
  Value last;  // released after the lock
  const Lock lock(mutex_);
  const auto exported = Find(request.number, kAnyKind);
  exported->second.sent -= static_cast<uint64_t>(counts[0].as.integer);
  exported->second.come_home -= static_cast<uint64_t>(counts[1].as.integer);
  last = DropIfSettled(exported);
  return Value();
}

void Proxies::DropExports() {
  std::map<uint64_t, Exported> dropped;  // released after the lock
  const Lock lock(mutex_);
  dropped_ = true;
  dropped.swap(exported_);
  ids_.clear();
}

}  // namespace lazyplug::isolation
