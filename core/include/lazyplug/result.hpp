// Errors as values, for hosts and plugins alike.
#pragma once

#include <lazyplug/plugin.h>

#include <cstdio>
#include <exception>
#include <lazyplug/detail/compiler.hpp>
#include <lazyplug/detail/cxx_abi.hpp>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace lazyplug {

// The numbers cross the ABI and never change. Later versions may add codes.
enum class ErrorCode : lazyplug_status {
  // A call.
  kFailed = LAZYPLUG_FAILED,
  kInvalidArgument = LAZYPLUG_INVALID_ARGUMENT,
  kWrongType = LAZYPLUG_WRONG_TYPE,
  kOutOfMemory = LAZYPLUG_OUT_OF_MEMORY,
  kBadResult = 5,             // the plugin returned something that its signature does not allow
  kSignatureMismatch = 6,     // the caller expects another signature than the manifest gives
  kUndeclaredDependency = 7,  // a plugin reached for something that its manifest does not list
  kUnreachableDuringInit = 8,
  kClosed = 9,
  kOutOfResources = 10,     // of descriptors or memory, for now: it is not remembered, so try again
  kCrashed = 11,            // an isolated plugin's worker has died
  kTimedOut = 12,           // or has been ended for taking too long
  kUnsupportedDevice = 13,  // the function, the driver or the hardware cannot serve the arguments' device

  // The manifests.
  kNotFound = 20,
  kBadManifest = 21,
  kDisabled = 22,
  kMissingDependency = 23,
  kVersionConflict = 24,
  kCycle = 25,
  kNoProvider = 26,
  kBadOption = 27,
  kStaleIndex = 28,
  kShadowed = 29,
  kUnavailable = 30,  // this host cannot run it: it is written in Python, or it would have to cross processes

  // A library.
  kLibraryMissing = 40,
  kLibraryDamaged = 41,
  kWrongMachine = 42,
  kLibraryDependencyMissing = 43,
  kUndefinedSymbol = 44,
  kLoadFailed = 45,  // any other refusal by the dynamic linker
  kNoEntryPoint = 46,
  kNeedsNewerLazyplug = 47,
  kManifestMismatch = 48,
  kRestartRequired = 49,
  kInitFailed = 50,
  kInterfaceTooOld = 51,
  kAbiMismatch = 52,  // its classes are built for another C++ standard library, or other layouts of it
};

// A field that does not apply is empty. Read the fields; the message is for people.
struct LAZYPLUG_DETAIL_LAYOUT Error {
  ErrorCode code = ErrorCode::kFailed;
  std::string message{};  // all of it, as text
  std::string plugin{};   // the one at fault, which may not be the one that was called
  std::string file{};     // its library if a load failed there, and otherwise its manifest
  std::string cause{};    // what went wrong
  std::string remedy{};   // what to do about it
  std::vector<std::string>
      chain{};  // the plugins that led to it, then itself; past 64, the middle may be cut
};

// `auto [code, message] = error` names those two.
template <size_t Index, class E>
  requires std::is_same_v<std::remove_cvref_t<E>, Error>
constexpr auto&& get(E&& error) noexcept {
  return std::forward<E>(error).*std::get<Index>(std::tuple(&Error::code, &Error::message));
}

// Thrown by reading a Result that holds an error. Leaving an exported function, it becomes that error again.
class LAZYPLUG_DETAIL_LAYOUT Exception : public std::exception {
 public:
  explicit Exception(Error error) : error_(std::move(error)) {}
  const Error& error() const noexcept { return error_; }
  const char* what() const noexcept override { return error_.message.c_str(); }

 private:
  Error error_;
};

namespace detail {
[[noreturn]] LAZYPLUG_DETAIL_COLD inline void Throw(const Error& error) {
#ifdef __cpp_exceptions
  throw Exception(error);
#else
  std::fprintf(stderr, "lazyplug: %s\n", error.message.c_str());
  std::terminate();
#endif
}

// For a value that cannot be converted. Without exceptions the conversion goes on, and the call asks later.
#ifdef __cpp_exceptions
[[noreturn]] inline void Refuse(const Error& error) { Throw(error); }
#else
inline thread_local std::optional<Error> pending_refusal;
inline std::optional<Error> TakeRefusal() { return std::exchange(pending_refusal, std::nullopt); }
// A template, so that its symbol differs from that of the one above in a program that has both.
template <class = void>
void Refuse(const Error& error) {
  if (!pending_refusal) pending_refusal = error;
}
#endif

// For a static_assert in a branch that must not be taken.
template <class>
inline constexpr bool kNever = false;
}  // namespace detail

// A T or an Error. Test it first, or let value(), * and -> throw.
template <class T>
class [[nodiscard]] LAZYPLUG_DETAIL_LAYOUT Result {
 public:
  template <class U = T>
    requires(std::is_convertible_v<U, T> && !std::is_same_v<std::remove_cvref_t<U>, Error> &&
             !std::is_same_v<std::remove_cvref_t<U>, Result>)
  Result(U&& value) : held_(std::in_place_index<0>, std::forward<U>(value)) {}
  Result(Error error) : held_(std::in_place_index<1>, std::move(error)) {}

  bool ok() const noexcept { return held_.index() == 0; }
  explicit operator bool() const noexcept { return ok(); }
  // Only when !ok().
  const Error& error() const { return std::get<1>(held_); }

  T& value() & { return Check(), *std::get_if<0>(&held_); }
  const T& value() const& { return Check(), *std::get_if<0>(&held_); }
  T value() && { return std::move(value()); }
  T& operator*() & { return value(); }
  const T& operator*() const& { return value(); }
  T operator*() && { return std::move(value()); }
  T* operator->() { return &value(); }
  const T* operator->() const { return &value(); }

 private:
  void Check() const {
    if (!ok()) detail::Throw(error());
  }

  std::variant<T, Error> held_;
};

template <>
class [[nodiscard]] Result<void> {
 public:
  Result() noexcept {}  // a defaulted one would fill the room for an Error with zeros
  Result(Error error) : error_(std::move(error)) {}

  bool ok() const noexcept { return !error_; }
  explicit operator bool() const noexcept { return ok(); }
  const Error& error() const { return error_.value(); }
  void value() const {
    if (error_) detail::Throw(*error_);
  }

 private:
  std::optional<Error> error_;
};

}  // namespace lazyplug

template <>
struct std::tuple_size<lazyplug::Error> : std::integral_constant<size_t, 2> {};
template <size_t Index>
struct std::tuple_element<Index, lazyplug::Error>
    : std::tuple_element<Index, std::tuple<lazyplug::ErrorCode, std::string>> {};
