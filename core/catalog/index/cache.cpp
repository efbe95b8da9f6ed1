#include "catalog/index/cache.hpp"

#include "base/text.hpp"
#include "catalog/index/record.hpp"
#include "platform/path.hpp"

namespace lazyplug::catalog {

// Users and versions of lazyplug that share a folder each have a file of their own. The index may be saved
// after the working directory has changed.
IndexCache::IndexCache(const std::string& folder, const std::string& directory)
    : path_(base::Cat(platform::Absolute(folder), "/",
                      HashBytes(directory, IndexEdition() + platform::UserId()), ".index")),
      now_ns_(NowForStamps()) {}

std::optional<KeyedFile> IndexCache::Open() const {
  platform::File file(path_);
  if (!file.IsThisUsersAlone()) return std::nullopt;
  return KeyedFile::Open(std::move(file), IndexEdition(), true);
}

std::optional<platform::Stamp> IndexCache::ReliableStamp(const platform::FileStatus& status) const {
  return IsReliable(status.stamp, now_ns_) ? std::optional(status.stamp) : std::nullopt;
}

void IndexCache::Save(std::span<const KeyedFile::Pair> records) const {
  const std::string bytes = KeyedFile::Build(records, IndexEdition());
  if (bytes.size() <= KeyedFile::kMaxBytes) platform::WriteCacheFile(path_, bytes);
}

}  // namespace lazyplug::catalog
