// How a plugin stands, and why it cannot load. Asking about every plugin takes time linear in the graph.
#include <unordered_set>
#include "base/text.hpp"
#include "runtime/lifecycle/init_scope.hpp"
#include "runtime/lifecycle/loader.hpp"
#include "runtime/reports/errors.hpp"

namespace lazyplug::runtime {
namespace {

using catalog::Entry;
using platform::Lock;

std::string LoadHeadline(const Entry& entry) { return base::Cat("cannot load plugin '", entry.label(), "'"); }

// All that `root` requires, nearest first; it may stop early once it has met `wanted`.
std::vector<const Entry*> Closure(catalog::Verdicts& verdicts, const Entry& root,
                                  std::string_view wanted = {}) {
  std::vector<const Entry*> met = {&root};
  std::unordered_set<const Entry*> seen;
  for (size_t next = 0; next < met.size(); ++next) {
    for (const Entry* required : verdicts.Of(*met[next]).required) {
      if (seen.insert(required).second) met.push_back(required);
      if (required->name() == wanted) return met;
    }
  }
  return met;
}

}  // namespace

std::vector<std::string> Loader::ChainTo(const Request& request) {
  if (request.caller == nullptr) return {};
  std::vector<std::string> chain = RecordOf(request.caller->entry()).chain;
  chain.push_back(request.caller->name());
  return chain;
}

std::optional<Error> Loader::CheckReachable(const Entry& entry, const Request& request) {
  const Plugin* starting = InitScope::Running(around_.gate);
  if (starting == nullptr) return std::nullopt;
  // By name, because a reload may have come between. A device's library is never loaded for being required.
  const bool ready = entry.whole == nullptr || RecordOf(entry).plugin.phase() == PluginState::kLoaded;
  if (ready && entry.name() != starting->name() &&
      Closure(LatestVerdicts(), starting->entry(), entry.name()).back()->name() == entry.name())
    return std::nullopt;
  const std::string& name = starting->name();
  return Describe(base::Cat("cannot reach plugin '", entry.name(), "'"),
                  {ErrorCode::kUnreachableDuringInit,
                   base::Cat("the init of '", name, "' is running, and '", name, "' does not require it"),
                   base::Cat("make the call after init, or list '", entry.name(), "' under [requires]")},
                  {.entry = starting->entry(), .reason = request.reason});
}

std::optional<Error> Loader::ObstacleTo(catalog::Verdicts& verdicts, const Entry& entry,
                                        const Request& request) {
  const catalog::Verdict& verdict = verdicts.Of(entry);
  // What has changed since a plugin was loaded does not stop it.
  if (verdict.obstacle == nullptr || RecordOf(entry).plugin.phase() == PluginState::kLoaded)
    return std::nullopt;
  const Entry& last = verdict.trail->end();
  Subject subject{.entry = last, .reason = request.reason, .chain = ChainTo(request)};
  if (verdict.obstacle->culprit == &last) subject.position = verdict.obstacle->position;
  subject.omitted = verdict.trail->AppendNames(subject.chain);
  return Describe(LoadHeadline(last), verdict.obstacle->fault, std::move(subject));
}

// Only for a plugin with no obstacle, below which there is no cycle.
std::optional<Error> Loader::FailureBelow(catalog::Verdicts& verdicts, const Entry& entry,
                                          const Request& request) {
  if (!any_failure_) return std::nullopt;
  for (std::vector<const Entry*> pending = {&entry}; !pending.empty();) {
    const Entry* plugin = pending.back();
    const size_t waiting = pending.size();
    if (!trails_.contains(plugin)) {
      const PluginState phase = RecordOf(*plugin).plugin.phase();
      const catalog::Trail* nearest = nullptr;
      if (phase != PluginState::kLoaded && phase != PluginState::kFailed) {
        for (const Entry* required : verdicts.Of(*plugin).required) {
          const auto known = trails_.find(required);
          if (known == trails_.end()) {
            pending.push_back(required);
          } else if (known->second && (nearest == nullptr || known->second->length() < nearest->length())) {
            nearest = &*known->second;
          }
        }
      }
      if (pending.size() > waiting) continue;  // this one again, after those
      std::optional<catalog::Trail>& trail = trails_[plugin];
      if (phase == PluginState::kFailed || nearest != nullptr) trail.emplace(*plugin, nearest);
    }
    pending.pop_back();
  }
  const std::optional<catalog::Trail>& trail = trails_[&entry];
  if (!trail) return std::nullopt;
  std::vector<std::string> chain = ChainTo(request);
  const size_t omitted = trail->AppendNames(chain);
  return FailureOf(RecordOf(trail->end()), request, std::move(chain), omitted);
}

Error Loader::FailureOf(const Record& record, const Request& request, std::vector<std::string> chain,
                        size_t omitted) {
  const Entry& entry = record.plugin.entry();
  Subject subject{.entry = entry, .reason = request.reason, .chain = std::move(chain), .omitted = omitted};
  if (record.last_load) subject.library = loads_[*record.last_load].library;
  return Describe(LoadHeadline(entry), *record.failure, std::move(subject));
}

Result<const Entry*> Loader::FindReadable(std::string_view name, const Request& request) {
  Result<const Entry*> entry = around_.snapshot.Find(name);
  if (!entry || (around_.snapshot.resolver().Enabled(name) && (*entry)->fatal() == nullptr)) return entry;
  if (std::optional<Error> error = CheckUsable(**entry, request)) return *std::move(error);
  return entry;
}

std::optional<Error> Loader::CheckUsable(const Entry& entry, const Request& request) {
  const Lock lock(mutex_);
  return ObstacleTo(LatestVerdicts(), entry, request);
}

PluginStatus Loader::StatusOf(const Entry& entry) {
  const Lock lock(mutex_);
  const Record& record = RecordOf(entry);
  PluginStatus status{.state = record.plugin.phase()};
  if (record.last_load) status.load = loads_[*record.last_load];
  catalog::Verdicts& verdicts = LatestVerdicts();
  status.error = ObstacleTo(verdicts, entry, {});
  if (status.error) {
    const bool enabled = around_.snapshot.resolver().Enabled(entry.name());
    status.state = enabled ? PluginState::kUnusable : PluginState::kDisabled;
    return status;
  }
  status.error = FailureBelow(verdicts, entry, {});
  if (status.error) status.state = PluginState::kFailed;
  return status;
}

void Loader::ForgetFailures(const Entry& entry) {
  const Lock lock(mutex_);
  for (const Entry* met : Closure(LatestVerdicts(), entry)) {
    Record& record = RecordOf(*met);
    record.deaths = 0;
    if (record.plugin.phase() == PluginState::kFailed) record.plugin.set_phase(PluginState::kUnloaded);
    if (record.plugin.phase() == PluginState::kLoaded) record.plugin.backend().ForgetFailures();
  }
  trails_.clear();
}

std::vector<std::string> Loader::Loaded() const {
  const Lock lock(mutex_);
  std::vector<std::string> names;
  names.reserve(load_order_.size());
  for (const Plugin* plugin : load_order_) {
    if (!plugin->retired()) names.push_back(plugin->entry().label());
  }
  return names;
}

std::vector<const Plugin*> Loader::TakeChangedLibraries() {
  std::vector<std::tuple<const Plugin*, backends::Origin*, backends::Origin>> tried;
  {
    const Lock lock(mutex_);
    for (auto& [entry, record] : records_) {
      for (auto& [name, origin] : record.origins) {
        if (!origin.file.empty() && !record.plugin.retired())
          tried.emplace_back(&record.plugin, &origin, origin);
      }
    }
  }
  std::vector<const Plugin*> changed;
  for (const auto& [plugin, kept, origin] : tried) {
    platform::Stamp now = backends::OriginNow(origin.file).stamp;
    now.changed_ns = origin.stamp.changed_ns;  // chmod and new links leave the code alone
    if (now == origin.stamp) continue;
    changed.push_back(&plugin->whole());
    const Lock lock(mutex_);
    kept->stamp = now;
  }
  return changed;
}

std::vector<LoadRecord> Loader::Loads(size_t first) const {
  const Lock lock(mutex_);
  return {loads_.begin() + static_cast<ptrdiff_t>(first), loads_.end()};
}

void Loader::NoteLoadInWorker(const Plugin& isolated, LoadRecord load) {
  const backends::Origin origin = backends::OriginNow(load.library);
  const Lock lock(mutex_);
  if (RecordOf(isolated.entry()).origins.emplace(load.plugin, origin).second)
    loads_.push_back(std::move(load));
}

}  // namespace lazyplug::runtime
