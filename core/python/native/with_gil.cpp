#include "with_gil.hpp"

#include <atomic>
#include <chrono>
#include <mutex>
#include <new>
#include <thread>

#include "binding.hpp"

namespace lazyplug::python {
namespace {

// PyGILState_Ensure makes a thread's state without the GIL, at any moment. If that is during a fork, the
// child hangs on a lock of CPython 3.11's. If it is during finalisation, 3.14 lets the thread run, and it
// crashes. So we make a guest's state ourselves, under a lock that both take.
std::mutex admission;
bool guests_stopped = false;
std::atomic<int> guests{0};
PyInterpreterState* guests_interpreter = nullptr;

[[noreturn]] void RefuseAtExit() { throw Exception({ErrorCode::kClosed, "Python is exiting"}); }

void BeforeFork() {
  const WithoutGil released;
  admission.lock();
}

void AfterForkInParent() { admission.unlock(); }

void AfterForkInChild() {
  guests = 0;
  admission.unlock();
}

}  // namespace

WithGil::WithGil() {
  if (Py_IsInitialized() == 0) RefuseAtExit();
  if (PyGILState_GetThisThreadState() != nullptr) {
    before_ = OrSleepForEver(&PyGILState_Ensure);
    return;
  }
  {
    const std::lock_guard lock(admission);
    if (guests_stopped) RefuseAtExit();
    guest_ = PyThreadState_New(guests_interpreter);
    if (guest_ == nullptr) throw std::bad_alloc();
    ++guests;
  }
  OrSleepForEver([this] { PyEval_RestoreThread(guest_); });
}

WithGil::~WithGil() {
  if (guest_ == nullptr) {
    PyGILState_Release(before_);
    return;
  }
  OrSleepForEver([this] { PyThreadState_Clear(guest_); });
  PyThreadState_DeleteCurrent();
  --guests;
}

void WithGil::Start() {
  guests_interpreter = PyInterpreterState_Get();
  const Object posix = LoadedModule(FromText("posix"));
  if (!posix) return;  // Windows has no fork
  Call(posix.attr("register_at_fork"), Tuple(),
       Dict()
           .set("before", NewHook<&BeforeFork>())
           .set("after_in_parent", NewHook<&AfterForkInParent>())
           .set("after_in_child", NewHook<&AfterForkInChild>()));
}

void WithGil::StopGuests() {
  const WithoutGil released;
  {
    const std::lock_guard lock(admission);
    guests_stopped = true;
  }
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  while (guests > 0 && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace lazyplug::python
