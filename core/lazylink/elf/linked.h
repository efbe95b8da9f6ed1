// What the file that lazyplug_link_lazily writes for a library is made of.
#pragma once

#include "stubs.h"

typedef struct LinkedLazily {
  LazyLibrary library;  // its name is the one that the linker would have recorded
  const char* item;     // as it was given to CMake
} LinkedLazily;

// The linker gathers these from all the libraries of one program.
#define LAZYPLUG_LISTED __attribute__((used, retain, section("lazyplug_linked")))

// Weak, so that a function of the program itself takes precedence, as it does over a shared library's.
#define LAZYPLUG_LINKED_MACROS LAZYPLUG_STUB_MACROS(".weak \"\\symbol\"\n.hidden \"\\symbol\"\n")

// The note by which packaging tools learn of a library that dlopen loads. `json` is quoted for the assembler.
#define LAZYPLUG_DLOPEN_NOTE(json)            \
  ".pushsection .note.dlopen, \"a\", %note\n" \
  ".balign 4\n"                               \
  ".long 4, 2f - 1f, 0x407c0c0a\n"            \
  ".asciz \"FDO\"\n"                          \
  "1: .asciz " json "\n2: .balign 4\n.popsection\n"
