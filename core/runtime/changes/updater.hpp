// Rescan and Reload. Both publish a revision of the catalog, move the plugins' names to their new entries,
// and retire the old ones. Any thread may call any method; changes take turns.
#pragma once

#include <lazyplug/registry.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "platform/mutex.hpp"
#include "runtime/calls/binder.hpp"
#include "runtime/lifecycle/retirement.hpp"

namespace lazyplug::runtime {

class Updater {
 public:
  Updater(Snapshot& snapshot, Binder& binder, std::vector<std::string> directories);

  Result<Changes> Rescan(std::optional<std::vector<std::string>> directories);
  Result<void> Reload(std::string_view name);
  std::vector<Problem> Problems();

 private:
  // What the last rescan read.
  struct Listing {
    Listing(const std::vector<std::string>& directories, const Snapshot& snapshot);

    catalog::Catalog catalog;
    std::vector<Problem> held_back{};
  };
  class Turn;

  static std::vector<std::string> Anchored(std::vector<std::string> directories);

  // These are in rescan.cpp.
  Result<std::vector<catalog::Amendment>> ReadChanges(Changes& changes);
  // The running plugins whose workers have, or could load, one of those.
  std::vector<const Plugin*> IsolatedWith(std::span<const catalog::Amendment> amendments);
  void HoldBackHarmful(std::vector<catalog::Amendment>& amendments, std::vector<Problem>& problems);

  Result<std::vector<const Plugin*>> StartBeside(std::string_view name);
  // The plugin, if it or one of its devices' libraries is loaded or loading.
  const Plugin* Running(std::string_view name);
  // Returns the plugins that it has replaced.
  std::vector<const Plugin*> Publish(std::span<const catalog::Amendment> amendments);

  Snapshot& snapshot_;
  Binder& binder_;
  Loader& loader_ = binder_.loader();

  // These belong to the thread whose turn it is.
  std::vector<std::string> directories_;
  std::optional<uint64_t> stamp_;  // of the directories, when the catalog last had all of them
  std::vector<std::shared_ptr<const catalog::Entry>> refused_;  // the loader has records of them

  platform::Mutex mutex_;
  platform::Signal turn_ended_;
  const ThreadState* turn_of_ ABSL_GUARDED_BY(mutex_) = nullptr;
  uint64_t turn_forks_ ABSL_GUARDED_BY(mutex_) = 0;
  std::shared_ptr<const Listing> listing_ ABSL_GUARDED_BY(mutex_);
};

// It is held across plugins' code, which no Mutex may be.
class Updater::Turn {
 public:
  Turn(Updater& updater, std::string_view reason);
  Turn(const Turn&) = delete;
  ~Turn();

  // If there is one, this thread has no turn.
  const std::optional<Error>& refusal() const { return refusal_; }

 private:
  Updater& updater_;
  const Entered entered_;
  std::optional<Error> refusal_;
};

}  // namespace lazyplug::runtime
