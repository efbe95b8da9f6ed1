// A source that reads from the index just what each question needs.
#include "base/text.hpp"
#include "catalog/index/record.hpp"
#include "catalog/memo.hpp"
#include "catalog/source.hpp"

namespace lazyplug::catalog {
namespace {

class TrustedSource final : public Source {
 public:
  TrustedSource(std::string directory, KeyedFile index, std::atomic<size_t>& shortages)
      : directory_(std::move(directory)), index_(std::move(index)), shortages_(shortages) {}

  const Entry* Find(std::string_view name) const override {
    const std::optional<const Entry*>& found = found_.Get(name, [&] { return Look(name); });
    if (found) return *found;
    if (const Source& listed = Listed(); &listed != nothing_.get()) return listed.Find(name);
    return &unread_.Get(name, [&] {
      Entry entry;
      entry.unread = true;
      entry.manifest.name = name;
      entry.manifest.file = base::Cat(directory_, "/", name, kManifestSuffix);
      entry.diagnostics.push_back({manifest::Diagnostic::Kind::kUnreadable, {}, "it cannot be read now", ""});
      return entry;
    });
  }

  std::optional<uint64_t> FingerprintOf(std::string_view name) const override {
    const Entry* entry = Find(name);
    if (entry == nullptr) return std::nullopt;
    return Fingerprint(directory_, entry->unchecked_hash.value_or(0));
  }

  std::vector<std::string> Names() const override {
    std::vector<std::string> names;
    std::string storage;
    for (size_t number = 0; number < index_.bucket_count(); ++number) {
      const std::optional<std::string_view> bucket = index_.ReadBucket(number, storage);
      if (!bucket) return Listed().Names();
      for (ByteReader reader(*bucket); !reader.rest().empty();) {
        const std::string_view key = reader.String();
        const Record record(reader.String());
        if (!key.starts_with('/') && key.ends_with(kManifestSuffix) && record.is_manifest()) {
          names.emplace_back(PluginNameOf(key));
        }
      }
    }
    return names;
  }

  std::vector<std::string> ProviderNames(std::string_view id) const override {
    const std::string key = ProvidersKey(id);
    std::string storage;
    const std::optional<std::string_view> bucket = index_.ReadBucket(index_.BucketOf(key), storage);
    if (!bucket) return Listed().ProviderNames(id);
    std::vector<std::string> names;
    if (const auto list = KeyedFile::FindIn(*bucket, key)) {
      for (ByteReader reader(list->value); !reader.rest().empty();) names.emplace_back(reader.String());
    }
    return names;
  }

 private:
  // Null if the index has no such manifest; nothing if that part of it is damaged.
  std::optional<const Entry*> Look(std::string_view name) const {
    const std::string key = base::Cat(name, kManifestSuffix);
    std::string storage;
    const std::optional<std::string_view> bucket = index_.ReadBucket(index_.BucketOf(key), storage);
    if (!bucket) return std::nullopt;
    const auto pair = KeyedFile::FindIn(*bucket, key);
    const Record record = pair ? Record(pair->value) : Record();
    if (!record.is_manifest()) return nullptr;
    return &entries_.Get(name, [&] {
      Entry entry = record.Decode(directory_, name);
      entry.unchecked_hash = record.content_hash();
      return entry;
    });
  }

  // Where the index turns out to be damaged, the directory itself answers.
  const Source& Listed() const {
    if (const auto* listed = listed_.Peek()) return **listed;
    std::error_code error;
    std::unique_ptr<Source> listed = ListDirectory(directory_, {IndexUse::kIgnore}, error);
    if (!platform::IsShortage(error)) return *listed_.Get([&] { return std::move(listed); });
    ++shortages_;
    return *nothing_;
  }

  std::string directory_;
  KeyedFile index_;
  std::atomic<size_t>& shortages_;
  const std::unique_ptr<Source> nothing_ = SourceOfEntries({});
  MemoTable<std::optional<const Entry*>> found_;
  MemoTable<Entry> entries_;
  MemoTable<Entry> unread_;
  Memo<std::unique_ptr<Source>> listed_;
};

}  // namespace

std::unique_ptr<Source> TrustIndex(const std::string& directory, std::atomic<size_t>& shortages) {
  std::optional<KeyedFile> index = OpenIndex(directory, false);
  if (!index) return nullptr;
  return std::make_unique<TrustedSource>(directory, *std::move(index), shortages);
}

}  // namespace lazyplug::catalog
