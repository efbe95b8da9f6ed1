// The manifests of some directories, as they were when it was made. Any thread may ask, with no lock.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/fault.hpp"
#include "catalog/entry.hpp"
#include "catalog/memo.hpp"
#include "catalog/settings.hpp"

namespace lazyplug::catalog {

class Source;

// How one plugin differs from what a catalog first read.
struct Amendment {
  std::string name;
  std::shared_ptr<const Entry> entry;   // null if it is gone
  std::optional<uint64_t> fingerprint;  // of its file. With none, the plugin is found, but not listed.
};

class Catalog {
 public:
  struct Unlistable {
    std::string directory;
    std::error_code error;  // after a shortage, the catalog may lack some of its manifests
  };
  struct Shadowed {
    const Entry* hidden;
    const Entry* winner;
  };

  // The first of a name wins, broken or not. `preset` comes before the directories: the host, the builtin
  // plugins, files named one by one. Its names must differ.
  Catalog(const std::vector<std::string>& directories, std::vector<Entry> preset, const Settings& settings);
  // `earlier` with these changes, of different names. It shares the entries of the first catalog of that
  // line, which must outlive it.
  Catalog(const Catalog& earlier, std::span<const Amendment> changes);
  ~Catalog();

  const Catalog& first() const { return first_; }

  // Null if there is none. Entries live as long as the catalog.
  const Entry* Find(std::string_view name) const;
  std::optional<uint64_t> FingerprintOf(std::string_view name) const;
  // The winners, by name.
  std::vector<std::string> Names() const;
  std::vector<const Entry*> Entries() const;
  // By falling priority, then by name. Broken manifests are left out.
  const std::vector<const Entry*>& Providers(std::string_view id) const;
  // By name. One file that is reached twice, through a link, does not count. Ask the first catalog.
  std::vector<Shadowed> FindShadowed() const;

  // Absolute and free of symlinks, each once.
  const std::vector<std::string>& directories() const { return first_.directories_; }
  const std::vector<Unlistable>& unlistable() const { return first_.unlistable_; }

  // How often a shortage kept it from reading the manifests behind a damaged, trusted index. An answer that
  // was found while this rose may lack plugins: keep none, or keep it under a key from MemoKey.
  size_t shortages() const { return first_.shortages_; }
  std::string MemoKey(std::string_view question) const;

 private:
  const Amendment* AmendmentOf(std::string_view name) const;
  // The first answer that a source gives about that plugin.
  template <class Ask>
  auto AskSources(std::string_view name, const Ask& ask) const;

  const Catalog& first_ = *this;
  std::vector<std::shared_ptr<const Amendment>> amendments_;  // by name
  std::atomic<size_t> shortages_{0};
  std::vector<std::unique_ptr<Source>> sources_;
  std::map<std::string, const Source*, std::less<>> homes_;  // of each name, if there are many sources
  std::vector<std::string> directories_;
  std::vector<Unlistable> unlistable_;
  MemoTable<std::vector<const Entry*>> providers_;
};

// For when Catalog::shortages has risen.
base::Fault ShortageBehindIndex();

// For an entry from a trusted index: what is wrong if its file no longer says the same.
std::optional<base::Fault> CheckFresh(const Entry& entry);

}  // namespace lazyplug::catalog
