// How a registry is opened. Use designated initialisers: later versions add members at the end.
#pragma once

#include <lazyplug/plugin.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <lazyplug/interface.hpp>
#include <lazyplug/literal.hpp>
#include <lazyplug/log.hpp>
#include <lazyplug/stats.hpp>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lazyplug {

class Interpreter;

// A plugin linked into the program. lazyplug_add_plugin(NAME STATIC ...) generates one.
struct Builtin {
  std::string_view name;
  std::string_view manifest;  // the TOML text
  const lazyplug_plugin* (*entry)() = nullptr;
};

// An interface that the application itself provides. Table and state must outlive the registry's plugins.
struct HostInterface {
  template <class Table>
  explicit HostInterface(const Table* provided, void* provided_state = nullptr, int64_t rank = 0)
      : id(kInterfaceId<Table>), table(provided), state(provided_state), priority(rank) {
    detail::AssertTable<Table>();
  }

  std::string id;
  const void* table;
  void* state;
  int64_t priority;
};

// The application as a plugin that is always loaded, so that others can require a version of it.
struct Host {
  std::string name{};
  std::string version{};
  std::vector<HostInterface> interfaces{};
};

// Runs on any thread, with no lock held. `plugin` is empty for the registry's own messages.
using LogSink = std::function<void(LogLevel level, std::string_view plugin, std::string_view message)>;

struct Options {
  // Searched in order. If there are none: those in LAZYPLUG_PATH, then the bundled directory.
  std::vector<std::filesystem::path> paths{};
  // False searches `paths` alone, even if there are none: for a program with only builtin plugins.
  bool default_paths = true;
  // These plugins never load, nor do those that require them.
  std::vector<std::string> disabled{};
  // If set, every other plugin is disabled, apart from what these require.
  std::optional<std::vector<std::string>> only{};
  // Plugin, then key. Each value must have the type of the default in the plugin's [config].
  std::map<std::string, std::map<std::string, Literal>> config{};
  // These come before every directory.
  std::vector<Builtin> builtin{};
  std::optional<Host> host{};
  // For parallel_for, counting the caller. 0 means LAZYPLUG_THREADS, or else
  // the CPUs that the process may use, within its container's quota.
  unsigned threads = 0;
  // With none, plugins' warnings and errors go to standard error.
  LogSink log{};
  // For sealed installs: believe a directory's index, without listing the directory or looking at its files.
  bool trust_index = false;
  // LAZYPLUG_STATS can raise it.
  Measure measure = Measure::kNothing;
  // A folder in which the registry keeps an index of each directory, so that later starts open no manifest.
  // Empty means LAZYPLUG_CACHE_DIR; with neither, nothing is written.
  std::filesystem::path cache_dir{};
  // Each of these plugins runs in a process of its own, with what it requires and uses. "*" stands for all
  // that can.
  std::vector<std::string> isolated{};
  // The longest that a call to one of them may take, or its start. Then its worker is killed. Zero is no
  // limit.
  std::chrono::duration<double> timeout{};
  // Asked now and then on a thread that waits for a worker, and after a signal. True kills the worker.
  std::function<bool()> interrupted{};
  // The program that they run in. Empty means lib/lazyplug/worker of the installation.
  std::filesystem::path worker{};
  // What runs the plugins that are written in Python. The Python package sets it.
  std::shared_ptr<Interpreter> python{};
};

namespace detail {
// The CMake package says where its worker is, since the library cannot know where it has been moved.
extern const char* worker_of_build;
#ifdef LAZYPLUG_DETAIL_WORKER
inline const bool kWorkerIsNoted = (worker_of_build = LAZYPLUG_DETAIL_WORKER, true);
#endif
}  // namespace detail

}  // namespace lazyplug
