// Loads a library and fills its slots. Threads that race each do all of it: the dynamic linker's own lock
// makes them wait for the constructors, and a second lock around that one could deadlock with it.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "stubs.h"

static __thread int depth;

// A child that is forked in the middle of another thread's load would inherit half a library. So loads share
// this lock and fork takes it alone. Each may hold a lock that the other needs, so neither waits for ever.
static pthread_rwlock_t fork_gate = PTHREAD_RWLOCK_INITIALIZER;
static __thread bool holds_gate;

static bool Enter(int (*lock)(pthread_rwlock_t*, const struct timespec*)) {
  struct timespec limit;
  clock_gettime(CLOCK_REALTIME, &limit);
  limit.tv_sec += 10;
  return lock(&fork_gate, &limit) == 0;
}

static void BeforeFork(void) {
  if (depth == 0) holds_gate = Enter(pthread_rwlock_timedwrlock);
}

static void AfterForkInParent(void) {
  if (depth == 0 && holds_gate) pthread_rwlock_unlock(&fork_gate);
  if (depth == 0) holds_gate = false;
}

static void AfterForkInChild(void) {
  pthread_rwlock_init(&fork_gate, NULL);
  holds_gate = false;
}

static void WatchForks(void) { pthread_atfork(BeforeFork, AfterForkInParent, AfterForkInChild); }

static LazySlot* SlotOf(const LazyFunction* function) {
  return (LazySlot*)LazyField(function, function->slot);
}

// All at once, so that no later call needs the dynamic linker, which a signal handler must not enter.
static bool Fill(LazyLibrary* library, bool in_constructor) {
  void* handle = lazyplug_open(library, in_constructor);
  if (handle == NULL) return false;
  const bool is_known = __atomic_load_n(&library->handle, __ATOMIC_ACQUIRE) != NULL;
  for (const LazyFunction* function = library->begin; !is_known && function != library->end; ++function)
    __atomic_store_n(&SlotOf(function)->found, lazyplug_find(handle, function), __ATOMIC_RELAXED);
  __atomic_store_n(&library->handle, handle, __ATOMIC_RELEASE);
  // The library may be unfinished then, and other threads must stay out.
  if (in_constructor) return true;
  for (const LazyFunction* function = library->begin; function != library->end; ++function) {
    LazySlot* slot = SlotOf(function);
    __atomic_store_n(&slot->target, __atomic_load_n(&slot->found, __ATOMIC_RELAXED), __ATOMIC_RELEASE);
  }
  __atomic_store_n(&library->is_ready, true, __ATOMIC_RELEASE);
  return true;
}

bool lazyplug_is_loading(void) { return depth > 0; }

bool lazyplug_load(LazyLibrary* library) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  static const int kFaults[] = {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
  if (__atomic_load_n(&library->is_ready, __ATOMIC_ACQUIRE)) return true;
  const int error = errno;
  // A handler may call a stub too, and the dynamic linker cannot be entered twice.
  sigset_t blocked;
  sigset_t signals;
  sigfillset(&blocked);
  for (size_t i = 0; i < sizeof kFaults / sizeof *kFaults; ++i) sigdelset(&blocked, kFaults[i]);
  pthread_sigmask(SIG_BLOCK, &blocked, &signals);
  int cancellation = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  const bool enters = depth == 0 && !holds_gate;
  if (enters) {
    pthread_once(&once, WatchForks);
    holds_gate = Enter(pthread_rwlock_timedrdlock);
  }

  const bool loaded = Fill(library, depth++ > 0);
  --depth;

  if (enters && holds_gate) pthread_rwlock_unlock(&fork_gate);
  if (enters) holds_gate = false;
  pthread_setcancelstate(cancellation, NULL);
  pthread_sigmask(SIG_SETMASK, &signals, NULL);
  errno = error;
  return loaded;
}

void* lazyplug_bind(const LazyFunction* function) {
  LazyLibrary* library = (LazyLibrary*)LazyField(function, function->library);
  void** found = &SlotOf(function)->found;
  const bool loaded =
      (depth > 0 && __atomic_load_n(found, __ATOMIC_RELAXED) != NULL) || lazyplug_load(library);
  void* address = loaded ? __atomic_load_n(found, __ATOMIC_RELAXED) : NULL;
  if (address != NULL) return address;

  const char* cause = loaded ? "the installed version lacks that function" : dlerror();
  fflush(stdout);
  dprintf(STDERR_FILENO, "%s: cannot call %s in %s: %s; install the library, or a version that fits\n",
          program_invocation_name, (const char*)LazyField(function, function->name), library->name, cause);
  _exit(127);  // as the dynamic linker does
}
