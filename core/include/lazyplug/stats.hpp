// What loads and calls cost. The environment variables LAZYPLUG_STATS and LAZYPLUG_TRACE print the same
// reports.
#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace lazyplug {

// What is recorded about calls to functions. Loads are always recorded; calls through interfaces never.
enum class Measure : uint8_t { kNothing, kCounts, kTimes };

// One attempt to load a plugin.
struct LoadRecord {
  std::string plugin;
  std::string library;             // the variant that was chosen; empty for a builtin
  std::string reason;              // what began the chain: "call to float8.encode", "preload"
  std::vector<std::string> chain;  // the plugins that led to it, the direct cause last; at most the last 32
  bool required = false;           // whether the direct cause requires it, and so waited for it
  bool ok = false;
  uint64_t thread = 0;
  std::chrono::nanoseconds start{};       // of its mapping, since Open
  std::chrono::nanoseconds mapping{};     // checking the file, dlopen, and comparing with the manifest
  std::chrono::nanoseconds init{};        // self time is mapping + init
  std::chrono::nanoseconds cumulative{};  // with the plugins that were loaded because it requires them
};

struct CallRecord {
  std::string function;  // "plugin.function"
  uint64_t calls = 0;
  std::chrono::nanoseconds self{};   // without nested calls and loads
  std::chrono::nanoseconds total{};  // with nested calls; a recursive call counts once
};

// A tree, with each plugin under the one that caused its load.
std::string FormatLoadTree(std::span<const LoadRecord> loads);
// JSON in Chrome's trace event format, which Perfetto opens.
std::string FormatLoadTrace(std::span<const LoadRecord> loads);
// "STATS: a.f:3 | b.g:1"
std::string FormatCallCounts(std::span<const CallRecord> calls);
// A table by self time.
std::string FormatProfile(std::span<const CallRecord> calls);

}  // namespace lazyplug
