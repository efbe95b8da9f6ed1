// The stubs as lazyplug_link_lazily uses them: a library is searched for as if the program had linked it.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "linked.h"

#include <dlfcn.h>
#include <elf.h>
#include <lazyplug/lazy_link.h>
#include <string.h>
#include <sys/auxv.h>

extern LinkedLazily* __start_lazyplug_linked[] __attribute__((visibility("hidden")));
extern LinkedLazily* __stop_lazyplug_linked[] __attribute__((visibility("hidden")));
extern const char __ehdr_start[] __attribute__((visibility("hidden")));

void* lazyplug_resolve(const LazyFunction* function, void** arguments) {
  (void)arguments;
  return lazyplug_bind(function);
}

static Lmid_t OwnNamespace(void) {
  Dl_info info;
  void* self = NULL;
  Lmid_t own = LM_ID_BASE;
  if (dladdr1(__ehdr_start, &info, &self, RTLD_DL_LINKMAP) != 0) dlinfo(self, RTLD_DI_LMID, &own);
  return own;
}

// What a program links is seen by all that it loads later. What a plugin links is not.
void* lazyplug_open(LazyLibrary* library, bool in_constructor) {
  (void)in_constructor;
  const bool is_program =
      getauxval(AT_PHDR) == (uintptr_t)__ehdr_start + ((const Elf64_Ehdr*)__ehdr_start)->e_phoff;
  const int mode = RTLD_LAZY | (is_program ? RTLD_GLOBAL : RTLD_LOCAL);
  // The run path that counts is the caller's, and sanitizers and profilers wrap dlopen, but not dlmopen.
  void* handle = dlmopen(OwnNamespace(), library->name, mode);
  if (handle != NULL) dlopen(library->name, mode | RTLD_NOLOAD);  // so that they still learn of the library
  return handle;
}

void* lazyplug_find(void* handle, const LazyFunction* function) {
  const char* name = (const char*)LazyField(function, function->name);
  const char* version = (const char*)LazyField(function, function->version);
  void* address = *version == '\0' ? dlsym(handle, name) : dlvsym(handle, name, version);
  if (address == NULL) dlerror();  // it is an error only if the function is called
  return address;
}

__attribute__((visibility("hidden"))) int lazyplug_try_load(const char* library) {
  bool is_linked = false;
  for (LinkedLazily** each = __start_lazyplug_linked; library != NULL && each != __stop_lazyplug_linked;
       ++each) {
    if (strcmp((*each)->item, library) != 0) continue;
    if (!lazyplug_load(&(*each)->library)) return 0;
    is_linked = true;
  }
  return is_linked;
}
