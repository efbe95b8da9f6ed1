// A source that has seen each of its files.
#include <absl/container/flat_hash_map.h>

#include <array>
#include <deque>

#include "base/text.hpp"
#include "catalog/index/record.hpp"
#include "catalog/listing.hpp"
#include "catalog/memo.hpp"
#include "catalog/source.hpp"

namespace lazyplug::catalog {
namespace {

class ListedSource final : public Source {
 public:
  void Add(Entry&& entry) {
    if (!entry.is_manifest) return;
    Item& item = items_.emplace_back();
    item.name = item.entry.Get([&] { return std::move(entry); }).name();
  }

  // Returns an errno, or 0.
  int List(const std::string& directory, bool use_index) {
    directory_ = directory;
    Listing listing(directory);
    if (listing.error() != 0) return listing.error();
    if (use_index) {
      if (auto index = OpenIndex(listing.descriptor(), kIndexFile, true)) index_.emplace(*std::move(index));
    }
    while (const char* file = listing.Next()) AddFile(listing.descriptor(), file);
    return listing.error();
  }

  const Entry* Find(std::string_view name) const override {
    const auto& by_name = by_name_.Get([&] {
      ByName all(items_.size());
      for (const Item& item : items_) all.emplace(item.name, &item);
      return all;
    });
    const auto found = by_name.find(name);
    if (found == by_name.end()) return nullptr;
    const Item& item = *found->second;
    return &item.entry.Get([&] { return item.record.Decode(directory_, name); });
  }

  std::vector<std::string> Names() const override {
    std::vector<std::string> names;
    names.reserve(items_.size());
    for (const Item& item : items_) names.emplace_back(item.name);
    return names;
  }

  std::vector<std::string> ProviderNames(std::string_view id) const override {
    const auto& by_interface = by_interface_.Get([&] {
      ByInterface all;
      for (const Item& item : items_) {
        if (const Entry* entry = item.entry.peek()) {
          for (const Manifest::Provided& provided : entry->manifest.provides)
            all[provided.id].push_back(&item);
        } else {
          for (ByteReader ids = item.record.provided(); !ids.rest().empty();)
            all[ids.String()].push_back(&item);
        }
      }
      return all;
    });
    std::vector<std::string> names;
    if (const auto found = by_interface.find(id); found != by_interface.end()) {
      for (const Item* item : found->second) names.emplace_back(item->name);
    }
    return names;
  }

 private:
  // Parsed already, or else a record to decode at first use.
  struct Item {
    std::string_view name;
    Record record;
    Memo<Entry> entry;
  };
  using ByName = absl::flat_hash_map<std::string_view, const Item*>;
  using ByInterface = absl::flat_hash_map<std::string_view, std::vector<const Item*>>;

  void AddFile(int directory, const char* file) {
    const std::optional<KeyedFile::Pair> known = Recall(file);
    const Record record = known ? Record(known->value) : Record();
    auto add_record = [&] {
      if (!record.is_manifest()) return;
      Item& item = items_.emplace_back();
      item.name = Listing::Stem(known->key);
      item.record = record;
    };

    // In a copied directory no stamp matches, so after a miss only every so often is one tried.
    constexpr size_t kStampRetry = 32;
    if (known && misses_ % kStampRetry == 0) {
      struct stat status{};
      if (fstatat(directory, file, &status, 0) == 0 && record.HasStamp(base::Stamp::Of(status)))
        return add_record();
    }
    if (known) ++misses_;

    std::array<char, 8192> buffer;
    const std::string_view text = base::ReadShortFile(directory, file, buffer);
    if (!text.empty() && known && HashBytes(text) == record.content_hash()) return add_record();
    std::string path = base::Cat(directory_, "/", file);
    if (!text.empty()) return Add({manifest::ReadManifest(text, Listing::Stem(file), std::move(path))});

    const ManifestText content{base::File(directory, file)};
    if (known && !content.refusal && HashBytes(content.text) == record.content_hash()) return add_record();
    Add(ParseEntry(content, std::move(path)));
  }

  // A damaged part of the index is as good as absent.
  std::optional<KeyedFile::Pair> Recall(std::string_view file) const {
    if (!index_) return std::nullopt;
    std::string unused;
    const std::optional<std::string_view> bucket = index_->ReadBucket(index_->BucketOf(file), unused);
    return bucket ? KeyedFile::FindIn(*bucket, file) : std::nullopt;
  }

  std::string directory_;
  std::optional<KeyedFile> index_;
  size_t misses_ = 0;
  std::deque<Item> items_;
  Memo<ByName> by_name_;
  Memo<ByInterface> by_interface_;
};

}  // namespace

std::unique_ptr<Source> SourceOfEntries(std::vector<Entry> entries) {
  auto source = std::make_unique<ListedSource>();
  for (Entry& entry : entries) source->Add(std::move(entry));
  return source;
}

std::unique_ptr<Source> ListDirectory(const std::string& directory, bool use_index, int& error) {
  auto source = std::make_unique<ListedSource>();
  error = source->List(directory, use_index);
  return source;
}

}  // namespace lazyplug::catalog
