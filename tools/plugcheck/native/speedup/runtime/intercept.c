// The functions of the C library by which a program could notice that a library is not there yet. Most get a
// stub whose slot stays empty. It loads what the call may need and jumps on, so `dlopen` and `dlsym` see
// their true caller.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "redirect.h"

#if defined(__x86_64__)
#define FIRST_GLIBC "GLIBC_2.2.5"
#else
#define FIRST_GLIBC "GLIBC_2.17"
#endif

// Found through a handle, it shows that the handle's library links a deferred one.
EXPORTED const char plugcheck_speedup_stubs = 1;

static void* FindUnseen(void* handle, const char* name) {
  return ((void* (*)(void*, const char*))NextDefinition("dlsym"))(handle, name);
}

void* OpenUnseen(const char* path, int mode) {
  return ((void* (*)(const char*, int))NextDefinition("dlopen"))(path, mode);
}

static bool IsListed(const char* const* list, const char* name) {
  while (*list != NULL && strcmp(*list, name) != 0) ++list;
  return *list != NULL;
}

// A deferred library's name leads to the stubs, so it is replaced. An unknown plugin may use anyone's data.
static void BeforeOpen(void** arguments) {
  const char* name = arguments[0];
  if (name == NULL || *name == '\0') return;
  for (int i = 0; i < kDeferredCount; ++i) {
    if (!IsListed(kDeferred[i]->names, name)) continue;
    lazyplug_load(&kDeferred[i]->library);
    arguments[0] = (void*)kDeferred[i]->library.name;
    return;
  }
  char path[PATH_MAX];
  if (strchr(name, '/') != NULL && strchr(name, '$') == NULL) name = realpath(name, path);
  if (name != NULL && !IsListed(kHarmlessToOpen, name)) LoadEverything();
}

static void BeforeOpenInNamespace(void** arguments) { BeforeOpen(arguments + 1); }

static void BeforeLookUp(void** arguments) {
  const char* name = arguments[1];
  uint32_t hash = 5381;
  for (const char* at = name; *at != '\0'; ++at) hash = hash * 33 + (unsigned char)*at;
  const Definer* first = kDefiners;
  for (const Definer* end = kDefinersEnd; first < end;) {
    const Definer* middle = first + (end - first) / 2;
    if (middle->hash < hash) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  for (; first < kDefinersEnd && first->hash == hash; ++first) {
    LazyLibrary* library = &kDeferred[first->library]->library;
    void* handle = arguments[0];
    if (!lazyplug_load(library) || handle == RTLD_DEFAULT || handle == RTLD_NEXT) continue;
    // A handle's search covers the libraries that it links, but meets the stubs in their place.
    if (FindUnseen(handle, name) == NULL && FindUnseen(handle, "plugcheck_speedup_stubs") != NULL)
      arguments[0] = library->handle;
  }
}

// A library finds its own file by the address of one of its functions, which is that of a stub.
static void BeforeAddress(void** arguments) {
  const LazyFunction* function = FunctionOfStub(arguments[0]);
  if (function != NULL && lazyplug_load(LazyField(function, function->library)))
    arguments[0] = ((LazySlot*)LazyField(function, function->slot))->found;
}

// Afterwards the libraries may be out of reach.
static void BeforeConfinement(void** arguments) {
  (void)arguments;
  LoadEverything();
}

static void BeforeChangeOfUser(void** arguments) {
  if (geteuid() == 0) BeforeConfinement(arguments);
}

static void BeforeControl(void** arguments) {
  const int option = (int)(intptr_t)arguments[0];
  if (option == PR_SET_SECCOMP || option == PR_SET_NO_NEW_PRIVS) LoadEverything();
}

static void BeforeMain(void** arguments) {
  (void)arguments;
  KeepEnvironment();
}

#define STUBBED(X)                  \
  X(dlsym, BeforeLookUp)            \
  X(dlopen, BeforeOpen)             \
  X(dlmopen, BeforeOpenInNamespace) \
  X(dladdr, BeforeAddress)          \
  X(dladdr1, BeforeAddress)         \
  X(chroot, BeforeConfinement)      \
  X(pivot_root, BeforeConfinement)  \
  X(setns, BeforeConfinement)       \
  X(unshare, BeforeConfinement)     \
  X(setuid, BeforeChangeOfUser)     \
  X(seteuid, BeforeChangeOfUser)    \
  X(setreuid, BeforeChangeOfUser)   \
  X(setresuid, BeforeChangeOfUser)  \
  X(prctl, BeforeControl)           \
  X(__libc_start_main, BeforeMain)

typedef struct Intercepted {
  const char* name;
  void (*before)(void** arguments);
  void* next;
} Intercepted;

#define AS_ENTRY(name, before) {#name, before, NULL},
// The first few are defined in C, and the most frequent come first.
static Intercepted intercepted[] = {{"syscall"},       {"getenv"},  {"__cxa_atexit"}, {"__cxa_finalize"},
                                    {"secure_getenv"}, {"dlerror"}, STUBBED(AS_ENTRY)};
static const Intercepted* const kInterceptedEnd = intercepted + sizeof intercepted / sizeof *intercepted;

#define AS_STUB(name, before) "lazyplug_stub lazyplug_intercepted, " #name ", " #name ", , 0\n"
__asm__(LAZYPLUG_EXPORTED_MACROS "lazyplug_mark lazyplug_intercepted\n" STUBBED(AS_STUB));
extern const char lazyplug_intercepted[] __attribute__((visibility("hidden")));

// All at once and early, since a search would clear the error that `dlerror` is to give.
__attribute__((constructor)) static void FindNextDefinitions(void) {
  void* (*find)(void*, const char*) = (void* (*)(void*, const char*))dlvsym(RTLD_NEXT, "dlsym", FIRST_GLIBC);
  for (Intercepted* each = intercepted; each < kInterceptedEnd; ++each)
    each->next = find(RTLD_NEXT, each->name);
}

static const Intercepted* Named(const char* name) {
  const Intercepted* each = intercepted;
  while (strcmp(each->name, name) != 0) ++each;
  if (each->next == NULL) FindNextDefinitions();
  return each;
}

void* NextDefinition(const char* name) { return Named(name)->next; }

void* lazyplug_resolve(const LazyFunction* function, void** arguments) {
  if (LazyField(function, function->library) != lazyplug_intercepted) return lazyplug_bind(function);
  const int error = errno;
  const Intercepted* call = Named(LazyField(function, function->name));
  call->before(arguments);
  errno = error;
  return call->next;
}

// Locks are made of this one, so it does without the trampoline.
EXPORTED long syscall(long number, ...) {
  enum { kLandlockRestrictSelf = 446 };
  va_list list;
  va_start(list, number);
  long arguments[6];
  for (int i = 0; i < 6; ++i) arguments[i] = va_arg(list, long);
  va_end(list);
  if (number == SYS_seccomp || number == SYS_pivot_root || number == kLandlockRestrictSelf) LoadEverything();
  return ((long (*)(long, ...))NextDefinition("syscall"))(number, arguments[0], arguments[1], arguments[2],
                                                          arguments[3], arguments[4], arguments[5]);
}

// The text may be on its way to a first call, whose load would free it.
EXPORTED char* dlerror(void) {
  static __thread char copy[512];
  char* text = ((char* (*)(void))NextDefinition("dlerror"))();
  return text == NULL || strlen(text) >= sizeof copy ? text : strcpy(copy, text);
}
