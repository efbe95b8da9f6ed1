// A thread's own object that other threads may look at, until the action of AtThreadEnd has run.
#pragma once

namespace lazyplug::platform {

// The process has one such type.
#ifdef _WIN32
// MinGW frees a thread's thread-locals before anything of ours can run.
void* KeptForThisThread(void* (*make)(), void (*destroy)(void*));

template <class T>
T& OfThisThread() {
  return *static_cast<T*>(
      KeptForThisThread([]() -> void* { return new T; }, [](void* own) { delete static_cast<T*>(own); }));
}
#else
template <class T>
T& OfThisThread() {
  static constinit thread_local T own;
  return own;
}
#endif

}  // namespace lazyplug::platform
