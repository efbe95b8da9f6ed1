#include "catalog/catalog.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "catalog/index/bytes.hpp"
#include "catalog/source.hpp"
#include "platform/path.hpp"

namespace lazyplug::catalog {
namespace {

bool SameFile(const Entry& a, const Entry& b) {
  const auto first = platform::StatusOf(a.manifest.file), second = platform::StatusOf(b.manifest.file);
  return first && second && first->device == second->device && first->stamp.inode == second->stamp.inode;
}

// RealPath asks the system about each part of a path. Installed plugins are many folders in one, which is
// resolved once.
class RealPaths {
 public:
  std::string Of(const std::string& path, std::error_code& error) {
    const size_t name = path.rfind('/') + 1;
    const bool beside_last = name > 0 && path.compare(0, name, parent_) == 0;
    if (!beside_last) parent_ = path.substr(0, name), real_parent_.clear();
    if (beside_last && name < path.size() && path[name] != '.' && platform::IsItself(path)) {
      if (real_parent_.empty()) real_parent_ = platform::RealPath(parent_, error);
      return base::Cat(real_parent_, real_parent_.ends_with('/') ? "" : "/",
                       std::string_view(path).substr(name));
    }
    return platform::RealPath(path, error);
  }

 private:
  std::string parent_;  // of the last path, with its slash
  std::string real_parent_;
};

}  // namespace

Catalog::Catalog(const std::vector<std::string>& directories, std::vector<Entry> preset,
                 const Settings& settings) {
  const bool trust = settings.index_use == IndexUse::kTrust;
  if (!preset.empty()) sources_.push_back(SourceOfEntries(std::move(preset)));
  std::set<std::string> seen;
  RealPaths real_paths;
  for (const std::string& given : directories) {
    // Resolved now, so that a later chdir or a retargeted link changes nothing.
    std::error_code error;
    std::string directory = real_paths.Of(given, error);
    if (!error && (directories.size() == 1 || seen.insert(directory).second)) {
      std::unique_ptr<Source> source = trust ? TrustIndex(directory, shortages_) : nullptr;
      if (!source) source = ListDirectory(directory, settings, error);
      sources_.push_back(std::move(source));
      directories_.push_back(std::move(directory));
    }
    if (error) unlistable_.push_back({given, error});
  }
  // A trusted index is not read whole.
  constexpr size_t kMostAskedInTurn = 32;
  if (sources_.size() <= kMostAskedInTurn || trust) return;
  for (const auto& source : sources_) {
    for (std::string& name : source->Names()) homes_.emplace(std::move(name), source.get());
  }
}

Catalog::Catalog(const Catalog& earlier, std::span<const Amendment> changes) : first_(earlier.first_) {
  amendments_.reserve(changes.size() + earlier.amendments_.size());
  for (const Amendment& change : changes) amendments_.push_back(std::make_shared<Amendment>(change));
  amendments_.insert(amendments_.end(), earlier.amendments_.begin(), earlier.amendments_.end());
  std::ranges::stable_sort(amendments_, {}, &Amendment::name);
  const auto outdated = std::ranges::unique(amendments_, {}, &Amendment::name);
  amendments_.erase(outdated.begin(), outdated.end());
}

Catalog::~Catalog() = default;

std::string Catalog::MemoKey(std::string_view question) const {
  return base::Cat(shortages(), " ", question);
}

const Amendment* Catalog::AmendmentOf(std::string_view name) const {
  const auto found = std::ranges::lower_bound(amendments_, name, {}, &Amendment::name);
  return found != amendments_.end() && (*found)->name == name ? found->get() : nullptr;
}

template <class Ask>
auto Catalog::AskSources(std::string_view name, const Ask& ask) const {
  using Answer = std::invoke_result_t<Ask, const Source&>;
  if (!first_.homes_.empty()) {
    const auto home = first_.homes_.find(name);
    return home == first_.homes_.end() ? Answer() : ask(*home->second);
  }
  for (const auto& source : first_.sources_) {
    if (Answer answer = ask(*source)) return answer;
  }
  return Answer();
}

const Entry* Catalog::Find(std::string_view name) const {
  if (const Amendment* amendment = AmendmentOf(name)) return amendment->entry.get();
  return AskSources(name, [&](const Source& source) { return source.Find(name); });
}

std::optional<uint64_t> Catalog::FingerprintOf(std::string_view name) const {
  if (const Amendment* amendment = AmendmentOf(name)) return amendment->fingerprint;
  return AskSources(name, [&](const Source& source) { return source.FingerprintOf(name); });
}

std::vector<std::string> Catalog::Names() const {
  std::vector<std::string> names;
  for (const auto& source : first_.sources_) std::ranges::move(source->Names(), std::back_inserter(names));
  std::erase_if(names, [&](const std::string& name) { return AmendmentOf(name) != nullptr; });
  for (const auto& amendment : amendments_) {
    if (amendment->fingerprint) names.push_back(amendment->name);
  }
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

std::vector<const Entry*> Catalog::Entries() const {
  std::vector<const Entry*> entries;
  for (const std::string& name : Names()) {
    if (const Entry* entry = Find(name)) entries.push_back(entry);
  }
  return entries;
}

const std::vector<const Entry*>& Catalog::Providers(std::string_view id) const {
  return providers_.Get(MemoKey(id), [&] {
    std::vector<std::pair<int64_t, const Entry*>> ranked;
    auto consider = [&](const Entry& entry) {
      const auto provided = std::ranges::find(entry.manifest.provides, id, &Manifest::Provided::id);
      if (provided != entry.manifest.provides.end() && entry.fatal() == nullptr)
        ranked.emplace_back(provided->priority, &entry);
    };
    for (const auto& source : first_.sources_) {
      for (const std::string& name : source->ProviderNames(id)) {
        const Entry* entry = AmendmentOf(name) == nullptr ? Find(name) : nullptr;
        if (entry != nullptr && entry == source->Find(name)) consider(*entry);
      }
    }
    for (const auto& amendment : amendments_) {
      if (amendment->fingerprint) consider(*amendment->entry);
    }
    std::ranges::sort(ranked, [](const auto& a, const auto& b) {
      return a.first != b.first ? a.first > b.first : a.second->name() < b.second->name();
    });
    std::vector<const Entry*> providers;
    providers.reserve(ranked.size());
    for (const auto& [priority, entry] : ranked) providers.push_back(entry);
    return providers;
  });
}

std::vector<Catalog::Shadowed> Catalog::FindShadowed() const {
  std::vector<Shadowed> shadowed;
  for (size_t later = 1; later < sources_.size(); ++later) {
    for (const std::string& name : sources_[later]->Names()) {
      const Shadowed pair{sources_[later]->Find(name), Find(name)};
      if (pair.hidden != nullptr && pair.hidden != pair.winner && !SameFile(*pair.hidden, *pair.winner)) {
        shadowed.push_back(pair);
      }
    }
  }
  std::ranges::stable_sort(shadowed, [](auto a, auto b) { return a.hidden->name() < b.hidden->name(); });
  return shadowed;
}

base::Fault ShortageBehindIndex() {
  return base::Shortage("an index is damaged, and the manifests of its directory cannot be read now");
}

std::optional<base::Fault> CheckFresh(const Entry& entry) {
  if (!entry.unchecked_hash) return std::nullopt;
  const platform::File file(entry.manifest.file);
  if (platform::IsShortage(file.error()))
    return base::Shortage("its manifest cannot be read now: " + file.WhyNot());
  const ManifestText content(file);
  if (!content.refusal && HashBytes(content.text) == *entry.unchecked_hash) return std::nullopt;
  return base::Fault{
      ErrorCode::kStaleIndex,
      content.refusal ? "its manifest is in the index, but " + content.refusal->message
                      : "its manifest has changed since the directory was indexed",
      "run `plugcheck index` on the directory and open a new registry, or don't set trust_index"};
}

}  // namespace lazyplug::catalog
