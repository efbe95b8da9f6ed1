#include "platform/threads.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <csignal>
#include <memory>
#include <thread>

#include "platform/openmp.hpp"
#include "platform/posix/system.hpp"

namespace lazyplug::platform {

bool RunOnOpenMpThreads(unsigned count, void (*work)(void* user), void* user) {
  // What GCC compiles a parallel region to. LLVM's runtime and Intel's have it too.
  using Region = void (*)(void (*work)(void*), void* user, unsigned threads, unsigned flags);
  static std::atomic<Region> region{nullptr};
  if (region == nullptr) region = reinterpret_cast<Region>(dlsym(RTLD_DEFAULT, "GOMP_parallel"));
  if (region == nullptr) return false;
  region.load()(work, user, count, 0);
  return true;
}

struct Thread : std::thread {};

Thread* StartWorker(const char* name, const std::vector<unsigned>& cpus, std::function<void()> work) {
  // A thread inherits its mask. A fault belongs to the thread that made it.
  sigset_t blocked, before;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGPROF})
    sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  const std::unique_ptr<sigset_t, void (*)(sigset_t*)> restore(
      &before, [](sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); });
  return new Thread{native::StartThread(name, cpus, std::move(work))};
}

void Join(Thread* thread) { std::unique_ptr<Thread>(thread)->join(); }

}  // namespace lazyplug::platform
