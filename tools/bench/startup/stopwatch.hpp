#pragma once

#include <chrono>
#include <cstdio>

// Prints the nanoseconds that `work` took, and the number that it returned, by which the suite checks it.
template <class Work>
int PrintTimeOf(const Work& work) {
  static_cast<void>(std::chrono::steady_clock::now());  // binds the symbol
  const auto start = std::chrono::steady_clock::now();
  const auto count = static_cast<long long>(work());
  const std::chrono::nanoseconds elapsed = std::chrono::steady_clock::now() - start;
  std::printf("%lld %lld\n", static_cast<long long>(elapsed.count()), count);
  return 0;
}
