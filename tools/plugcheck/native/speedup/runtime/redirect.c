// Loads a deferred library so that it starts and ends as it would have, had it been there all along.
#define _GNU_SOURCE
#include "redirect.h"

#include <dlfcn.h>
#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// The environment.

// This runs before any other constructor, the C library's too. The launcher's two variables are the last, or
// under qemu-user the first. The auxiliary vector follows, and some programs walk on to it, so the gap
// becomes an entry to skip.
__attribute__((constructor)) static void HideLauncher(int argc, char** argv, char** variables) {
  (void)argc, (void)argv;
  static const char kName[] = "LD_PRELOAD=";
  size_t count = 0;
  while (variables != NULL && variables[count] != NULL) ++count;
  for (int is_first = 0; is_first <= 1 && count >= 2; ++is_first) {
    const char* preload = variables[is_first ? 0 : count - 1];
    if (strncmp(preload, kName, sizeof kName - 1) != 0 || strcmp(preload + sizeof kName - 1, kPreload) != 0)
      continue;
    char** pair = is_first ? variables : variables + count - 2;
    char* users_path = is_first ? strchr(pair[1], ':') : NULL;
    if (users_path != NULL) {  // qemu-user keeps one variable of each name, so the user's own is put back
      memmove(strchr(pair[1], '=') + 1, users_path + 1, strlen(users_path));
      pair[0] = pair[1];
      return;
    }
    for (int i = 0; i < 2; ++i) memset(pair[i], 0, strlen(pair[i]));  // for those who read /proc
    memmove(pair, pair + 2, (variables + count - 1 - pair) * sizeof *pair);
    variables[count - 1] = (char*)AT_IGNORE;
    return;
  }
}

static char** first_environment;

void KeepEnvironment(void) {
  size_t count = 0;
  size_t bytes = 0;
  for (; environ != NULL && environ[count] != NULL; ++count) bytes += strlen(environ[count]) + 1;
  // The program's own allocator may not be ready.
  char** copy = mmap(NULL, (count + 1) * sizeof *copy + bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (copy == MAP_FAILED) return;
  char* text = (char*)(copy + count + 1);
  for (size_t i = 0; i < count; ++i) text = stpcpy(copy[i] = text, environ[i]) + 1;
  first_environment = copy;
}

// A constructor does not see what the program has set since it began.
static char* FindVariable(const char* function, const char* name) {
  if (first_environment == NULL || !lazyplug_is_loading())
    return ((char* (*)(const char*))NextDefinition(function))(name);
  const size_t size = strlen(name);
  for (char** each = first_environment; *each != NULL; ++each) {
    if (strncmp(*each, name, size) == 0 && (*each)[size] == '=') return *each + size + 1;
  }
  return NULL;
}

EXPORTED char* getenv(const char* name) { return FindVariable("getenv", name); }
EXPORTED char* secure_getenv(const char* name) { return FindVariable("secure_getenv", name); }

// The end of the process.

// What a constructor registers before `main` runs after all that the program registers. Later, it would run
// before.
typedef struct ExitHandler {
  void (*function)(void*);
  void* argument;
  void* owner;
  struct ExitHandler* next;
} ExitHandler;

static ExitHandler* exit_handlers;

EXPORTED int __cxa_atexit(void (*function)(void*), void* argument, void* owner) {
  ExitHandler* handler = owner != NULL && lazyplug_is_loading() ? malloc(sizeof *handler) : NULL;
  if (handler == NULL)
    return ((int (*)(void (*)(void*), void*, void*))NextDefinition("__cxa_atexit"))(function, argument,
                                                                                    owner);
  *handler = (ExitHandler){function, argument, owner, exit_handlers};  // the dynamic linker's lock is held
  __atomic_store_n(&exit_handlers, handler, __ATOMIC_RELEASE);
  return 0;
}

EXPORTED void __cxa_finalize(void* owner) {
  ((void (*)(void*))NextDefinition("__cxa_finalize"))(owner);
  for (ExitHandler* each = __atomic_load_n(&exit_handlers, __ATOMIC_ACQUIRE); each != NULL;
       each = each->next) {
    void (*function)(void*) =
        each->owner == owner ? __atomic_exchange_n(&each->function, NULL, __ATOMIC_RELAXED) : NULL;
    if (function != NULL) function(each->argument);
  }
}

static void RunDestructors(void) {
  for (int i = kDeferredCount; i-- > 0;) {
    Deferred* deferred = kDeferred[i];
    while (deferred->destructor_count > 0)
      ((void (*)(void))deferred->destructors[--deferred->destructor_count])();
  }
}

// The dynamic linker thinks that deferred libraries need only the stubs, so it might end one before its user.
// In memory, each therefore gets RunDestructors as its only destructor.
static void TakeDestructors(Deferred* deferred, const struct link_map* map) {
  static void (*const kOnlyDestructor)(void) = RunDestructors;
  if (__atomic_exchange_n(&deferred->destructors_taken, true, __ATOMIC_RELAXED)) return;
  ElfW(Dyn)* array = NULL;
  ElfW(Dyn)* size = NULL;
  ElfW(Dyn)* end = map->l_ld;
  for (; end->d_tag != DT_NULL; ++end) {
    if (end->d_tag == DT_FINI_ARRAY) array = end;
    if (end->d_tag == DT_FINI_ARRAYSZ) size = end;
  }
  char* page = (char*)((uintptr_t)map->l_ld & -(uintptr_t)getpagesize());
  if (array == NULL || size == NULL || mprotect(page, (char*)end - page, PROT_READ | PROT_WRITE) != 0) return;
  deferred->destructors = (const ElfW(Addr)*)(map->l_addr + array->d_un.d_ptr);
  deferred->destructor_count = size->d_un.d_val / sizeof(ElfW(Addr));
  array->d_un.d_ptr = (uintptr_t)&kOnlyDestructor - map->l_addr;
  size->d_un.d_val = sizeof kOnlyDestructor;
  if (deferred->has_read_only_dynamic) mprotect(page, (char*)end - page, PROT_READ);
}

// Loading.

static bool any_has_changed;

static void CheckFile(const Deferred* deferred) {
  const char* path = deferred->library.name;
  if (CompareFile(path, &deferred->stamp) != kFileHasChanged ||
      __atomic_exchange_n(&any_has_changed, true, __ATOMIC_RELAXED))
    return;
  dprintf(
      STDERR_FILENO,
      "%s: %s has changed while the program ran; make it again with plugcheck speedup, and start it again\n",
      program_invocation_name, path);
}

static void* OpenOne(Deferred* deferred) {
  const char* path = deferred->library.name;
  __atomic_store_n(&deferred->begun, true, __ATOMIC_RELAXED);
  const bool is_new = !__atomic_load_n(&deferred->is_open, __ATOMIC_ACQUIRE);
  // Before, in case the load fails; and after, in case the file is replaced in between.
  if (is_new) CheckFile(deferred);
  const locale_t locale =
      uselocale(newlocale(LC_ALL_MASK, "C", NULL));  // as before `main`; it takes no memory
  void* handle = OpenUnseen(path, RTLD_LAZY | RTLD_GLOBAL);
  uselocale(locale);
  if (handle == NULL || !is_new) return handle;
  CheckFile(deferred);
  if (!__atomic_load_n(&any_has_changed, __ATOMIC_RELAXED)) TakeDestructors(deferred, handle);
  __atomic_store_n(&deferred->is_open, true, __ATOMIC_RELEASE);
  return handle;
}

void* lazyplug_open(LazyLibrary* library, bool in_constructor) {
  Deferred* wanted = (Deferred*)library;
  // The rest of its group is then under way, and must keep its order.
  if (in_constructor && __atomic_load_n(&wanted->begun, __ATOMIC_RELAXED)) return OpenOne(wanted);
  void* result = NULL;
  for (const int* member = wanted->group; *member >= 0; ++member) {
    void* handle = OpenOne(kDeferred[*member]);
    if (handle == NULL) return NULL;
    if (kDeferred[*member] == wanted) result = handle;
  }
  return result;
}

const LazyFunction* FunctionOfStub(const void* address) {
  const size_t stub = ((uintptr_t)address - (uintptr_t)lazyplug_first_stub) / LAZYPLUG_STUB_SIZE;
  return stub < (size_t)(lazyplug_mark_end - lazyplug_mark_0) ? &lazyplug_mark_0[stub] : NULL;
}

void* lazyplug_find(void* handle, const LazyFunction* function) {
  if (function->offset != 0 && !__atomic_load_n(&any_has_changed, __ATOMIC_RELAXED))
    return (char*)((const struct link_map*)handle)->l_addr + function->offset;
  const char* name = LazyField(function, function->name);
  const char* version = LazyField(function, function->version);
  void* address = *version != '\0' ? dlvsym(handle, name, version)
                                   : ((void* (*)(void*, const char*))NextDefinition("dlsym"))(handle, name);
  // If the library has lost the function, the search goes on to the stub itself.
  return FunctionOfStub(address) != NULL ? NULL : address;
}

// A library that is missing is named if it is called.
void LoadEverything(void) {
  static bool done;
  if (lazyplug_is_loading() || __atomic_load_n(&done, __ATOMIC_ACQUIRE)) return;
  for (int i = 0; i < kDeferredCount; ++i) lazyplug_load(&kDeferred[i]->library);
  __atomic_store_n(&done, true, __ATOMIC_RELEASE);
}
