// A source that has seen each of its files.
#include <array>
#include <atomic>
#include <bit>
#include <deque>

#include "base/text.hpp"
#include "catalog/hash_chains.hpp"
#include "catalog/index/cache.hpp"
#include "catalog/index/record.hpp"
#include "catalog/memo.hpp"
#include "catalog/source.hpp"

namespace lazyplug::catalog {
namespace {

class ListedSource final : public Source {
 public:
  void Add(Entry&& entry) {
    if (!entry.is_manifest) return;
    Item& item = items_.emplace_back();
    const Entry& kept = item.entry.Get([&] { return std::move(entry); });
    item.name = kept.name();
    by_name_.Add(HashBytes(item.name), item);
    for (const Manifest::Provided& provided : kept.manifest.provides)
      by_id_.Add(HashBytes(provided.id), item);
  }

  std::error_code List(const std::string& directory, const Settings& settings) {
    directory_ = directory;
    platform::Directory listing(directory);
    if (listing.error()) return listing.error();
    parse_now_ = settings.index_use == IndexUse::kIgnore;
    if (!parse_now_) OpenIndex(settings.cache_dir);
    if (index_) by_name_.Reserve(index_->bucket_count() / 2), by_id_.Reserve(index_->bucket_count() / 2);
    for (const char* file; (file = NextManifest(listing)) != nullptr;) {
      if (const std::error_code shortage = AddFile(listing, file)) return shortage;
    }
    if (cache_ && !fresh_.empty()) SaveCache();
    return listing.error();
  }

  // Before any question.
  void Seal() {
    by_name_.Seal();
    by_id_.Seal();
  }

  const Entry* Find(std::string_view name) const override {
    const Item* found = FindItem(name);
    if (found == nullptr) return nullptr;
    const Item& item = *found;
    if (const Entry* entry = item.entry.Peek()) return entry;
    const Record record(item.record);
    const Entry& entry = item.entry.Get([&] { return record.Decode(directory_, name); });
    if (cache_ && record.is_text() && IsTimeToSave(++parsed_)) SaveCache();
    return &entry;
  }

  std::optional<uint64_t> FingerprintOf(std::string_view name) const override {
    const Item* item = FindItem(name);
    if (item == nullptr) return std::nullopt;
    return Fingerprint(directory_, item->record.empty() ? 0 : Record(item->record).content_hash());
  }

  std::vector<std::string> Names() const override {
    std::vector<std::string> names;
    names.reserve(items_.size());
    for (const Item& item : items_) {
      if (item.record.empty() || Record(item.record).is_manifest()) names.emplace_back(item.name);
    }
    return names;
  }

  std::vector<std::string> ProviderNames(std::string_view id) const override {
    std::vector<std::string> names;
    by_id_.ForEach(HashBytes(id), [&](const Item& item) {
      if (names.empty() || names.back() != item.name) names.emplace_back(item.name);
    });
    return names;
  }

 private:
  // Parsed already, or else a record to decode at first use.
  struct Item {
    std::string_view name;  // with a record, the file's suffix follows it
    std::string_view record;
    Memo<Entry> entry;
  };

  const Item* FindItem(std::string_view name) const {
    const Item* found = nullptr;
    by_name_.ForEach(HashBytes(name), [&](const Item& item) { found = item.name == name ? &item : found; });
    return found;
  }

  // The cache starts from the directory's own index, and is never written while that one has every stamp
  // right.
  void OpenIndex(const std::string& cache_dir) {
    if (!cache_dir.empty()) {
      if (auto index = cache_.emplace(cache_dir, directory_).Open()) index_.emplace(*std::move(index));
    }
    if (index_) return;
    if (auto index = catalog::OpenIndex(directory_, true)) index_.emplace(*std::move(index));
  }

  // Fails only for a shortage.
  std::error_code AddFile(const platform::Directory& directory, const char* file) {
    const std::optional<KeyedFile::Pair> known = Recall(file);
    // In a copied directory no stamp matches, so after a miss only every so often is one tried.
    constexpr size_t kStampRetry = 32;
    if (known && (cache_ || misses_ % kStampRetry == 0)) {
      const std::optional<platform::FileStatus> status = directory.StatusOf(file);
      if (status && Record(known->value).HasStamp(status->stamp)) return AddRecord(*known), std::error_code();
    }
    if (known) ++misses_;

    std::array<char, 8192> buffer;
    std::optional<platform::FileStatus> status;
    std::string_view text = directory.ReadShortFile(file, buffer, cache_ ? &status : nullptr);
    std::optional<ManifestText> content;
    if (text.empty()) {
      const platform::File opened(directory, file);
      if (platform::IsShortage(opened.error())) return opened.error();
      status = opened.status();
      text = content.emplace(opened).text;
    }
    if (content && content->refusal) {
      Add(ParseEntry(*content, base::Cat(directory_, "/", file)));
    } else if (parse_now_) {
      Add({manifest::ReadManifest(text, PluginNameOf(file), base::Cat(directory_, "/", file))});
    } else {
      AddText(file, text, known, cache_ && status ? cache_->ReliableStamp(*status) : std::nullopt);
    }
    return {};
  }

  void AddText(std::string_view file, std::string_view text, const std::optional<KeyedFile::Pair>& known,
               const std::optional<platform::Stamp>& stamp) {
    const uint64_t hash = HashBytes(text);
    const bool same = known && Record(known->value).content_hash() == hash;
    if (same && !stamp) return AddRecord(*known);
    const auto& [key, record] =
        fresh_.emplace_back(file, same ? Record(known->value).WithStamp(*stamp)
                                       : Record::EncodeText(text, PluginNameOf(file), stamp, hash));
    AddRecord({key, record});
  }

  // Done at once, while the record is in the CPU's cache.
  void AddRecord(const KeyedFile::Pair& pair) {
    Item& item = items_.emplace_back();
    item.name = PluginNameOf(pair.key);
    item.record = pair.value;
    const Record record(item.record);
    if (!record.is_manifest()) return;
    if (record.is_text()) ++unparsed_;
    by_name_.Add(HashBytes(item.name), item);
    for (ByteReader ids = record.provided(); !ids.rest().empty();) by_id_.Add(HashBytes(ids.String()), item);
  }

  // A damaged part of the index is as good as absent.
  std::optional<KeyedFile::Pair> Recall(std::string_view file) const {
    if (!index_) return std::nullopt;
    std::string unused;
    const std::optional<std::string_view> bucket = index_->ReadBucket(index_->BucketOf(file), unused);
    return bucket ? KeyedFile::FindIn(*bucket, file) : std::nullopt;
  }

  // So that a program which asks about many plugins does not parse them at every start. Saving takes about as
  // long as parsing a tenth of them.
  bool IsTimeToSave(size_t parsed) const {
    return parsed > items_.size() / 10 &&
           (parsed == unparsed_ || (parsed >= 32 && std::has_single_bit(parsed)));
  }

  void SaveCache() const {
    std::deque<std::string> parsed;
    std::vector<KeyedFile::Pair> pairs;
    pairs.reserve(items_.size());
    for (const Item& item : items_) {
      if (item.record.empty()) continue;
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage)
      pairs.push_back({{item.name.data(), item.name.size() + kManifestSuffix.size()}, item.record});
      if (const Entry* entry = item.entry.Peek())
        pairs.back().value = parsed.emplace_back(Record(item.record).WithEntry(*entry));
    }
    cache_->Save(pairs);
  }

  std::string directory_;
  bool parse_now_ = false;
  std::optional<KeyedFile> index_;
  std::optional<IndexCache> cache_;
  size_t misses_ = 0;
  size_t unparsed_ = 0;                                    // records that are text
  mutable std::atomic<size_t> parsed_{0};                  // of those, since
  std::deque<std::pair<std::string, std::string>> fresh_;  // files and records that the index lacks
  std::deque<Item> items_;
  HashChains<Item> by_name_;
  HashChains<Item> by_id_;  // of the interfaces that each may provide
};

}  // namespace

std::unique_ptr<Source> SourceOfEntries(std::vector<Entry> entries) {
  auto source = std::make_unique<ListedSource>();
  for (Entry& entry : entries) source->Add(std::move(entry));
  source->Seal();
  return source;
}

std::unique_ptr<Source> ListDirectory(const std::string& directory, const Settings& settings,
                                      std::error_code& error) {
  auto source = std::make_unique<ListedSource>();
  error = source->List(directory, settings);
  source->Seal();
  return source;
}

}  // namespace lazyplug::catalog
