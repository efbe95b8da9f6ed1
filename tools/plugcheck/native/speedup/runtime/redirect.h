// The one library of stubs that stands for all the libraries that a program puts off. plugcheck writes the
// tables.
#pragma once

#include <link.h>

#include "stamp.h"
#include "stubs.h"

typedef struct Deferred {
  LazyLibrary library;  // its name is its path
  FileStamp stamp;
  const char* const* names;    // by which it is linked; they end with NULL
  const int* group;            // all that loads with it, in order; they end with -1
  bool has_read_only_dynamic;  // once it is relocated

  bool begun;
  bool is_open;
  bool destructors_taken;
  const ElfW(Addr) * destructors;
  size_t destructor_count;
} Deferred;

typedef struct Definer {
  uint32_t hash;  // of a symbol's name
  uint32_t library;
} Definer;

#pragma GCC visibility push(hidden)

extern Deferred* const kDeferred[];  // each after those that it needs
extern const int kDeferredCount;
extern const Definer kDefiners[], kDefinersEnd[];  // by hash
extern const char* const kHarmlessToOpen[];  // names and real paths that need no deferred library's data
extern const char kPreload[];

// The stubs for the deferred libraries are in one row, and so are their records.
extern const char lazyplug_first_stub[];
extern const LazyFunction lazyplug_mark_0[], lazyplug_mark_end[];

// intercept.c has these. The first gives the definition that this library hides.
void* NextDefinition(const char* name);
void* OpenUnseen(const char* path, int mode);

// redirect.c has these.
void LoadEverything(void);
void KeepEnvironment(void);
const LazyFunction* FunctionOfStub(const void* address);  // NULL if it is no stub's

#pragma GCC visibility pop

#define EXPORTED __attribute__((visibility("default")))
#define LAZYPLUG_EXPORTED_MACROS LAZYPLUG_STUB_MACROS(".globl \"\\symbol\"\n")
