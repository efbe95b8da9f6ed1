// Not public. The plugin's side of creating an object.
#pragma once

#include <lazyplug/context.hpp>
#include <lazyplug/detail/classes.hpp>
#include <lazyplug/detail/guard.hpp>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>

namespace lazyplug::detail {

struct DeleteThenUntether {
  template <class Class>
  void operator()(Class* object) {
    const Tether last = std::move(tether);  // now, because a weak_ptr may keep this deleter
    // During exit, the plugin's statics may be gone.
    if (!last.owner || !last.exiting()) std::default_delete<Class>()(object);
  }

  Tether tether;
};

template <class Base, class Class, class... First>
concept Builds = decltype(ClassInterfaceOf<Base>())::template kBuilds<Class, First...>;

template <class Base, class Class>
concept BuildsEitherWay = Builds<Base, Class> || Builds<Base, Class, Context&>;

template <class Base, class Class>
Class* NewObject([[maybe_unused]] Context context, void* arguments) {
  auto make = [&]<class... Args>(Args&&... args) {
    if constexpr (Builds<Base, Class, Context&>) {
      return new Class(context, std::forward<Args>(args)...);
    } else {
      return new Class(std::forward<Args>(args)...);
    }
  };
  using Arguments = typename decltype(ClassInterfaceOf<Base>())::Arguments;
  return std::apply(make, std::move(*static_cast<Arguments*>(arguments)));
}

// The shared_ptr is made here, where the class is known, so that enable_shared_from_this works.
template <class Base, class Class>
lazyplug_status Construct(const lazyplug_context* raw, void* opaque, lazyplug_value* result) noexcept {
  return Guarded(raw, result, [&] {
    Creation& creation = *static_cast<Creation*>(opaque);
    Class* object = NewObject<Base, Class>(Context(raw), creation.arguments);
    creation.object =
        std::shared_ptr<Base>(std::shared_ptr<Class>(object, DeleteThenUntether{std::move(creation.tether)}));
    return LAZYPLUG_OK;
  });
}

// The first thing that is wrong with Provide<Base, Class>() is the only one reported.
template <class Base, class Class>
ClassTable ClassTableOf() {
  if constexpr (std::is_void_v<Class>) {
    static_assert(kNever<Base>, "name both the interface and its class: Provide<Interface, Class>()");
  } else if constexpr (!IsClassInterface<Base>) {
    static_assert(kNever<Base>, "in Provide<Interface, Class>(), LAZYPLUG_INTERFACE must declare the first");
  } else if constexpr (!std::is_convertible_v<Class*, Base*>) {
    static_assert(kNever<Base>, "a provided class must derive publicly from its interface");
  } else if constexpr (std::is_abstract_v<Class>) {
    static_assert(kNever<Base>, "a provided class must override every pure virtual function");
  } else if constexpr (!BuildsEitherWay<Base, Class>) {
    static_assert(kNever<Base>,
                  "a provided class needs a public destructor, and a public constructor that takes the types "
                  "in LAZYPLUG_INTERFACE, perhaps after a Context");
  } else {
    ClassShape shape = ClassInterfaceOf<Base>().shape();
    shape.cxx_abi = MarkedCxxAbi();
    return {.shape = shape, .construct = &Construct<Base, Class>};
  }
  return {};
}

}  // namespace lazyplug::detail
