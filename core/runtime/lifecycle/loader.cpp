// The numbers are those of the steps in loader.hpp.
#include "runtime/lifecycle/loader.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "platform/threads.hpp"
#include "runtime/lifecycle/exit.hpp"
#include "runtime/lifecycle/stop_order.hpp"
#include "runtime/reports/errors.hpp"

namespace lazyplug::runtime {

using platform::Lock;

Loader::Record& Loader::RecordOf(const catalog::Entry& entry) {
  const Plugin* whole = entry.whole != nullptr ? &RecordOf(*entry.whole).plugin : nullptr;
  return records_.try_emplace(&entry, entry, around_, whole).first->second;
}

// A load that is under way keeps to those that it began with.
catalog::Verdicts& Loader::LatestVerdicts() {
  const catalog::Resolver& resolver = around_.snapshot.resolver();
  if (verdicts_.empty() || &verdicts_.front().resolver() != &resolver) {
    verdicts_.emplace_front(resolver);
    trails_.clear();
  }
  return verdicts_.front();
}

const Plugin& Loader::PluginOf(const catalog::Entry& entry) {
  std::atomic<const Plugin*>& slot = recent_[reinterpret_cast<uintptr_t>(&entry) % recent_.size()];
  const Plugin* plugin = slot.load(std::memory_order_acquire);
  if (plugin != nullptr && &plugin->entry() == &entry) return *plugin;
  const Lock lock(mutex_);
  plugin = &RecordOf(entry).plugin;
  slot.store(plugin, std::memory_order_release);
  return *plugin;
}

std::optional<Error> Loader::Load(const catalog::Entry& entry, const Request& request) {
  const TimedCall no_functions_time(nullptr);
  std::vector<Step> path;
  catalog::Verdicts* verdicts = nullptr;
  {
    const Lock lock(mutex_);
    if (std::optional<Error> error = CheckReachable(entry, request)) return error;  // 1
    verdicts = &LatestVerdicts();
    if (std::optional<Error> error = ObstacleTo(*verdicts, entry, request)) return error;  // 2
    if (std::optional<Error> error = FailureBelow(*verdicts, entry, request); error && !around_.gate.closed())
      return error;
    path.push_back(StepFor(*verdicts, entry));
  }
  while (true) {
    {
      const Lock lock(mutex_);
      if (std::optional<Error> error = Descend(*verdicts, path, request)) return error;  // 3
    }
    if (path.empty()) return std::nullopt;
    if (std::optional<Error> error = Attempt(path, request)) return error;
  }
}

Loader::Step Loader::StepFor(catalog::Verdicts& verdicts, const catalog::Entry& entry) {
  Record& record = RecordOf(entry);
  if (record.plugin.isolated()) return {&record};
  return {&record, verdicts.Of(entry).required};
}

// Leaves `path` empty, or ending in a plugin that is free to be loaded.
std::optional<Error> Loader::Descend(catalog::Verdicts& verdicts, std::vector<Step>& path,
                                     const Request& request) {
  while (!path.empty()) {
    Step& step = path.back();
    const PluginState phase = step.record->plugin.phase();
    if (phase == PluginState::kLoaded) {
      path.pop_back();
    } else if (around_.gate.closed() || phase == PluginState::kStopped) {
      return ClosedError(request.reason);
    } else if (phase == PluginState::kFailed) {
      std::vector<std::string> chain = ChainTo(request);
      for (const Step& waiting : path) chain.push_back(waiting.record->plugin.name());
      return FailureOf(*step.record, request, std::move(chain));
    } else if (!step.still_required.empty()) {
      const catalog::Entry& required = *step.still_required.front();
      step.still_required = step.still_required.subspan(1);
      path.push_back(StepFor(verdicts, required));
    } else if (phase == PluginState::kLoading) {
      settled_.Wait(mutex_);
    } else {
      break;
    }
  }
  return std::nullopt;
}

// Tries the last plugin of `path`. It returns only a failure that is not remembered; Descend finds the
// others.
std::optional<Error> Loader::Attempt(std::span<Step> path, const Request& request) {
  Record& record = *path.back().record;
  const catalog::Entry& entry = record.plugin.entry();
  std::optional<Plugin::Arrival> arrival;
  if (!entry.manifest.python.empty()) arrival = record.plugin.Bring(request.afresh == &entry);
  {
    Activity activity(around_.gate, nullptr, [this, &record] {  // 4
      const Lock lock(mutex_);
      if (record.claimed_by == nullptr || record.claimed_by == &ThisThread()) return;
      Settle(record, {{ErrorCode::kInitFailed, "the process forked while another thread was loading it",
                       "call Retry in the child, or Preload before forking"}});
    });
    LoadRecord load;
    {
      const Lock lock(mutex_);
      if (around_.gate.closed() || record.plugin.phase() != PluginState::kUnloaded) return std::nullopt;
      load = Claim(path, request);
    }

    if (!arrival) arrival = record.plugin.Bring(request.afresh == &entry);  // 5
    activity.mapping = false;
    std::optional<base::Fault> failure = record.plugin.Start(*arrival, load);
    RenewExitHandler();
    load.ok = !failure;
    load.cumulative = path.back().spent_below + load.mapping + load.init;
    if (path.size() > 1) path[path.size() - 2].spent_below += load.cumulative;

    const Lock lock(mutex_);  // 6
    Settle(record, std::move(failure));
    record.origins[""] = std::move(arrival->origin);
    record.last_load = loads_.size();
    loads_.push_back(std::move(load));
    if (record.plugin.phase() == PluginState::kFailed) return std::nullopt;
    if (record.failure) {
      std::vector<std::string> chain = record.chain;
      chain.push_back(record.plugin.name());
      return FailureOf(record, request, std::move(chain));
    }
  }
  const Snapshot& snapshot = around_.snapshot;
  if (!snapshot.options.log) return std::nullopt;
  for (const manifest::Diagnostic& warning : entry.diagnostics)
    snapshot.Log(LogLevel::kWarning, "",
                 base::Cat(catalog::Place(entry, warning.position), ": ", warning.message));
  snapshot.Log(LogLevel::kDebug, "", base::Cat("loaded '", entry.label(), "' for: ", request.reason));
  return std::nullopt;
}

LoadRecord Loader::Claim(std::span<Step> path, const Request& request) {
  constexpr size_t kLongestChain = 32;  // keeps the records of a deep chain linear in size
  std::vector<std::string> chain = ChainTo(request);
  for (const Step& step : path.first(path.size() - 1).last(std::min(path.size() - 1, kLongestChain)))
    chain.push_back(step.record->plugin.name());
  if (chain.size() > kLongestChain) chain.erase(chain.begin(), chain.end() - kLongestChain);

  Record& record = *path.back().record;
  record.chain = chain;
  LoadRecord load{.plugin = record.plugin.entry().label(),
                  .reason = request.reason,
                  .chain = std::move(chain),
                  .required = path.size() > 1,
                  .thread = platform::ThreadId()};
  record.claimed_by = &ThisThread();
  record.plugin.set_phase(PluginState::kLoading);
  return load;
}

void Loader::Settle(Record& record, std::optional<base::Fault> failure) {
  if (!failure) {
    load_order_.push_back(&record.plugin);
    record.plugin.set_phase(PluginState::kLoaded);
  } else if (failure->code == ErrorCode::kOutOfResources ||
             failure->code == ErrorCode::kUnreachableDuringInit ||
             ((failure->code == ErrorCode::kCrashed || failure->code == ErrorCode::kTimedOut) &&
              ++record.deaths < backends::kMostFailedStarts)) {
    record.plugin.set_phase(PluginState::kUnloaded);
  } else {
    record.plugin.set_phase(PluginState::kFailed);
    any_failure_ = true;
    trails_.clear();
  }
  record.failure = std::move(failure);
  record.claimed_by = nullptr;
  settled_.WakeAll();
}

std::vector<Plugin*> Loader::PartsOf(const Plugin& whole) {
  const Lock lock(mutex_);
  std::vector<Plugin*> parts;
  for (const Manifest::Device& device : whole.entry().manifest.devices) {
    const auto known = records_.find(around_.snapshot.PartOf(whole.entry(), device.name));
    if (known != records_.end()) parts.push_back(&known->second.plugin);
  }
  parts.push_back(&RecordOf(whole.entry()).plugin);
  return parts;
}

void Loader::Stop(Plugin& plugin) {
  plugin.handles().EndHostsReferences();
  bool was_loaded = false;
  {
    const Lock lock(mutex_);
    was_loaded = plugin.phase() == PluginState::kLoaded;
    plugin.set_phase(PluginState::kStopped);
    if (!around_.gate.closed()) std::erase(load_order_, &plugin);
  }
  if (was_loaded) plugin.Stop();
  plugin.handles().Abandon();
  plugin.ReturnBorrowed();
}

void Loader::StopAll() {
  std::vector<Plugin*> order;
  {
    const Lock lock(mutex_);
    order = load_order_;
  }
  for (Plugin* plugin : StopOrder(order, around_.snapshot.resolver())) Stop(*plugin);
  // Those of an init that failed.
  const Lock lock(mutex_);
  for (const auto& [entry, record] : records_) record.plugin.handles().Abandon();
}

}  // namespace lazyplug::runtime
