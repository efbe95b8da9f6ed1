// A way to run a plugin. It loads, calls and stops; it knows no catalog, and takes none of the runtime's
// locks.
#pragma once

#include <lazyplug/plugin.h>

#include <optional>
#include <string>
#include <string_view>

#include "base/fault.hpp"
#include "platform/file.hpp"

namespace lazyplug::backends {

using Code = decltype(lazyplug_function::call);

// How one function is called: it has code of its own, or shares `dispatch`, which tells it by `user`.
// Either gets checked arguments, and reports an error as failure.hpp says.
struct Callee {
  Code code = nullptr;
  decltype(lazyplug_dispatch::call) dispatch = nullptr;
  void* user = nullptr;
  bool takes_packed = false;
  bool interpreted = false;
};

// A plugin whose process dies as it starts gets this many tries in a row, and then waits for Retry.
inline constexpr int kMostFailedStarts = 3;

// The file that code came from, as it was then.
struct Origin {
  std::string file{};
  platform::Stamp stamp{};
};

inline Origin OriginNow(const std::string& file) {
  return {file, platform::StatusOf(file).value_or(platform::FileStatus()).stamp};
}

// One attempt to run one plugin in one registry. One thread calls Load and then Start; if both succeed, any
// thread may ask for functions and tables, until Stop.
class Backend {
 public:
  virtual ~Backend() = default;

  // Brings the code in, and holds it against the manifest. It fills in `origin`, even on failure.
  virtual std::optional<base::Fault> Load(Origin& origin) = 0;
  // Runs the plugin's init, and sets the context's state.
  virtual std::optional<base::Fault> Start(lazyplug_context& context) = 0;

  // Both are asked only for what the manifest has; a table only where the code is native and in this process.
  virtual Callee Function(std::string_view name) const = 0;
  virtual lazyplug_provider Table(std::string_view id, const lazyplug_context& context) const = 0;

  virtual void Stop(const lazyplug_context& context) = 0;
  // For one that can fail again after it has started.
  virtual void ForgetFailures() const {}
};

}  // namespace lazyplug::backends
