// Not public. Strings that are put together at compile time, so that a plugin describes itself for free.
#pragma once

#include <cstddef>

namespace lazyplug::detail {

// Size counts the NUL.
template <size_t Size>
struct Text {
  constexpr Text() = default;
  constexpr explicit Text(const char (&literal)[Size]) {
    for (size_t i = 0; i < Size; ++i) chars[i] = literal[i];
  }
  template <size_t More>
  constexpr Text<Size + More - 1> operator+(const Text<More>& more) const {
    Text<Size + More - 1> both;
    for (size_t i = 0; i < Size + More - 1; ++i)
      both.chars[i] = i < Size - 1 ? chars[i] : more.chars[i - (Size - 1)];
    return both;
  }

  char chars[Size]{};
};

constexpr auto Joined(const auto& /*separator*/) { return Text(""); }
constexpr auto Joined([[maybe_unused]] const auto& separator, const auto& first, const auto&... rest) {
  return (first + ... + (separator + rest));
}

}  // namespace lazyplug::detail
