#include "plugcheck/platform/stack.hpp"

#include <pthread.h>

#include <csignal>
#include <future>

#include "plugcheck/platform/posix/dialect.hpp"

namespace plugcheck::platform {

void WithUsualStack(const std::function<void()>& work) {
  constexpr std::size_t kUsualStack = 8 << 20;
  constexpr std::size_t kGuardPages = 64 << 10;  // macOS counts them off
  if (StackSize() >= kUsualStack - kGuardPages) return work();

  std::packaged_task<void()> task(work);
  const auto run = [](void* given) -> void* {
    (*static_cast<decltype(task)*>(given))();
    return nullptr;
  };
  pthread_attr_t attributes;
  ::pthread_attr_init(&attributes);
  ::pthread_attr_setstacksize(&attributes, kUsualStack);
  pthread_t thread{};
  const bool started = ::pthread_create(&thread, &attributes, run, &task) == 0;
  ::pthread_attr_destroy(&attributes);
  if (!started) return work();

  sigset_t all;  // the thread that writes files decides when a signal may arrive
  sigset_t before;
  sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, &before);
  ::pthread_join(thread, nullptr);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  task.get_future().get();
}

}  // namespace plugcheck::platform
