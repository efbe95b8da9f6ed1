#include "runtime/changes/updater.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "platform/path.hpp"
#include "runtime/reports/errors.hpp"
#include "runtime/reports/problems.hpp"

namespace lazyplug::runtime {

using platform::Lock;

Updater::Updater(Snapshot& snapshot, Binder& binder, std::vector<std::string> directories)
    : snapshot_(snapshot), binder_(binder), directories_(Anchored(std::move(directories))) {}

std::vector<std::string> Updater::Anchored(std::vector<std::string> directories) {
  for (std::string& directory : directories) directory = platform::Absolute(directory);
  return directories;
}

Updater::Turn::Turn(Updater& updater, std::string_view reason)
    : updater_(updater), entered_(updater.loader_.around().gate) {
  if (updater.loader_.around().gate.closed()) {
    refusal_ = ClosedError(reason);
    return;
  }
  const Lock lock(updater.mutex_);
  // The thread whose turn it is may be waiting for this init.
  if (ThisThread().init != nullptr || updater.turn_of_ == &ThisThread()) {
    refusal_ = Describe({ErrorCode::kUnreachableDuringInit,
                         base::Cat("cannot ", reason, " while a plugin starts on this thread"),
                         "do it after the plugin's init has returned"});
    return;
  }
  while (updater.turn_of_ != nullptr && updater.turn_forks_ == ForkGeneration())
    updater.turn_ended_.Wait(updater.mutex_);
  updater.turn_of_ = &ThisThread();
  updater.turn_forks_ = ForkGeneration();
}

Updater::Turn::~Turn() {
  if (refusal_) return;
  const Lock lock(updater_.mutex_);
  updater_.turn_of_ = nullptr;
  updater_.turn_ended_.WakeAll();
}

const Plugin* Updater::Running(std::string_view name) {
  const catalog::Entry* entry = snapshot_.catalog().Find(name);
  if (entry == nullptr) return nullptr;
  const Plugin& plugin = loader_.PluginOf(*entry);
  auto runs = [](const Plugin* part) {
    return part->phase() == PluginState::kLoaded || part->phase() == PluginState::kLoading;
  };
  return std::ranges::any_of(loader_.PartsOf(plugin), runs) ? &plugin : nullptr;
}

std::vector<const Plugin*> Updater::Publish(std::span<const catalog::Amendment> amendments) {
  std::vector<const Plugin*> replaced;
  if (amendments.empty()) return replaced;
  const catalog::Catalog& before = snapshot_.catalog();
  snapshot_.Publish(std::make_unique<Revision>(before, amendments, snapshot_.options));
  for (const auto& [name, entry, fingerprint] : amendments) {
    const catalog::Entry* old = before.Find(name);
    if (old == entry.get()) continue;
    binder_.Move(name, entry ? &loader_.PluginOf(*entry) : nullptr);
    if (old != nullptr) replaced.push_back(&loader_.PluginOf(*old));
  }
  return replaced;
}

std::vector<Problem> Updater::Problems() {
  const catalog::Resolver& resolver = snapshot_.resolver();
  std::shared_ptr<const Listing> listing;
  {
    const Lock lock(mutex_);
    listing = listing_;
  }
  if (!listing) return FindProblems(snapshot_.options, resolver, resolver.catalog().first());
  std::vector<Problem> problems = FindProblems(snapshot_.options, resolver, listing->catalog);
  for (const Problem& problem : listing->held_back) {
    if (std::ranges::count(problems, problem.message, &Problem::message) == 0) problems.push_back(problem);
  }
  return problems;
}

}  // namespace lazyplug::runtime
