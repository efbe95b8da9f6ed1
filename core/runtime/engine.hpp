// What is behind a Registry: its parts, each of which owns one thing and the lock for it. The host's
// Registry, Function, Interface, Handle and created objects all share in it.
//
// How it closes, on Close or at the last release:
//  1. Shut the gate, and end the direct calls. A call that starts from now on fails with kClosed.
//  2. Leave the plugins running if the process is exiting, or if this thread is inside one of them: it cannot
//     wait for itself.
//  3. Wait for other threads' calls, loads and handle destructors.
//  4. Leave the plugins running if the host holds an Interface or an object, whose calls nothing can refuse.
//     The release of the last one comes back here.
//  5. One thread goes on; any other waits for it.
//  6. For each plugin, dependents first: end the host's references to its handles, run its shutdown, and give
//     up the handles that are left.
//  7. Write the reports that the environment asks for.
#pragma once

#include <atomic>
#include <lazyplug/detail/class_abi.hpp>
#include <memory>

#include "runtime/calls/binder.hpp"
#include "runtime/changes/updater.hpp"
#include "runtime/lifecycle/exit.hpp"
#include "runtime/lifecycle/loader.hpp"
#include "runtime/reports/environment.hpp"
#include "runtime/services/pool.hpp"
#include "runtime/services/services.hpp"

namespace lazyplug::runtime {

class Engine {
 public:
  // The last release closes it, and deletes it if the plugins could be stopped.
  static std::shared_ptr<Engine> Make(Options options, const std::vector<std::string>& directories,
                                      std::vector<catalog::Entry> preset);

  const Snapshot& snapshot() const { return snapshot_; }
  const Gate& gate() const { return gate_; }
  Loader& loader() { return loader_; }
  Binder& binder() { return binder_; }
  Updater& updater() { return updater_; }

  // False if it left the plugins running.
  bool Close(bool calls_may_run);
  // Ties the empty tether of an Interface or an object. Call it while the thread is Entered.
  static void KeepRunning(const std::shared_ptr<Engine>& engine, const Plugin& provider,
                          detail::Tether& tether);

 private:
  Engine(Options options, const std::vector<std::string>& directories, std::vector<catalog::Entry> preset);
  static std::unique_ptr<backends::Backend> ChooseBackend(const Plugin& plugin, bool afresh);
  void WriteReports();

  Snapshot snapshot_;
  EnvironmentReports reports_;
  Gate gate_;
  const Services services_{loader_, binder_, pool_};
  Loader loader_{{snapshot_, gate_, kHostServices, services_, retirement_, *this, &ChooseBackend}};
  Binder binder_{loader_, std::max(snapshot_.options.measure, reports_.measure())};
  Pool pool_{gate_, snapshot_.options.threads};
  Updater updater_;
  Retirement retirement_{loader_, gate_};
  std::atomic<size_t> tethers_{0};
  std::atomic<bool> stopping_{false};
  const AtExit at_exit_{[this] { WriteReports(); }};
};

}  // namespace lazyplug::runtime
