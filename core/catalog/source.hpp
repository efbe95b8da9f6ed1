// The manifests of one place. Any thread may ask.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/entry.hpp"
#include "catalog/settings.hpp"

namespace lazyplug::catalog {

class Source {
 public:
  virtual ~Source() = default;

  // Null if there is no manifest of that name.
  virtual const Entry* Find(std::string_view name) const = 0;
  // As catalog::Fingerprint, without parsing. Nothing if there is no manifest of that name.
  virtual std::optional<uint64_t> FingerprintOf(std::string_view name) const = 0;
  // In no order.
  virtual std::vector<std::string> Names() const = 0;
  virtual std::vector<std::string> ProviderNames(std::string_view id) const = 0;
};

std::unique_ptr<Source> SourceOfEntries(std::vector<Entry> entries);

// Lists `directory` now. Files that an index knows are not parsed.
// It sets `error` and stops if it cannot list, or if the process is too short of resources to read a file.
std::unique_ptr<Source> ListDirectory(const std::string& directory, const Settings& settings,
                                      std::error_code& error);

// Answers from the index alone; null if `directory` has none that fits. Where the index is damaged, it lists
// the directory. If a shortage keeps it from that, it adds to `shortages`, lists nothing, and finds only
// entries that are `unread`.
std::unique_ptr<Source> TrustIndex(const std::string& directory, std::atomic<size_t>& shortages);

}  // namespace lazyplug::catalog
