// Not public. What depends on the C++ ABI that this unit is compiled for, and on the format of its file.
#pragma once

#include <cstdint>
#include <cstring>
#include <lazyplug/detail/compiler.hpp>
#include <string>  // for its macros: MSVC's <version> lacks _ITERATOR_DEBUG_LEVEL

#define LAZYPLUG_DETAIL_QUOTE(word) #word
#define LAZYPLUG_DETAIL_QUOTE_VALUE(macro) LAZYPLUG_DETAIL_QUOTE(macro)

// The text is compared between binaries of any age, so it never changes. The tags go into symbols.
#if defined(_LIBCPP_VERSION)
#define LAZYPLUG_DETAIL_CXX_ABI "libc++ (std::" LAZYPLUG_DETAIL_QUOTE_VALUE(_LIBCPP_ABI_NAMESPACE) ")"
#define LAZYPLUG_DETAIL_CXX_TAGS , "libcxx"
#elif defined(_MSVC_STL_VERSION) && defined(_DEBUG)
#define LAZYPLUG_DETAIL_CXX_ABI \
  "MSVC's debug library (_ITERATOR_DEBUG_LEVEL=" LAZYPLUG_DETAIL_QUOTE_VALUE(_ITERATOR_DEBUG_LEVEL) ")"
#define LAZYPLUG_DETAIL_CXX_TAGS
#elif defined(_MSVC_STL_VERSION)
#define LAZYPLUG_DETAIL_CXX_ABI \
  "MSVC's library (_ITERATOR_DEBUG_LEVEL=" LAZYPLUG_DETAIL_QUOTE_VALUE(_ITERATOR_DEBUG_LEVEL) ")"
#define LAZYPLUG_DETAIL_CXX_TAGS
#elif !defined(__GLIBCXX__)
#define LAZYPLUG_DETAIL_CXX_ABI "an unknown standard library"
#define LAZYPLUG_DETAIL_CXX_TAGS
#elif defined(_GLIBCXX_DEBUG) && !_GLIBCXX_USE_CXX11_ABI
#define LAZYPLUG_DETAIL_CXX_ABI "libstdc++ with debug containers and the old std::string"
#define LAZYPLUG_DETAIL_CXX_TAGS , "debug_containers", "old_string"
#elif defined(_GLIBCXX_DEBUG)
#define LAZYPLUG_DETAIL_CXX_ABI "libstdc++ with debug containers (_GLIBCXX_DEBUG)"
#define LAZYPLUG_DETAIL_CXX_TAGS , "debug_containers"
#elif !_GLIBCXX_USE_CXX11_ABI
#define LAZYPLUG_DETAIL_CXX_ABI "libstdc++ with the old std::string (_GLIBCXX_USE_CXX11_ABI=0)"
#define LAZYPLUG_DETAIL_CXX_TAGS , "old_string"
#else
#define LAZYPLUG_DETAIL_CXX_ABI "libstdc++"
#define LAZYPLUG_DETAIL_CXX_TAGS
#endif

// On the types whose layout differs from the first release's, or with the standard library. Their inline code
// then has symbols of its own, so a static plugin that was built otherwise can be in the same program, and a
// host that was built otherwise than liblazyplug does not link.
#define LAZYPLUG_DETAIL_LAYOUT LAZYPLUG_DETAIL_ABI_TAG("v2" LAZYPLUG_DETAIL_CXX_TAGS)

namespace lazyplug::detail {

// MarkedCxxAbi() returns the text, and leaves it in the file where a host reads it without running any code.
#ifdef __ELF__
// A note. It is assembly because the section attribute cannot say what type a section has.
LAZYPLUG_DETAIL_ALWAYS_INLINE const char* MarkedCxxAbi() {
  __asm__(
      ".pushsection .note.lazyplug,\"a\",%note\n"
      ".balign 4\n"
      ".long 9, 2f - 1f, 1\n"
      ".asciz \"lazyplug\"\n"
      ".balign 4\n"
      "1: .asciz \"" LAZYPLUG_DETAIL_CXX_ABI
      "\"\n"
      "2: .balign 4\n"
      ".popsection");
  return LAZYPLUG_DETAIL_CXX_ABI;
}
#else
// A section of its own. The plugin's table points there, so no linker drops it.
#if defined(_MSC_VER)
#pragma section(".lazyabi", read)
#define LAZYPLUG_DETAIL_MARK __declspec(allocate(".lazyabi"))
#elif defined(_WIN32)
#define LAZYPLUG_DETAIL_MARK [[gnu::section(".lazyabi")]]
#else
#define LAZYPLUG_DETAIL_MARK [[gnu::section("__TEXT,__lazyplug")]]
#endif
LAZYPLUG_DETAIL_LAYOUT LAZYPLUG_DETAIL_MARK LAZYPLUG_DETAIL_HIDDEN inline constexpr char kCxxAbiMark[] =
    LAZYPLUG_DETAIL_CXX_ABI;
LAZYPLUG_DETAIL_ALWAYS_INLINE const char* MarkedCxxAbi() { return kCxxAbiMark; }
#endif

#ifdef _MSC_VER
// There a pointer to a virtual member is the address of some code, which counts nothing.
template <class Base>
uint32_t CountVirtualSlots() {
  return 0;
}
#else
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wnon-virtual-dtor"
template <class Base>
struct OneSlotMore : Base {
  virtual void LazyplugLastSlot() {}
};
#pragma GCC diagnostic pop

// A pointer to a virtual member holds its offset in the table, so that of one more member counts the others.
template <class Base>
uint32_t CountVirtualSlots() {
  const auto member = &OneSlotMore<Base>::LazyplugLastSlot;
  uintptr_t offset = 0;
  std::memcpy(&offset, &member, sizeof offset);
  return static_cast<uint32_t>(offset / sizeof(void*));
}
#endif

}  // namespace lazyplug::detail
