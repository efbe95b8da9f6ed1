// The numbers are those of the steps in engine.hpp.
#include "runtime/engine.hpp"

#include "backends/in_process.hpp"
#include "backends/interpreted.hpp"
#include "runtime/isolation/isolated.hpp"

namespace lazyplug::runtime {

std::unique_ptr<backends::Backend> Engine::ChooseBackend(const Plugin& plugin, bool afresh) {
  const catalog::Entry& entry = plugin.entry();
  const Options& options = plugin.around().snapshot.options;
  if (entry.is_host) return backends::OfHost(*options.host);
  if (plugin.isolated()) return isolation::Isolated(plugin);
  if (entry.manifest.python.empty()) return backends::InProcess(entry.manifest, entry.builtin);
  auto registry = [weak = plugin.around().engine.binder_.registry]() -> std::optional<Registry> {
    const std::shared_ptr<Engine> engine = std::static_pointer_cast<Engine>(weak.lock());
    return engine ? std::optional(Registry(engine)) : std::nullopt;
  };
  return backends::Interpreted(*options.python, {entry.manifest, afresh, registry});
}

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
