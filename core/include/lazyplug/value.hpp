// Values of any type, and handles. docs/reference/plugin-api.md lists the C++ type of each.
#pragma once

#include <lazyplug/plugin.h>

#include <lazyplug/detail/text.hpp>
#include <lazyplug/result.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

namespace lazyplug {

using Scalar = std::variant<int64_t, double>;

// A lazyplug_value with its reference. Copies share it.
class Value {
 public:
  Value() = default;
  // Takes over the reference that `raw` carries.
  static Value Adopt(const lazyplug_value& raw) noexcept { return Value(raw); }

  Value(const Value& other) noexcept : raw_(lazyplug_retain(other.raw_)) {}
  Value(Value&& other) noexcept : raw_(std::move(other).Release()) {}
  Value& operator=(Value other) noexcept {
    std::swap(raw_, other.raw_);
    return *this;
  }
  ~Value() { lazyplug_release(&raw_); }

  const lazyplug_value& raw() const noexcept { return raw_; }
  // Hands the reference to the caller.
  lazyplug_value Release() && noexcept { return std::exchange(raw_, {}); }

 private:
  explicit Value(const lazyplug_value& raw) noexcept : raw_(raw) {}

  lazyplug_value raw_{};
};

namespace detail {
// What a type allows, and what it holds.
struct Shape {
  uint32_t kinds = 0;  // a bit for each
  int depth = 0;
  bool view = false;   // some part of it borrows
  bool packs = false;  // some part of it is a packed list

  constexpr Shape operator|(const Shape& other) const {
    return {kinds | other.kinds, depth > other.depth ? depth : other.depth, view || other.view,
            packs || other.packs};
  }
};

// The namespace does for its specialisations what LAZYPLUG_DETAIL_LAYOUT does for a class.
inline namespace v2 {
template <class T>
struct Convert {
  static_assert(
      kNever<T>,
      "this type cannot pass to or from a plugin: declare a struct that does not contain itself with "
      "LAZYPLUG_RECORD, take a function as a lazyplug::Callback, or see docs/reference/plugin-api.md");
  // So that no other error follows.
  static constexpr auto kName = Text("");
  static constexpr Shape kShape{};
  static T Get(const lazyplug_value&) { std::terminate(); }
  static lazyplug_value Borrow(const T&) { return {}; }
  static void Unborrow(const lazyplug_value&) {}
  static lazyplug_value Own(const T&) { return {}; }
};
}  // namespace v2

// Hidden, and with its own copies of the names: the dynamic linker would otherwise give plugins whose classes
// have the same name a single tag.
template <class T>
struct LAZYPLUG_DETAIL_HIDDEN HandleTag {
  static constexpr auto kName = [] {
    if constexpr (requires { Text(T::kHandleName); }) {
      return Text(T::kHandleName);
    } else {
      static_assert(kNever<T>, "a handle's class needs a public `static constexpr char kHandleName[]`");
      return Text("");
    }
  }();
  static constexpr auto kCall = [] {
    if constexpr (requires { T::kHandleCall; }) {
      return Text(T::kHandleCall);
    } else {
      return Text("");
    }
  }();
  static void Destroy(void* object) { delete static_cast<T*>(object); }
  static constexpr lazyplug_handle_type kType = {sizeof(lazyplug_handle_type), kName.chars, &Destroy,
                                                 sizeof kCall > 1 ? kCall.chars : nullptr};
};
}  // namespace detail

// `object` in a signature: any value of Python's, which C++ can keep and pass on. It starts as None.
class Object {
 public:
  Object() = default;
  // Of kind LAZYPLUG_OBJECT; or None, a bool, a number, a str or bytes.
  const lazyplug_value& raw() const noexcept { return value_.raw(); }

 private:
  friend struct detail::Convert<Object>;

  Value value_;
};

// An object that a plugin made with Context::NewHandle. Held by the host, it keeps the plugins running.
class Handle {
 public:
  Handle() = default;
  explicit operator bool() const noexcept { return value_.raw().kind == LAZYPLUG_HANDLE; }
  std::string_view type_name() const noexcept { return *this ? raw().type->name : ""; }

  // For the plugin that made it. Throws kWrongType if it holds something else.
  template <class T>
  T& As() const {
    if (!*this || raw().type != &detail::HandleTag<T>::kType) {
      const std::string wanted = detail::HandleTag<T>::kName.chars;
      const std::string got =
          wanted == type_name() ? "another type of that name" : "type '" + std::string(type_name()) + "'";
      detail::Throw({ErrorCode::kWrongType, "expected a handle of type '" + wanted + "', got one of " + got});
    }
    return *static_cast<T*>(raw().object);
  }

 private:
  friend struct detail::Convert<Handle>;
  const lazyplug_handle& raw() const noexcept { return *value_.raw().as.handle; }

  Value value_;
};

}  // namespace lazyplug
