// The messages that carry more than a call's values: an error, a worker's start, and a record of a load.
// Whatever reads one throws an Exception if it has another shape.
#pragma once

#include <initializer_list>
#include <lazyplug/options.hpp>
#include <lazyplug/stats.hpp>
#include <string>
#include <vector>

#include "catalog/entry.hpp"
#include "runtime/isolation/message.hpp"

namespace lazyplug::isolation {

inline constexpr uint32_t kAnyKind = UINT32_MAX;

// The message's values, which begin with these kinds. Any further ones are strings.
std::span<const lazyplug_value> Fields(const Message& message, std::initializer_list<uint32_t> kinds);

// An int of nanoseconds, held to what no sum of them overflows with.
std::chrono::nanoseconds SoundTime(const lazyplug_value& number);

// A message that owns what it says.
class Draft {
 public:
  Draft(Subject subject, uint64_t number, std::string text)
      : subject_(subject), number_(number), text_(std::move(text)) {}
  explicit Draft(const Error& error);
  // `age` is how long ago it began.
  Draft(const LoadRecord& load, std::chrono::nanoseconds age);
  // The worker reads no manifest: it is told the host's, with the isolated plugin's first.
  Draft(std::span<const catalog::Entry> entries, const Options& options);

  Draft& Add(std::string_view text);
  Draft& Add(int64_t number);
  Message message() const { return {subject_, number_, text_, values_}; }

 private:
  Subject subject_;
  uint64_t number_;
  std::string text_;
  std::vector<Value> owners_;
  std::vector<lazyplug_value> values_;
};

Error ErrorFrom(const Message& message);
// Its `start` is its age.
LoadRecord LoadFrom(const Message& message);
// Fills in `options` too.
std::vector<catalog::Entry> EntriesFrom(const Message& message, Options& options);

}  // namespace lazyplug::isolation
