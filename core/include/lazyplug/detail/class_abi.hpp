// Not public. How a C++ class crosses from a plugin. Binaries of any age meet here, so the layouts are
// frozen.
//
// A plugin lists a class among its interfaces, with a ClassTable for a table. The registry compares its shape
// with the caller's, and only then lets `construct` see the caller's Creation.
#pragma once

#include <lazyplug/plugin.h>

#include <lazyplug/detail/cxx_abi.hpp>
#include <memory>
#include <utility>

namespace lazyplug::detail {

// What two binaries must agree on before they share an object.
struct ClassShape {
  const char* id;
  const char* cxx_abi;
  const char* constructor;  // "Base* (Parameters...)", mangled; null without RTTI
  uint32_t parameter_count;
  uint32_t object_size;
  uint32_t virtual_slots;  // 0 with MSVC
};

struct ClassTable {
  static constexpr uint32_t kMark = 0x2b2b637a;

  uint32_t size = 0;  // too short for whoever expects a table of C functions
  uint32_t mark = kMark;
  ClassShape shape;
  lazyplug_status (*construct)(const lazyplug_context* context, void* creation, lazyplug_value* result);
};

// The host's extension, by which a plugin creates another's class. With no `name` it takes the best.
inline constexpr char kClassesExtension[] = "lazyplug.classes/1";
struct ClassServices {
  uint32_t size;
  lazyplug_status (*create)(const lazyplug_context* context, const ClassShape* shape, const char* name,
                            void* creation, lazyplug_value* result);
};

// What keeps a plugin running for an object of the host's. One that a plugin creates has an empty one, or the
// registry would keep itself alive.
struct Tether {
  Tether() = default;
  Tether(Tether&&) = default;
  ~Tether() {
    if (owner) release(owner.get());
  }

  std::shared_ptr<void> owner;
  void (*release)(void* owner) = nullptr;
  bool (*exiting)() = nullptr;
};

struct Creation {
  void* arguments;  // a std::tuple of references
  Tether tether{};
  std::shared_ptr<void> object{};  // points at the interface
};

}  // namespace lazyplug::detail
