#include "runtime/handles.hpp"

#include <lazyplug/detail/owner.hpp>

#include "runtime/messages.hpp"

namespace lazyplug::runtime {

struct HandleShell : lazyplug_handle, lazyplug_owner {
  const Core* core = nullptr;
  Slot* maker = nullptr;
  std::atomic<size_t> count{1};
  bool alive = true;                        // locked
  std::list<HandleShell*>::iterator place;  // locked; in the maker's list, while alive
};

namespace {

struct HostsHandle {
  std::shared_ptr<Lease> lease;  // released last
  Value handle;
};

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

// Once the lock is released, the shell may be gone.
void DestroyObject(Lock& lock, HandleShell& shell) {
  Slot& maker = *shell.maker;
  const lazyplug_handle handle = shell;
  shell.alive = false;
  maker.handles.erase(shell.place);
  const Activity activity(maker.core);
  const Unlocked unlocked(lock);
  RunDestructor(maker, handle);
}

void RetainShell(lazyplug_owner* owner) noexcept {
  static_cast<HandleShell*>(owner)->count.fetch_add(1, std::memory_order_relaxed);
}

void ReleaseShell(lazyplug_owner* owner) noexcept {
  auto* shell = static_cast<HandleShell*>(owner);
  if (shell->count.fetch_sub(1, std::memory_order_acq_rel) != 1 || Process::Get().exiting()) return;
  Lock lock = Process::Acquire();
  if (shell->alive) DestroyObject(lock, *shell);
  delete shell;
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
  auto* owner = new detail::Owned<HostsHandle>(HostsHandle{core.lease.lock(), HoldAsPlugin(handle)});
  return Value::Adopt({LAZYPLUG_HANDLE, 0, handle.as, 0, owner});
}

void DestroyHandles(Lock& lock, Slot& maker) {
  // The newest first: it may refer to older ones.
  while (!maker.handles.empty()) DestroyObject(lock, *maker.handles.back());
  Process::Get().WaitForOthers(lock, maker.core, /*calls=*/false);
}

void AbandonHandles(Slot& maker) {
  for (HandleShell* shell : maker.handles) shell->alive = false;
  maker.handles.clear();
}

}  // namespace lazyplug::runtime
