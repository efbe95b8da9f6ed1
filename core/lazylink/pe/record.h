// What lazyplug_link_lazily notes of each DLL.
#pragma once

typedef struct LinkedLazily {
  const char* dll;
  const char* item;  // as it was given to CMake
} LinkedLazily;

// The linker gathers these from all the libraries of one program, in the order of the sections' names.
#ifdef _MSC_VER
#pragma section(".rdata$lazyplug_a", read)
#pragma section(".rdata$lazyplug_m", read)
#pragma section(".rdata$lazyplug_z", read)
#define LAZYPLUG_LISTED(name) __declspec(allocate(name))
#else
#define LAZYPLUG_LISTED(name) __attribute__((used, section(name)))
#endif
