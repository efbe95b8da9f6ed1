// bench_calls PLUGIN_DIR: nanoseconds per warm call, on each path, as JSON.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <lazyplug/registry.hpp>
#include <map>
#include <thread>

#include "adder.h"

namespace {

constexpr int kCalls = 50'000'000;  // enough to hide the start of a thread

// The results are not chained, so this is the cost of a call rather than the latency of an addition.
template <class Add>
[[gnu::noinline, gnu::aligned(64)]] void CallOften(const Add& add) {
  [[maybe_unused]] volatile double sink = 0;
  for (int i = 0; i < kCalls; ++i) sink = add(1.0, 2.0);
}

double NanosecondsPerCall(const std::function<void()>& loop, int threads) {
  const auto start = std::chrono::steady_clock::now();
  {
    std::vector<std::jthread> others;
    for (int i = 1; i < threads; ++i) others.emplace_back(loop);
    loop();
  }
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() / kCalls /
         threads;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const auto registry = lazyplug::Registry::Open({.paths = {argv[1]}}).value();
  const auto interface = registry.LoadBest<adder>().value();
  const auto typed = registry.Function<double(double, double)>("trivial.add").value();
  const auto raw = interface->add;

  const std::map<std::string, std::function<void()>> loops = {
      {"raw", [&] { CallOften([raw](double a, double b) { return raw(nullptr, a, b); }); }},
      {"interface",
       [&] { CallOften([&](double a, double b) { return interface->add(interface.state(), a, b); }); }},
      {"typed", [&] { CallOften([&](double a, double b) { return typed(a, b).value(); }); }}};
  std::map<std::string, double> best;
  for (int round = 0; round < 15; ++round) {
    for (const auto& [name, loop] : loops) {
      for (const int threads : {1, 2}) {
        double& least = best.try_emplace(name + std::to_string(threads), 1e9).first->second;
        least = std::min(least, NanosecondsPerCall(loop, threads));
      }
    }
  }
  const char* separator = "{";
  for (const auto& [name, time] : best)
    std::printf("%s\"%s\": %f", std::exchange(separator, ", "), name.c_str(), time);
  std::puts("}");
}
