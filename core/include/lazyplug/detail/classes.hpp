// Not public. What LAZYPLUG_INTERFACE declares, and the caller's side of creating an object.
#pragma once

#include <lazyplug/detail/class_abi.hpp>
#include <lazyplug/result.hpp>
#include <memory>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <typeinfo>
#include <utility>

// It is global so that the macro's function is found both there and in the class's own namespace.
template <class Base>
struct lazyplug_detail_class {};

namespace lazyplug::detail {

template <class Base, class... Parameters>
struct LAZYPLUG_DETAIL_LAYOUT ClassInterface {
  static_assert(std::is_polymorphic_v<Base> && !std::is_final_v<Base>,
                "LAZYPLUG_INTERFACE needs a class that has virtual functions and is not final");

  using Arguments = std::tuple<Parameters&&...>;
  template <class... Given>
  static constexpr bool kTakes = std::is_invocable_v<void(Parameters...), Given...>;
  template <class Class, class... First>
  static constexpr bool kBuilds = std::is_constructible_v<Class, First..., Parameters...>;

  ClassShape shape() const {
#ifdef __cpp_rtti
    const char* constructor = typeid(Base * (Parameters...)).name();
#else
    const char* constructor = nullptr;
#endif
    return {id,           LAZYPLUG_DETAIL_CXX_ABI,  constructor, sizeof...(Parameters),
            sizeof(Base), CountVirtualSlots<Base>()};
  }

  template <class Ask>
  // NOLINTNEXTLINE(performance-unnecessary-value-param): the plugin moves from them
  Result<std::shared_ptr<Base>> Create(const Ask& ask, Parameters... parameters) const {
    Arguments arguments(std::forward<Parameters>(parameters)...);
    Creation creation{&arguments};
    if (const Result<void> made = ask(shape(), creation); !made) return made.error();
    return std::static_pointer_cast<Base>(std::move(creation.object));
  }

  const char* id;
};

// The manifest's reader judges the rest of an id.
constexpr bool EndsInVersion(std::string_view id) {
  const size_t slash = id.find_last_not_of("0123456789");
  return slash > 0 && slash < id.size() && slash + 1 < id.size() && id[slash] == '/';
}

template <class Base>
concept IsClassInterface = requires { lazyplug_detail_interface(lazyplug_detail_class<Base>()); };

template <IsClassInterface Base>
constexpr auto ClassInterfaceOf() {
  return lazyplug_detail_interface(lazyplug_detail_class<Base>());
}

// `ask` takes a ClassShape and a Creation to the registry, and returns a Result<void>.
template <class Base, class Ask, class... Args>
Result<std::shared_ptr<Base>> Create([[maybe_unused]] const Ask& ask, [[maybe_unused]] Args&&... args) {
  static_assert(IsClassInterface<Base>,
                "Create needs a class that LAZYPLUG_INTERFACE declares; for a table, use LoadBest");
  if constexpr (IsClassInterface<Base>) {
    constexpr bool kFit = decltype(ClassInterfaceOf<Base>())::template kTakes<Args...>;
    static_assert(kFit, "Create's arguments must fit the types that follow the id in LAZYPLUG_INTERFACE");
    if constexpr (kFit) return ClassInterfaceOf<Base>().Create(ask, std::forward<Args>(args)...);
  }
  return Error{};  // only after a failed assertion
}

}  // namespace lazyplug::detail
