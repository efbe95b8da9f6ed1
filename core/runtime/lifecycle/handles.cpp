#include "runtime/lifecycle/handles.hpp"

#include <lazyplug/detail/owner.hpp>
#include <optional>

#include "backends/failure.hpp"
#include "runtime/lifecycle/exit.hpp"
#include "runtime/lifecycle/plugin.hpp"
#include "runtime/lifecycle/retirement.hpp"

namespace lazyplug::runtime {

using platform::Lock;

// The object lives while `count` is positive; the shell also while the host has it.
struct Handles::Shell : lazyplug_handle, lazyplug_owner {
  Shell(const lazyplug_handle& handle, std::shared_ptr<Handles> of, bool pinning)
      : lazyplug_handle(handle), lazyplug_owner{&Retain, &Release}, handles(std::move(of)), pins(pinning) {}

  static Shell& Of(const lazyplug_value& handle) {
    return const_cast<Shell&>(static_cast<const Shell&>(*handle.as.handle));
  }
  static void Retain(lazyplug_owner* owner) noexcept {
    static_cast<Shell*>(owner)->count.fetch_add(1, std::memory_order_relaxed);
  }
  static void Release(lazyplug_owner* owner) noexcept {
    auto* shell = static_cast<Shell*>(owner);
    if (shell->count.fetch_sub(1, std::memory_order_acq_rel) != 1 || Exiting()) return;
    const std::shared_ptr<Shell> last = std::move(shell->self);
    shell->handles->Destroy(*shell, shell->pins);
  }

  const std::shared_ptr<Handles> handles;
  const bool pins;
  std::atomic<size_t> count{1};
  std::shared_ptr<Shell> self;
};

// It counts through a reference in `hosts_references_`, which the plugin's stop can take away.
class Handles::HostsReference {
 public:
  HostsReference(const lazyplug_value& handle, std::shared_ptr<void> registry)
      : registry_(std::move(registry)), shell_(Shell::Of(handle).self) {
    Handles& handles = *shell_->handles;
    Value reference = HoldAsPlugin(handle);
    const Lock lock(handles.mutex_);
    ticket_ = ++handles.tickets_;
    handles.hosts_references_.emplace(ticket_, std::move(reference));
  }
  HostsReference(const HostsReference&) = delete;

  ~HostsReference() {
    if (Exiting()) return;
    Handles& handles = *shell_->handles;
    handles.Pin();  // so that the last release is the host's
    {
      const Activity release(handles.gate_,
                             &handles);  // a stop which no longer finds the reference waits for it
      decltype(hosts_references_)::node_type reference;  // dropped after the lock
      const Lock lock(handles.mutex_);
      reference = handles.hosts_references_.extract(ticket_);
    }
    if (registry_) handles.Unpin(/*by_host=*/true);
  }

 private:
  std::shared_ptr<void> registry_;
  std::shared_ptr<Shell> shell_;
  uint64_t ticket_ = 0;
};

Value Handles::New(const lazyplug_handle_type& type, void* object, bool pins) try {
  if (pins) Pin();
  const auto shell = std::make_shared<Shell>(lazyplug_handle{&type, object}, shared_from_this(), pins);
  shell->self = shell;
  return Value::Adopt({LAZYPLUG_HANDLE, 0, {.handle = shell.get()}, 0, shell.get()});
} catch (const std::bad_alloc&) {
  Destroy({&type, object}, pins);
  throw;
}

void Handles::Destroy(const lazyplug_handle& handle, bool pins) noexcept {
  std::optional<Activity> destruction;
  {
    const Lock lock(mutex_);
    if (abandoned_) return;
    destruction.emplace(gate_, this);
  }
  try {
    if (handle.type->destroy != nullptr) handle.type->destroy(handle.object);
  } catch (...) {
    maker_.around().snapshot.Log(LogLevel::kError, maker_.name(),
                                 "a handle's destructor failed: " + backends::DescribeCurrentException());
  }
  if (pins) Unpin(/*by_host=*/false);
}

void Handles::Unpin(bool by_host) {
  if (--pins_ > 0 || !maker_.retired()) return;
  Retirement& retirement = maker_.around().retirement;
  by_host ? retirement.StopUnused() : retirement.StopUnusedSoon();
}

const Plugin* Handles::MakerOf(const lazyplug_value& handle, const Gate& gate) {
  const Handles& handles = *Shell::Of(handle).handles;
  return &handles.gate_ == &gate ? &handles.maker_ : nullptr;
}

bool Handles::IsHeldAsByPlugin(const lazyplug_value& handle) { return handle.owner == &Shell::Of(handle); }

Value Handles::HoldAsPlugin(const lazyplug_value& handle) {
  return Value::Adopt(lazyplug_retain({LAZYPLUG_HANDLE, 0, handle.as, 0, &Shell::Of(handle)}));
}

bool Handles::Made(const lazyplug_value& handle) const { return Shell::Of(handle).handles.get() == this; }

Value Handles::HoldIfAlive(const lazyplug_value& handle) {
  Shell& shell = Shell::Of(handle);
  for (size_t count = shell.count; count > 0;) {
    if (shell.count.compare_exchange_weak(count, count + 1))
      return Value::Adopt({LAZYPLUG_HANDLE, 0, handle.as, 0, &shell});
  }
  return {};
}

Value Handles::HoldAsHost(const lazyplug_value& handle, std::shared_ptr<void> registry) {
  auto* owner = new detail::Owned<HostsReference>(handle, std::move(registry));
  return Value::Adopt({LAZYPLUG_HANDLE, 0, handle.as, 0, owner});
}

bool Handles::Admit(std::optional<Activity>& call) {
  const Lock lock(mutex_);
  if (stopping_ || abandoned_ || ((gate_.closed() || Exiting()) && !gate_.HasThisThreadInside()))
    return false;
  call.emplace(gate_, this);
  return true;
}

void Handles::EndHostsReferences() {
  std::map<uint64_t, Value> references;
  {
    const Lock lock(mutex_);
    stopping_ = true;
    references.swap(hosts_references_);
  }
  for (auto& [ticket, reference] : references) reference = {};
  gate_.WaitForActivities(this);
}

void Handles::Abandon() {
  const Lock lock(mutex_);
  abandoned_ = true;
}

}  // namespace lazyplug::runtime
