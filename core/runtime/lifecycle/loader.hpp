// A registry's plugins, and how far each has come.
//
// How a plugin loads, on whichever thread asks:
//  1. A thread that works for an init may reach only what that plugin requires (init_scope.hpp).
//  2. If the manifests rule the plugin out, or it requires one that has failed, that is the answer.
//  3. Walk down what it requires, depth first, to a plugin whose requirements are all loaded. If another
//     thread has claimed that one, wait. Whoever waits here holds no claim, so waits cannot form a circle.
//     An isolated plugin's requirements are its worker's to load.
//  4. Announce the load, so that Close and fork wait for it. Then claim the plugin, if it is still free.
//  5. With no lock held, its backend loads and starts it. Unrelated plugins do this side by side.
//     A module of Python's is imported before step 4, by every thread that wants it. Whoever waited for a
//     claim on it might hold a lock that the import needs.
//  6. Publish the outcome, wake those who wait, and go on from 3. A failure stays until Retry, unless it was
//     a passing shortage, or a worker's first few deaths.
#pragma once

#include <array>
#include <atomic>
#include <forward_list>
#include <lazyplug/registry.hpp>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "catalog/verdicts.hpp"
#include "platform/mutex.hpp"
#include "runtime/lifecycle/plugin.hpp"

namespace lazyplug::runtime {

// Who wants a plugin, and for what.
struct Request {
  std::string reason;                      // "call to float8.encode"
  const Plugin* caller = nullptr;          // null for the host
  const catalog::Entry* afresh = nullptr;  // the one that is being reloaded
};

// Any thread may call any method.
class Loader {
 public:
  explicit Loader(const Surroundings& around) : around_(around) {}

  const Surroundings& around() const { return around_; }

  // Made when it is first asked for, and valid as long as the loader.
  const Plugin& PluginOf(const catalog::Entry& entry);
  std::optional<Error> Load(const catalog::Entry& entry, const Request& request);
  // Dependents first. Once, with the gate closed and no other thread inside.
  void StopAll();
  // The plugin, and those of its devices' libraries that have been asked for.
  std::vector<Plugin*> PartsOf(const Plugin& whole);
  // For one that no call can reach any more, whether it was loaded or not.
  void Stop(Plugin& plugin);

  // These are in standing.cpp, and load nothing.

  // A plugin that is neither disabled nor broken.
  Result<const catalog::Entry*> FindReadable(std::string_view name, const Request& request);
  // The error if the manifests rule out loading this plugin.
  std::optional<Error> CheckUsable(const catalog::Entry& entry, const Request& request);
  PluginStatus StatusOf(const catalog::Entry& entry);
  // Of the plugin and all that it requires.
  void ForgetFailures(const catalog::Entry& entry);
  std::vector<std::string> Loaded() const;
  // The plugins whose code has been looked for, in a file that is now another. Each change is told once.
  std::vector<const Plugin*> TakeChangedLibraries();
  std::vector<LoadRecord> Loads(size_t first = 0) const;
  // Of each plugin in that one's workers, only the first load is kept.
  void NoteLoadInWorker(const Plugin& isolated, LoadRecord load);

 private:
  // A plugin, and what the lock guards of it.
  struct Record {
    Record(const catalog::Entry& entry, const Surroundings& around, const Plugin* whole)
        : plugin(entry, around, whole) {}

    Plugin plugin;
    const ThreadState* claimed_by = nullptr;
    std::optional<base::Fault> failure;
    std::optional<size_t> last_load;  // in `loads_`
    std::vector<std::string> chain;   // the plugins that led to its load
    // Of its own code, under no name; and of each plugin that its workers have loaded.
    std::map<std::string, backends::Origin> origins;
    int deaths = 0;  // of its worker, as it started
  };
  // A plugin on the way from the one that was asked for to the one being loaded.
  struct Step {
    Record* record;
    std::span<const catalog::Entry* const> still_required;
    std::chrono::nanoseconds spent_below{};
  };

  std::optional<Error> Descend(catalog::Verdicts& verdicts, std::vector<Step>& path, const Request& request)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::optional<Error> Attempt(std::span<Step> path, const Request& request) ABSL_LOCKS_EXCLUDED(mutex_);
  Step StepFor(catalog::Verdicts& verdicts, const catalog::Entry& entry)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  LoadRecord Claim(std::span<Step> path, const Request& request) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Settle(Record& record, std::optional<base::Fault> failure) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Record& RecordOf(const catalog::Entry& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Those of the latest revision.
  catalog::Verdicts& LatestVerdicts() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::vector<std::string> ChainTo(const Request& request) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::optional<Error> CheckReachable(const catalog::Entry& entry, const Request& request)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::optional<Error> ObstacleTo(catalog::Verdicts& verdicts, const catalog::Entry& entry,
                                  const Request& request) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // The nearest, of the plugin or of what it requires.
  std::optional<Error> FailureBelow(catalog::Verdicts& verdicts, const catalog::Entry& entry,
                                    const Request& request) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Error FailureOf(const Record& record, const Request& request, std::vector<std::string> chain,
                  size_t omitted = 0) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Surroundings around_;
  mutable platform::Mutex mutex_;
  platform::Signal settled_;
  std::forward_list<catalog::Verdicts> verdicts_ ABSL_GUARDED_BY(mutex_);
  std::unordered_map<const catalog::Entry*, Record> records_ ABSL_GUARDED_BY(mutex_);
  // Lets PluginOf skip the lock. A record never moves, and lasts as long as the loader. The size is prime.
  std::array<std::atomic<const Plugin*>, 61> recent_{};
  std::vector<Plugin*> load_order_ ABSL_GUARDED_BY(mutex_);
  std::vector<LoadRecord> loads_ ABSL_GUARDED_BY(mutex_);
  bool any_failure_ ABSL_GUARDED_BY(mutex_) = false;
  // Each plugin's way to its nearest failure, if it has one. Dropped when a failure comes or goes.
  std::unordered_map<const catalog::Entry*, std::optional<catalog::Trail>> trails_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace lazyplug::runtime
