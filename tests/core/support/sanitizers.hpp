#pragma once

namespace lazyplug::test {

// A sanitizer finds a fault at its first occurrence, and is tens of times slower, so tests do fewer rounds.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool kSanitized = true;
#else
inline constexpr bool kSanitized = false;
#endif

}  // namespace lazyplug::test
