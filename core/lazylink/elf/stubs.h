// Stubs that load a shared library at the first call of one of its functions. `lazyplug_link_lazily` and
// `plugcheck speedup` both build on them. These files are C that also compiles as C++, since a project may
// have enabled only one of the two.
//
// A stub jumps through its slot. While that is empty it goes to the trampoline, which saves the caller's
// registers, asks lazyplug_resolve for the address, restores them and jumps. So no frame is left behind.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(hidden)

typedef struct LazySlot {
  void* target;  // set once any thread may jump there
  void* found;   // set once it is known, which may be while the library's constructors run
} LazySlot;

// The first four are distances from the struct itself, so that no stub needs a relocation.
typedef struct LazyFunction {
  int32_t library;
  int32_t slot;
  int32_t name;
  int32_t version;
  uint32_t offset;  // within the library, or 0 to look it up by name
} LazyFunction;

typedef struct LazyLibrary {
  const char* name;
  const LazyFunction* begin;
  const LazyFunction* end;
  void* handle;   // set once every slot has its `found`
  bool is_ready;  // and its `target`
} LazyLibrary;

static inline void* LazyField(const LazyFunction* function, int32_t distance) {
  return (void*)((uintptr_t)function + (uintptr_t)(intptr_t)distance);
}

// load.c has these. The first returns false with the reason in dlerror(), and the second ends the process.
bool lazyplug_load(LazyLibrary* library);
void* lazyplug_bind(const LazyFunction* function);
// Whether this thread is inside lazyplug_load, and so in a constructor.
bool lazyplug_is_loading(void);

// Each user of the stubs defines these. `arguments` are the integer argument registers, and may be changed.
void* lazyplug_resolve(const LazyFunction* function, void** arguments);
void* lazyplug_open(LazyLibrary* library, bool in_constructor);
void* lazyplug_find(void* handle, const LazyFunction* function);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

// clang-format off
#if defined(__x86_64__)
#define LAZYPLUG_STUB_SIZE 32
#define LAZYPLUG_STUB_CODE        \
  "  endbr64\n"                   \
  "  movq 2b(%rip), %r11\n"       \
  "  testq %r11, %r11\n"          \
  "  jz 5f\n"                     \
  "  jmp *%r11\n"                 \
  "5:leaq 1b(%rip), %r11\n"       \
  "  jmp lazyplug_trampoline\n"   \
  "  .balign 32\n"
#elif defined(__aarch64__)
#define LAZYPLUG_STUB_SIZE 48
#define LAZYPLUG_STUB_CODE        \
  "  hint 34\n" /* bti c */       \
  "  adrp x16, 2b\n"              \
  "  add x16, x16, :lo12:2b\n"    \
  "  ldar x17, [x16]\n"           \
  "  cbz x17, 5f\n"               \
  "  br x17\n"                    \
  "5:adrp x16, 1b\n"              \
  "  add x16, x16, :lo12:1b\n"    \
  "  b lazyplug_trampoline\n"     \
  "  .balign 16\n"
#else
#error "lazy linking is for x86-64 and AArch64"
#endif

// Assembler macros. `lazyplug_mark` names the place of the next LazyFunction, and `lazyplug_stub` adds one, with
// its stub. `linkage` is assembly that says who can see \symbol.
#define LAZYPLUG_STUB_MACROS(linkage)                                            \
  ".macro lazyplug_mark label\n"                                                 \
  "  .pushsection .rodata.lazyplug_functions, \"a\"\n"                           \
  "  .balign 4\n"                                                                \
  "  .globl \\label\n"                                                           \
  "  .hidden \\label\n"                                                          \
  "\\label:\n"                                                                   \
  "  .popsection\n"                                                              \
  ".endm\n"                                                                      \
  ".macro lazyplug_stub library, symbol, name, version, offset\n"                \
  "  .pushsection .bss.lazyplug_slots, \"aw\", %nobits\n"                        \
  "  .balign 16\n"                                                               \
  "2:.zero 16\n"                                                                 \
  "  .section .rodata.lazyplug_names, \"a\"\n"                                   \
  "3:.asciz \"\\name\"\n"                                                        \
  "4:.asciz \"\\version\"\n"                                                     \
  "  .section .rodata.lazyplug_functions, \"a\"\n"                               \
  "1:.long \\library - 1b, 2b - 1b, 3b - 1b, 4b - 1b, \\offset\n"                \
  "  .section .text.lazyplug_stubs, \"ax\"\n"                                    \
  linkage                                                                        \
  "  .type \"\\symbol\", %function\n"                                            \
  "\"\\symbol\":\n"                                                              \
  LAZYPLUG_STUB_CODE                                                             \
  "  .popsection\n"                                                              \
  ".endm\n"
// clang-format on
