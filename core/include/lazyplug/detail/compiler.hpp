// Not public. What compilers spell differently. Other headers use standard C++ and these macros alone.
#pragma once

// MSVC's __cplusplus says 199711 whatever the standard.
#if __cplusplus < 202002L && !(defined(_MSVC_LANG) && _MSVC_LANG >= 202002L)
#error "lazyplug's C++ headers need C++20: compile with -std=c++20, or with /std:c++20 for MSVC"
#endif
#if defined(_MSVC_TRADITIONAL) && _MSVC_TRADITIONAL
#error "lazyplug's C++ headers need the standard preprocessor: compile with /Zc:preprocessor"
#endif

#ifdef _MSC_VER
#define LAZYPLUG_DETAIL_COLD __declspec(noinline)
#define LAZYPLUG_DETAIL_ALWAYS_INLINE __forceinline
#define LAZYPLUG_DETAIL_ABI_TAG(...)
#else
#define LAZYPLUG_DETAIL_COLD [[gnu::cold, gnu::noinline]]
#define LAZYPLUG_DETAIL_ALWAYS_INLINE [[gnu::always_inline]] inline
#define LAZYPLUG_DETAIL_ABI_TAG(...) [[gnu::abi_tag(__VA_ARGS__)]]
#endif

// Each library has its own copy. A DLL has that of everything.
#ifdef _WIN32
#define LAZYPLUG_DETAIL_HIDDEN
#else
#define LAZYPLUG_DETAIL_HIDDEN __attribute__((visibility("hidden")))
#endif
