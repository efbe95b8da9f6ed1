// The numbers are those of the steps in engine.hpp.
#include "runtime/engine.hpp"

namespace lazyplug::runtime {

Engine::Engine(Options options, const std::vector<std::string>& directories,
               std::vector<catalog::Entry> preset)
    : snapshot_(std::move(options), directories, std::move(preset)),
      updater_(snapshot_, binder_, directories) {}

std::shared_ptr<Engine> Engine::Make(Options options, const std::vector<std::string>& directories,
                                     std::vector<catalog::Entry> preset) {
  std::shared_ptr<Engine> engine(new Engine(std::move(options), directories, std::move(preset)),
                                 [](Engine* last) {
                                   if (last->Close(/*calls_may_run=*/false)) delete last;
                                 });
  engine->binder_.registry = engine;
  return engine;
}

bool Engine::Close(bool calls_may_run) {
  gate_.Close();  // 1
  binder_.EndDirectCalls();
  if (Exiting() || gate_.HasThisThreadInside()) return false;  // 2
  if (calls_may_run) gate_.WaitForCalls();                     // 3
  gate_.WaitForActivities();
  if (tethers_ > 0) return false;  // 4

  std::optional<Activity> stop(std::in_place, gate_);  // 5
  if (stopping_.exchange(true)) {
    stop.reset();
    gate_.WaitForActivities();
    return true;
  }
  loader_.StopAll();  // 6
  WriteReports();     // 7
  return true;
}

void Engine::KeepRunning(const std::shared_ptr<Engine>& engine, const Plugin& provider,
                         detail::Tether& tether) {
  ++engine->tethers_;
  provider.handles().Pin();
  tether.owner = {engine, const_cast<Plugin*>(&provider)};
  tether.release = [](void* owner) {
    const Plugin& plugin = *static_cast<const Plugin*>(owner);
    plugin.handles().Unpin(/*by_host=*/true);
    Engine* held = &plugin.around().engine;
    if (--held->tethers_ == 0 && held->gate_.closed()) held->Close(/*calls_may_run=*/true);
  };
  tether.exiting = &Exiting;
}

void Engine::WriteReports() {
  if (reports_.Due()) reports_.Write(loader_.Loads(), binder_.Calls(), snapshot_.opened.time_since_epoch());
}

}  // namespace lazyplug::runtime
