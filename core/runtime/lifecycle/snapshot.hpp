// What Open was given, and the manifests as they were last read. Any thread may ask, with no lock.
#pragma once

#include <atomic>
#include <lazyplug/options.hpp>
#include <lazyplug/result.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.hpp"
#include "catalog/resolver.hpp"
#include "runtime/reports/timed_call.hpp"

namespace lazyplug::runtime {

// A catalog with amendments, and what its dependencies mean.
struct Revision {
  Revision(const catalog::Catalog& earlier, std::span<const catalog::Amendment> changes,
           const Options& options);

  const catalog::Catalog catalog;
  const catalog::Resolver resolver;
};

catalog::Settings SettingsOf(const Options& options);

class Snapshot {
 public:
  Snapshot(Options given, const std::vector<std::string>& directories, std::vector<catalog::Entry> preset);

  // Those of the latest revision; ask once, for answers that must agree. Each lasts as long as the snapshot.
  const catalog::Resolver& resolver() const { return *latest_.load(std::memory_order_acquire); }
  const catalog::Catalog& catalog() const { return resolver().catalog(); }
  // One thread at a time.
  void Publish(std::unique_ptr<const Revision> revision);

  // The entry for the plugin's library for that device; null if it has none.
  const catalog::Entry* PartOf(const catalog::Entry& whole, std::string_view device) const;
  // As Find, but also for "plugin:device".
  Result<const catalog::Entry*> FindLabelled(std::string_view label) const;
  // Any plugin of the catalog, disabled or broken ones too.
  Result<const catalog::Entry*> Find(std::string_view name) const;
  // What a plugin's declared dependency, a plugin or an interface, resolves to.
  Result<const catalog::Entry*> Reach(const catalog::Entry& from, std::string_view name,
                                      std::string_view reason) const;
  // All that fit such a dependency, best first. None if it is not declared.
  std::vector<const catalog::Entry*> Candidates(const catalog::Entry& from, std::string_view name) const;
  // Whether that plugin is among them, for an interface that it provides with functions.
  bool ReachesAsProvider(const catalog::Entry& from, std::string_view plugin) const;

  // It calls the host, so hold no lock.
  void Log(LogLevel level, std::string_view plugin, std::string_view message) const;

  const Clock::time_point opened = Clock::now();
  const Options options;

 private:
  const catalog::Catalog first_catalog_;
  const catalog::Resolver first_resolver_;
  std::vector<std::unique_ptr<const Revision>> revisions_;
  std::atomic<const catalog::Resolver*> latest_{&first_resolver_};
  catalog::MemoTable<catalog::Entry> parts_;
  mutable std::atomic<size_t> compared_{0};
};

}  // namespace lazyplug::runtime
