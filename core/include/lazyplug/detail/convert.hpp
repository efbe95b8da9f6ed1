// Not public. Convert<T> maps a C++ type to a type of the signature language:
//   kName        its spelling
//   kShape       what it allows, and what it holds
//   Get(value)   a T from a checked value, with references of its own; views borrow
//   Borrow(t)    an argument that lives as long as `t`, to be passed to Unborrow afterwards
//   Own(t)       a result; it takes over the memory of a temporary
// containers.hpp, record.hpp and callback.hpp have more of them.
#pragma once

#include <lazyplug/plugin.h>

#include <bit>
#include <cstddef>
#include <lazyplug/detail/owner.hpp>
#include <lazyplug/detail/text.hpp>
#include <lazyplug/detail/utf8.hpp>
#include <lazyplug/result.hpp>
#include <lazyplug/tensor.hpp>
#include <lazyplug/value.hpp>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace lazyplug::detail {

template <class T>
using ConvertOf = Convert<std::remove_cvref_t<T>>;

template <class... Ts>
constexpr auto JoinNames(const auto& separator) {
  return Joined(Text(separator), ConvertOf<Ts>::kName...);
}

inline constexpr int kMaxTypeDepth = 32;
inline constexpr size_t kMaxParameters = 64;

template <class... Ts>
inline constexpr Shape kShapeOfAny = (Shape{} | ... | ConvertOf<Ts>::kShape);  // NOLINT(*-redundant-*)

template <class T>
constexpr bool Holds(uint32_t kind) {
  return ((Convert<T>::kShape.kinds >> (kind == LAZYPLUG_PACKED ? uint32_t{LAZYPLUG_LIST} : kind)) & 1U) != 0;
}

// For a T inside another type.
template <class T>
T GetPart(const lazyplug_value& value) {
  static_assert(std::is_same_v<decltype(Convert<T>::Get(value)), T>,
                "a span of numbers can only be a whole parameter: use std::vector inside another type");
  return Convert<T>::Get(value);
}

// Where a value stands: the text, and then the number unless that is 0.
struct ValuePlace {
  LAZYPLUG_DETAIL_COLD Error Prefix(Error error) const {
    error.message.insert(0, text + (number == 0 ? "" : std::to_string(number)) + ": ");
    return error;
  }

  const char* text;
  size_t number = 0;
};

// Runs a conversion. If that refuses the value, the error names the place.
template <class Conversion>
LAZYPLUG_DETAIL_ALWAYS_INLINE auto ConvertAt(ValuePlace place, const Conversion& conversion) {
#ifdef __cpp_exceptions
  try {
    return conversion();
  } catch (const Exception& refused) {
    Throw(place.Prefix(refused.error()));
  }
#else
  struct Watch {
    ~Watch() {
      if (!refused_before && pending_refusal) pending_refusal = place.Prefix(*pending_refusal);
    }
    ValuePlace place;
    bool refused_before;
  } const watch{place, pending_refusal.has_value()};
  return conversion();
#endif
}

template <class T>
LAZYPLUG_DETAIL_ALWAYS_INLINE auto GetArgument(const lazyplug_value* args, size_t index) {
  return ConvertAt({"argument ", index + 1}, [&] { return ConvertOf<T>::Get(args[index]); });
}

template <class T>
LAZYPLUG_DETAIL_ALWAYS_INLINE T GetResult(const lazyplug_value& result) {
  return ConvertAt({"the result"}, [&] { return Convert<T>::Get(result); });
}

template <class T, class Given>
LAZYPLUG_DETAIL_ALWAYS_INLINE lazyplug_value OwnResult(Given&& given) {
  return ConvertAt({"the result"}, [&] { return ConvertOf<T>::Own(std::forward<Given>(given)); });
}

template <uint32_t Kind>
struct OfKind {
  static constexpr Shape kShape{.kinds = 1U << Kind};
  static void Unborrow(const lazyplug_value&) {}
};

template <>
struct Convert<void> : OfKind<LAZYPLUG_NONE> {
  static constexpr auto kName = Text("None");
};
template <>
struct Convert<std::monostate> : Convert<void> {
  static std::monostate Get(const lazyplug_value&) { return {}; }
  static lazyplug_value Borrow(std::monostate) { return {}; }
  static lazyplug_value Own(std::monostate) { return {}; }
};

template <>
struct Convert<bool> : OfKind<LAZYPLUG_BOOL> {
  static constexpr auto kName = Text("bool");
  static bool Get(const lazyplug_value& value) { return value.as.integer != 0; }
  static lazyplug_value Borrow(bool flag) { return {LAZYPLUG_BOOL, 0, {.integer = flag}, 0, nullptr}; }
  static lazyplug_value Own(bool flag) { return Borrow(flag); }
};

// Any integer type will do; a number that does not fit is an error, not a wrap.
template <std::integral T>
struct Convert<T> : OfKind<LAZYPLUG_INT> {
  template <class To, class From>
  static To Narrow(From number) {
    // The pluses promote the character types, which these comparisons refuse.
    // The brackets are for <windows.h>, whose min and max are macros.
    if (std::cmp_less(+number, +(std::numeric_limits<To>::min)()) ||
        std::cmp_greater(+number, +(std::numeric_limits<To>::max)())) {
      Refuse(
          {ErrorCode::kInvalidArgument, std::to_string(number) + " does not fit in " + kDTypeOf<To>.name()});
    }
    return static_cast<To>(number);
  }
  static constexpr auto kName = Text("int");
  static T Get(const lazyplug_value& value) { return Narrow<T>(value.as.integer); }
  static lazyplug_value Borrow(T number) {
    return {LAZYPLUG_INT, 0, {.integer = Narrow<int64_t>(number)}, 0, nullptr};
  }
  static lazyplug_value Own(T number) { return Borrow(number); }
};

template <std::floating_point T>
struct Convert<T> : OfKind<LAZYPLUG_FLOAT> {
  static constexpr auto kName = Text("float");
  static T Get(const lazyplug_value& value) { return static_cast<T>(value.as.real); }
  static lazyplug_value Borrow(T number) {
    return {LAZYPLUG_FLOAT, 0, {.real = static_cast<double>(number)}, 0, nullptr};
  }
  static lazyplug_value Own(T number) { return Borrow(number); }
};

template <class T, uint32_t Kind>
struct ConvertBytes : OfKind<Kind> {
  static constexpr auto kName = [] {
    if constexpr (Kind == LAZYPLUG_STR) {
      return Text("str");
    } else {
      return Text("bytes");
    }
  }();
  static constexpr Shape kShape{.kinds = 1U << Kind, .view = std::is_trivially_copyable_v<T>};
  static T Get(const lazyplug_value& value) {
    const auto* first = reinterpret_cast<const typename T::value_type*>(value.as.bytes);
    return T(first, first + value.size);
  }
  static lazyplug_value Borrow(const T& bytes) {
    return {Kind, 0, {.bytes = reinterpret_cast<const char*>(bytes.data())}, bytes.size(), nullptr};
  }
  static lazyplug_value Own(T bytes) {
    if constexpr (kShape.view) {
      return NewBytes(Kind, std::string(std::string_view(Borrow(bytes).as.bytes, bytes.size())));
    } else {
      auto* owner = new Owned<T>(std::move(bytes));
      return {Kind, 0, Borrow(owner->payload).as, owner->payload.size(), owner};
    }
  }
};
template <>
struct Convert<std::string> : ConvertBytes<std::string, LAZYPLUG_STR> {};
template <>
struct Convert<std::string_view> : ConvertBytes<std::string_view, LAZYPLUG_STR> {};
template <>
struct Convert<std::vector<std::byte>> : ConvertBytes<std::vector<std::byte>, LAZYPLUG_BYTES> {};
template <>
struct Convert<std::span<const std::byte>> : ConvertBytes<std::span<const std::byte>, LAZYPLUG_BYTES> {};

// std::filesystem::path, known by its members: that header is slow to compile, and few plugins need it.
template <class T, size_t UnitSize>
concept IsPath =
    requires(T path) { path.lexically_normal().native(); } && sizeof(typename T::value_type) == UnitSize;

template <IsPath<1> T>
struct Convert<T> : OfKind<LAZYPLUG_FILE_PATH> {
  static constexpr auto kName = Text("path");
  static T Get(const lazyplug_value& value) { return T(Convert<std::string>::Get(value)); }
  static lazyplug_value Borrow(const T& path) {
    return {LAZYPLUG_FILE_PATH, 0, {.bytes = path.c_str()}, path.native().size(), nullptr};
  }
  static lazyplug_value Own(const T& path) { return NewBytes(LAZYPLUG_FILE_PATH, path.native()); }
};

template <IsPath<2> T>
struct Convert<T> : OfKind<LAZYPLUG_FILE_PATH> {
  static constexpr auto kName = Text("path");
  static T Get(const lazyplug_value& value) {
    auto units = FromUtf8<typename T::string_type>({value.as.bytes, value.size});
    if (!units) Refuse({ErrorCode::kInvalidArgument, "on Windows, a path must be valid UTF-8"});
    return units ? T(*std::move(units)) : T();
  }
  static lazyplug_value Borrow(const T& path) { return Own(path); }
  static void Unborrow(lazyplug_value value) { lazyplug_release(&value); }
  static lazyplug_value Own(const T& path) { return NewBytes(LAZYPLUG_FILE_PATH, ToUtf8(path.native())); }
};

template <>
struct Convert<Tensor> : OfKind<LAZYPLUG_TENSOR> {
  static constexpr auto kName = Text("tensor");
  static Tensor Get(const lazyplug_value& value) {
    Tensor tensor;
    tensor.value_ = Value::Adopt(lazyplug_retain(value));
    return tensor;
  }
  static lazyplug_value Borrow(const Tensor& tensor) { return tensor.value_.raw(); }
  static lazyplug_value Own(const Tensor& tensor) { return lazyplug_retain(Borrow(tensor)); }
};
template <>
struct Convert<MutableTensor> : Convert<Tensor> {
  static constexpr auto kName = Text("mut tensor");
  static MutableTensor Get(const lazyplug_value& value) { return MutableTensor(Convert<Tensor>::Get(value)); }
};

template <>
struct Convert<Handle> : OfKind<LAZYPLUG_HANDLE> {
  static constexpr auto kName = Text("handle");
  static Handle Get(const lazyplug_value& value) {
    Handle handle;
    handle.value_ = Value::Adopt(lazyplug_retain(value));
    return handle;
  }
  static lazyplug_value Borrow(const Handle& handle) { return handle.value_.raw(); }
  static lazyplug_value Own(const Handle& handle) { return lazyplug_retain(Borrow(handle)); }
};

inline constexpr uint32_t kObjectKinds = ((2U << LAZYPLUG_BYTES) - 1) | 1U << LAZYPLUG_OBJECT;

template <>
struct Convert<Object> : OfKind<LAZYPLUG_OBJECT> {
  static constexpr auto kName = Text("object");
  static constexpr Shape kShape{.kinds = kObjectKinds};
  static Object Get(const lazyplug_value& value) {
    const bool text = value.kind == LAZYPLUG_STR || value.kind == LAZYPLUG_BYTES;
    Object object;
    object.value_ =
        Value::Adopt(text ? NewBytes(value.kind, Convert<std::string>::Get(value)) : lazyplug_retain(value));
    return object;
  }
  static lazyplug_value Borrow(const Object& object) { return object.raw(); }
  static lazyplug_value Own(const Object& object) { return lazyplug_retain(object.raw()); }
};

template <class... Ts>
constexpr Shape ShapeOfUnion() {
  constexpr Shape kAll = kShapeOfAny<Ts...>;
  constexpr uint32_t kSequences = 1U << LAZYPLUG_LIST | 1U << LAZYPLUG_TUPLE;
  static_assert(
      (std::popcount(Convert<Ts>::kShape.kinds) + ...) == std::popcount(kAll.kinds) &&
          (kAll.kinds & kSequences) != kSequences,
      "a caller could not tell this variant's or optional's alternatives apart: it may have only one "
      "integer, one None, one vector or tuple, one map or record, and so on");
  return kAll;
}

template <class T>
struct Convert<std::optional<T>> {
  static constexpr auto kName = Convert<T>::kName + Text(" | None");
  static constexpr Shape kShape = ShapeOfUnion<T, void>();
  static std::optional<T> Get(const lazyplug_value& value) {
    if (value.kind == LAZYPLUG_NONE) return std::nullopt;
    return GetPart<T>(value);
  }
  static lazyplug_value Borrow(const std::optional<T>& maybe) {
    return maybe ? Convert<T>::Borrow(*maybe) : lazyplug_value{};
  }
  static void Unborrow(const lazyplug_value& value) { Convert<T>::Unborrow(value); }
  static lazyplug_value Own(std::optional<T> maybe) {
    return maybe ? Convert<T>::Own(*std::move(maybe)) : lazyplug_value{};
  }
};

template <class... Ts>
struct Convert<std::variant<Ts...>> {
  using Variant = std::variant<Ts...>;
  static constexpr auto kName = [] {
    if constexpr (std::is_same_v<Variant, Scalar>) {
      return Text("scalar");
    } else {
      return JoinNames<Ts...>(" | ");
    }
  }();
  static constexpr Shape kShape = ShapeOfUnion<Ts...>();
  template <size_t Index = 0>
  static Variant Get(const lazyplug_value& value) {
    using Alternative = std::variant_alternative_t<Index, Variant>;
    if constexpr (Index + 1 < sizeof...(Ts)) {
      if (!Holds<Alternative>(value.kind)) return Get<Index + 1>(value);
    }
    return Variant(std::in_place_index<Index>, GetPart<Alternative>(value));
  }
  static lazyplug_value Borrow(const Variant& any) {
    return std::visit([]<class T>(const T& held) { return Convert<T>::Borrow(held); }, any);
  }
  static void Unborrow(const lazyplug_value& value) {
    ((Holds<Ts>(value.kind) ? Convert<Ts>::Unborrow(value) : void()), ...);
  }
  static lazyplug_value Own(Variant any) {
    return std::visit([]<class T>(T& held) { return Convert<T>::Own(std::move(held)); }, any);
  }
};

template <class R, class... Args>
constexpr auto SignatureOf() {
  static_assert(sizeof...(Args) <= kMaxParameters, "a function has at most 64 parameters: pass a record");
  static_assert(kShapeOfAny<R, Args...>.depth <= kMaxTypeDepth, "types nest at most 32 deep");
  return Text("(") + JoinNames<Args...>(", ") + Text(") -> ") + ConvertOf<R>::kName;
}

// Hidden: the dynamic linker would otherwise give one text to plugins with two versions of a record.
template <class R, class... Args>
LAZYPLUG_DETAIL_HIDDEN inline constexpr auto kSignature = SignatureOf<R, Args...>();

}  // namespace lazyplug::detail
