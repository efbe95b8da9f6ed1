#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "catalog/second_look.hpp"
#include "runtime/changes/objections.hpp"
#include "runtime/changes/updater.hpp"
#include "runtime/reports/errors.hpp"
#include "runtime/reports/problems.hpp"
#include "runtime/services/settings.hpp"

namespace lazyplug::runtime {
namespace {

using catalog::Amendment;
using catalog::Entry;

std::vector<Entry> PresetOf(const Snapshot& snapshot) {
  std::vector<Entry> preset;
  if (snapshot.options.host) preset.push_back(*snapshot.catalog().Find(snapshot.options.host->name));
  for (const Builtin& builtin : snapshot.options.builtin)
    preset.push_back(*snapshot.catalog().Find(builtin.name));
  return preset;
}

// For an entry that an earlier revision keeps alive.
std::shared_ptr<const Entry> Borrowed(const Entry& entry) { return {std::shared_ptr<void>(), &entry}; }

// What is wrong with a changed file by itself. One that is being written over is empty for a moment.
std::optional<Problem> FaultOf(const Amendment& change, const Entry* old, const Options& options) {
  if (!change.entry) {
    const std::optional<platform::FileStatus> status = platform::StatusOf(old->manifest.file);
    if (!status || status->stamp.size > 0) return std::nullopt;
    return ProblemIn(*old, {}, Severity::kError,
                     {ErrorCode::kBadManifest, "the file is empty", "finish writing it, or remove it"});
  }
  if (const manifest::Diagnostic* fatal = change.entry->fatal()) return ProblemIn(*change.entry, *fatal);
  const std::optional<Error> error = CheckOverrides(options, *change.entry);
  if (!error) return std::nullopt;
  return ProblemIn(*change.entry, {}, Severity::kError, {error->code, error->cause, error->remedy});
}

// The changed plugins that lie on a cycle.
void FindCycles(const catalog::Resolver& resolver, std::span<const Amendment> changes,
                std::map<std::string, Problem>& harmful) {
  std::vector<const Entry*> fresh;
  for (const Amendment& change : changes) {
    if (change.entry && resolver.Enabled(change.name)) fresh.push_back(change.entry.get());
  }
  const std::set<const Entry*> is_fresh(fresh.begin(), fresh.end());
  const catalog::EagerGraph eager(resolver, fresh);
  for (size_t component = 0; component < eager.components.size(); ++component) {
    if (!eager.components.cyclic(component)) continue;
    const catalog::Obstacle cycle = catalog::CycleIn(eager, component);
    for (const graph::Node node : eager.components.nodes(component)) {
      const Entry& entry = *eager.entries[node];
      if (!is_fresh.contains(&entry)) continue;
      Problem problem = ProblemIn(entry, &entry == cycle.culprit ? cycle.position : Position(),
                                  Severity::kError, cycle.fault);
      problem.chain = cycle.cycle;
      harmful.emplace(entry.name(), std::move(problem));
    }
  }
}

}  // namespace

Updater::Listing::Listing(const std::vector<std::string>& directories, const Snapshot& snapshot)
    : catalog(directories, PresetOf(snapshot),
              {catalog::IndexUse::kCheck, SettingsOf(snapshot.options).cache_dir}) {}

// Holding one change back may make another harmful.
void Updater::HoldBackHarmful(std::vector<Amendment>& amendments, std::vector<Problem>& problems) {
  const catalog::Resolver& before = snapshot_.resolver();
  std::erase_if(amendments, [&](const Amendment& change) {
    const std::optional<Problem> fault =
        FaultOf(change, before.catalog().Find(change.name), snapshot_.options);
    if (fault && before.Enabled(change.name)) problems.push_back(*fault);
    return fault.has_value();
  });
  std::vector<const Entry*> running;
  for (const std::string& name : loader_.Loaded()) {
    if (const Entry* entry = before.catalog().Find(name)) running.push_back(entry);
  }
  while (!amendments.empty()) {
    const Revision tried(before.catalog(), amendments, snapshot_.options);
    std::map<std::string, Problem> harmful;
    FindCycles(tried.resolver, amendments, harmful);
    for (const Amendment& change : amendments) {
      const Entry* old = before.catalog().Find(change.name);
      if (old == nullptr || !change.entry || Running(change.name) != nullptr) continue;
      if (const auto refusal = FindRefusingDependant(*old, before, tried.resolver, running))
        harmful.emplace(change.name, ProblemIn(*change.entry, {}, Severity::kError, refusal->fault));
    }
    if (harmful.empty()) return;
    std::erase_if(amendments, [&](const Amendment& change) { return harmful.contains(change.name); });
    for (auto& [name, problem] : harmful) problems.push_back(std::move(problem));
  }
}

Result<std::vector<Amendment>> Updater::ReadChanges(Changes& changes) {
  std::vector<Amendment> amendments;
  const std::optional<uint64_t> stamp = catalog::StampOfDirectories(directories_);
  if (stamp && stamp == stamp_) return amendments;
  const auto listing = std::make_shared<Listing>(directories_, snapshot_);
  const catalog::Catalog &now = listing->catalog, &before = snapshot_.catalog();
  if (std::optional<Error> error = ShortageIn(now)) return *std::move(error);
  for (std::string& name : now.Names()) {
    const std::optional<uint64_t> fingerprint = now.FingerprintOf(name);
    if (fingerprint == before.FingerprintOf(name)) continue;
    auto entry = std::make_shared<Entry>(*now.Find(name));
    amendments.push_back({std::move(name), std::move(entry), fingerprint});
  }
  for (std::string& name : before.Names()) {
    if (!now.FingerprintOf(name)) amendments.push_back({std::move(name), nullptr, std::nullopt});
  }
  HoldBackHarmful(amendments, changes.problems);
  listing->held_back = changes.problems;
  stamp_ = changes.problems.empty() ? stamp : std::nullopt;
  const platform::Lock lock(mutex_);
  listing_ = listing;
  return amendments;
}

std::vector<const Plugin*> Updater::IsolatedWith(std::span<const Amendment> amendments) {
  std::vector<const Plugin*> found;
  if (snapshot_.options.isolated.empty()) return found;
  const Revision after(snapshot_.catalog(), amendments, snapshot_.options);
  std::set<std::string_view> changed;
  for (const Amendment& change : amendments) changed.insert(change.name);
  for (const std::string& name : loader_.Loaded()) {
    const Plugin* plugin = Running(name);
    if (plugin == nullptr || !plugin->isolated()) continue;
    std::vector<const Entry*> met = {&plugin->entry()};
    std::set<std::string_view> names = {name};
    for (size_t next = 0; next < met.size(); ++next) {
      for (const Entry* each : after.resolver.Named(*met[next])) {
        if (names.insert(each->name()).second) met.push_back(each);
      }
    }
    if (std::ranges::any_of(names, [&](std::string_view each) { return changed.contains(each); }))
      found.push_back(plugin);
  }
  return found;
}

Result<Changes> Updater::Rescan(std::optional<std::vector<std::string>> directories) {
  Changes changes;
  std::vector<const Plugin*> replaced;
  {
    const Turn turn(*this, "rescan");
    if (turn.refusal()) return *turn.refusal();
    if (directories) directories_ = Anchored(*std::move(directories));
    Result<std::vector<Amendment>> amendments = ReadChanges(changes);
    if (!amendments) return amendments.error();

    const catalog::Catalog& before = snapshot_.catalog();
    std::set<std::string> named;
    for (const Amendment& change : *amendments) named.insert(change.name);
    std::vector<const Plugin*> outdated = loader_.TakeChangedLibraries();
    if (!amendments->empty()) std::ranges::copy(IsolatedWith(*amendments), std::back_inserter(outdated));
    for (const Plugin* plugin : outdated) {
      const std::optional<uint64_t> fingerprint = before.FingerprintOf(plugin->name());
      if (fingerprint && named.insert(plugin->name()).second)
        amendments->push_back({plugin->name(), std::make_shared<Entry>(plugin->entry()), fingerprint});
    }
    std::ranges::sort(*amendments, {}, &Amendment::name);
    const catalog::Resolver& resolver_before = snapshot_.resolver();
    for (Amendment& change : *amendments) {
      if (const Plugin* running = Running(change.name)) change.entry = Borrowed(running->entry());
    }
    replaced = Publish(*amendments);
    for (const Amendment& change : *amendments) {
      if (!(change.fingerprint ? snapshot_.resolver() : resolver_before).Enabled(change.name)) continue;
      const bool was_listed = before.FingerprintOf(change.name).has_value();
      (!change.fingerprint ? changes.removed
       : was_listed        ? changes.changed
                           : changes.added)
          .push_back(change.name);
      // It came back while its old code runs.
      if (!was_listed && before.Find(change.name) != nullptr) changes.changed.push_back(change.name);
    }
  }
  loader_.around().retirement.Add(replaced);
  return changes;
}

}  // namespace lazyplug::runtime
