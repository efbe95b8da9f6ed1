// Structs as arguments and results. The manifest declares the same fields under [records.NAME].
//
//   struct Options { int quality = 90; bool progressive = false; };
//   LAZYPLUG_RECORD(Options, quality, progressive);
//
// Fields are matched by name, so host and plugin may have been built with different versions of the struct.
#pragma once

#include <lazyplug/plugin.h>

#include <lazyplug/detail/containers.hpp>
#include <string_view>
#include <tuple>
#include <type_traits>

// It stands in the struct's own namespace, or in none. The struct needs a default constructor.
#define LAZYPLUG_RECORD(Type, ...)                                                                    \
  [[maybe_unused]] constexpr auto lazyplug_detail_fields(::lazyplug_detail_record<Type>) {            \
    using LazyplugSelf [[maybe_unused]] = Type;                                                       \
    return ::std::tuple(::lazyplug::detail::Text(#Type)                                               \
                            __VA_OPT__(LAZYPLUG_DETAIL_RESCAN(LAZYPLUG_DETAIL_FIELDS(__VA_ARGS__)))); \
  }                                                                                                   \
  static_assert(::std::is_default_constructible_v<Type>, "a record needs a default constructor")

// Each scan of the text takes one more field.
#define LAZYPLUG_DETAIL_FIELDS(name, ...)                                           \
  , ::lazyplug::detail::Field(::lazyplug::detail::Text(#name), &LazyplugSelf::name) \
        __VA_OPT__(LAZYPLUG_DETAIL_MORE_FIELDS LAZYPLUG_DETAIL_PARENTHESES(__VA_ARGS__))
#define LAZYPLUG_DETAIL_MORE_FIELDS() LAZYPLUG_DETAIL_FIELDS
#define LAZYPLUG_DETAIL_PARENTHESES ()
#define LAZYPLUG_DETAIL_RESCAN(...) \
  LAZYPLUG_DETAIL_RESCAN64(LAZYPLUG_DETAIL_RESCAN64(LAZYPLUG_DETAIL_RESCAN64(__VA_ARGS__)))
#define LAZYPLUG_DETAIL_RESCAN64(...) \
  LAZYPLUG_DETAIL_RESCAN16(LAZYPLUG_DETAIL_RESCAN16(LAZYPLUG_DETAIL_RESCAN16(__VA_ARGS__)))
#define LAZYPLUG_DETAIL_RESCAN16(...) \
  LAZYPLUG_DETAIL_RESCAN4(LAZYPLUG_DETAIL_RESCAN4(LAZYPLUG_DETAIL_RESCAN4(__VA_ARGS__)))
#define LAZYPLUG_DETAIL_RESCAN4(...) \
  LAZYPLUG_DETAIL_RESCAN1(LAZYPLUG_DETAIL_RESCAN1(LAZYPLUG_DETAIL_RESCAN1(__VA_ARGS__)))
#define LAZYPLUG_DETAIL_RESCAN1(...) __VA_ARGS__

// It is global so that the macro's function is found both there and in the struct's own namespace.
template <class T>
struct lazyplug_detail_record {};

namespace lazyplug::detail {

inline constexpr size_t kMaxFields = 100;

template <size_t Size, class Member, class Class>
struct Field {
  static_assert(std::is_object_v<Member> && !std::is_const_v<Member>,
                "a record's fields are data members that are not const");
  using Type = Member;
  constexpr Field(const Text<Size>& spelt, Member Class::* pointer) : name(spelt), member(pointer) {}

  Text<Size> name;
  Member Class::* member;
};

// Its name, then its fields. Hidden for the same reason as kSignature.
template <class T>
struct LAZYPLUG_DETAIL_HIDDEN RecordOf {
  static constexpr auto kParts = lazyplug_detail_fields(lazyplug_detail_record<T>());
  static constexpr size_t kCount = std::tuple_size_v<decltype(kParts)> - 1;
  static_assert(kCount <= kMaxFields, "a record has at most 100 fields: group them in further records");

  static constexpr auto WithFields(const auto& use) {
    return std::apply([&](const auto&, const auto&... fields) { return use(fields...); }, kParts);
  }

  // "Options" for `conv::options`, and "Box" for `Box<int>`.
  static constexpr auto Name() {
    constexpr std::string_view kSpelt = std::get<0>(kParts).chars;
    constexpr std::string_view kPlain = kSpelt.substr(0, kSpelt.find('<'));
    constexpr std::string_view kLast = kPlain.substr(kPlain.find_last_of(": ") + 1);
    Text<kLast.size() + 1> name;
    kLast.copy(name.chars, kLast.size());
    if (name.chars[0] >= 'a' && name.chars[0] <= 'z') name.chars[0] -= 'a' - 'A';
    return name;
  }
};

template <class T>
concept IsRecord = requires { lazyplug_detail_fields(lazyplug_detail_record<T>()); };

// Whether T leads back to one of the records around it, through fields and templates' arguments.
template <class T, class... Around>
inline constexpr bool kRecurs = false;
template <template <class...> class Template, class... Ts, class... Around>
  requires(!IsRecord<Template<Ts...>>)
inline constexpr bool kRecurs<Template<Ts...>, Around...> = (kRecurs<Ts, Around...> || ...);
template <IsRecord T, class... Around>
inline constexpr bool kRecurs<T, Around...> = RecordOf<T>::WithFields([]<class... Fields>(const Fields&...) {
  if constexpr ((std::is_same_v<T, Around> || ...)) {
    return true;
  } else {
    return (kRecurs<typename Fields::Type, T, Around...> || ...);
  }
});

template <IsRecord T>
  requires(!kRecurs<T>)
struct Convert<T> : ConvertContainer<T, LAZYPLUG_DICT> {
  // Written out, since a caller has no manifest: "Options{quality: int, progressive: bool}".
  static constexpr auto kName =
      RecordOf<T>::Name() + Text("{") + RecordOf<T>::WithFields([]<class... Fields>(const Fields&... fields) {
        return Joined(Text(", "), (fields.name + Text(": ") + Convert<typename Fields::Type>::kName)...);
      }) +
      Text("}");
  static constexpr Shape kShape = RecordOf<T>::WithFields([]<class... Fields>(const Fields&...) {
    return ShapeAround<LAZYPLUG_DICT, typename Fields::Type...>();
  });

  // A field that the other side lacks keeps the value that the struct gives it.
  static T Get([[maybe_unused]] const lazyplug_value& value) {
    T record{};
    [[maybe_unused]] auto read = [&]<class F>(const F& field) {
      if (const lazyplug_value* found = lazyplug_find(&value, field.name.chars)) {
        record.*field.member =
            ConvertAt({field.name.chars}, [&] { return GetPart<typename F::Type>(*found); });
      }
    };
    RecordOf<T>::WithFields([&](const auto&... fields) { (read(fields), ...); });
    return record;
  }
  static size_t Size(const T&) { return 2 * RecordOf<T>::kCount; }
  static void Fill(auto& record, lazyplug_value* items, auto make) {
    [[maybe_unused]] auto write = [&](const auto& field) {
      *items++ = {LAZYPLUG_STR, 0, {.bytes = field.name.chars}, sizeof field.name.chars - 1, StaticOwner()};
      *items++ = make(record.*field.member);
    };
    RecordOf<T>::WithFields([&](const auto&... fields) { (write(fields), ...); });
  }
};

}  // namespace lazyplug::detail
