#include "runtime/handles.hpp"

#include <lazyplug/detail/owner.hpp>

#include "runtime/messages.hpp"

namespace lazyplug::runtime {

// The object lives while `count` is positive; the shell also while the host has it.
struct HandleShell : lazyplug_handle, lazyplug_owner {
  const Core* core = nullptr;
  Slot* maker = nullptr;
  std::atomic<size_t> count{1};  // plugins' references, and one for all of the host's
  // The rest is locked.
  size_t host_holders = 0;
  bool host_counts = false;
  bool listed = true;  // by its maker: neither destroyed nor abandoned
  bool finished = false;
  std::list<HandleShell*>::iterator place;
};

namespace {

HandleShell& ShellOf(const lazyplug_value& handle) {
  return const_cast<HandleShell&>(static_cast<const HandleShell&>(*handle.as.handle));
}

void RunDestructor(const Slot& maker, const lazyplug_handle& handle) noexcept {
  try {
    if (handle.type->destroy != nullptr) handle.type->destroy(handle.object);
  } catch (...) {
    maker.core.Log(LogLevel::kError, maker.name(),
                   "a handle's destructor failed: " + DescribeCurrentException());
  }
}

// After the last reference to the object.
void Finish(Lock& lock, HandleShell& shell) {
  if (std::exchange(shell.listed, false)) {
    shell.maker->handles.erase(shell.place);
    const Activity activity(*shell.core);
    const Unlocked unlocked(lock);
    RunDestructor(*shell.maker, shell);
  }
  shell.finished = true;
  if (shell.host_holders == 0) delete &shell;
}

class HostsHandle {
 public:
  HostsHandle(HandleShell& shell, std::shared_ptr<Lease> lease) : shell_(shell), lease_(std::move(lease)) {
    const Lock lock = Process::Acquire();
    ++shell.host_holders;
    if (!std::exchange(shell.host_counts, true)) ++shell.count;
  }
  HostsHandle(const HostsHandle&) = delete;
  ~HostsHandle() {
    if (Process::Get().exiting()) return;
    Lock lock = Process::Acquire();
    if (--shell_.host_holders > 0) return;
    if (shell_.finished || (std::exchange(shell_.host_counts, false) && --shell_.count == 0))
      Finish(lock, shell_);
  }

 private:
  HandleShell& shell_;
  std::shared_ptr<Lease> lease_;
};

void RetainShell(lazyplug_owner* owner) noexcept {
  static_cast<HandleShell*>(owner)->count.fetch_add(1, std::memory_order_relaxed);
}

void ReleaseShell(lazyplug_owner* owner) noexcept {
  auto* shell = static_cast<HandleShell*>(owner);
  if (shell->count.fetch_sub(1, std::memory_order_acq_rel) != 1 || Process::Get().exiting()) return;
  Lock lock = Process::Acquire();
  Finish(lock, *shell);
}

}  // namespace

Value NewHandle(Slot& maker, const lazyplug_handle_type& type, void* object) try {
  std::unique_ptr<HandleShell> shell(
      new HandleShell{{&type, object}, {&RetainShell, &ReleaseShell}, &maker.core, &maker});
  const Lock lock = Process::Acquire();
  shell->place = maker.handles.insert(maker.handles.end(), shell.get());
  HandleShell* made = shell.release();
  return Value::Adopt({LAZYPLUG_HANDLE, 0, {.handle = made}, 0, made});
} catch (const std::bad_alloc&) {
  RunDestructor(maker, {&type, object});
  throw;
}

const Slot* MakerOf(const lazyplug_value& handle, const Core& core) {
  return ShellOf(handle).core == &core ? ShellOf(handle).maker : nullptr;
}

bool IsHeldAsByPlugin(const lazyplug_value& handle) { return handle.owner == &ShellOf(handle); }

Value HoldAsPlugin(const lazyplug_value& handle) {
  return Value::Adopt(lazyplug_retain({LAZYPLUG_HANDLE, 0, handle.as, 0, &ShellOf(handle)}));
}

Value HoldAsHost(const lazyplug_value& handle, const Core& core) {
  auto* owner = new detail::Owned<HostsHandle>(ShellOf(handle), core.lease.lock());
  return Value::Adopt({LAZYPLUG_HANDLE, 0, handle.as, 0, owner});
}

void EndHostsHandles(Lock& lock, Slot& maker) {
  std::vector<HandleShell*> taken;
  for (HandleShell* shell : maker.handles) {
    if (std::exchange(shell->host_counts, false)) taken.push_back(shell);
  }
  for (HandleShell* shell : taken) {
    if (--shell->count == 0) Finish(lock, *shell);
  }
  Process::Get().WaitForOthers(lock, maker.core, /*calls=*/false);
}

void AbandonHandles(Slot& maker) {
  for (HandleShell* shell : maker.handles) shell->listed = false;
  maker.handles.clear();
}

}  // namespace lazyplug::runtime
