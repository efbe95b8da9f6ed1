#include "catalog/second_look.hpp"

#include "base/text.hpp"
#include "catalog/index/record.hpp"

namespace lazyplug::catalog {

std::optional<uint64_t> StampOfDirectories(const std::vector<std::string>& directories) {
  const int64_t now_ns = NowForStamps();
  uint64_t hash = 0;
  for (const std::string& given : directories) {
    std::error_code error;
    hash = HashBytes(platform::RealPath(given, error), hash + 1);
    if (error == std::errc::no_such_file_or_directory) continue;
    platform::Directory listing(given);
    for (const char* file; !listing.error() && (file = NextManifest(listing)) != nullptr;) {
      const std::optional<platform::FileStatus> status = listing.StatusOf(file);
      if (!status || !IsReliable(status->stamp, now_ns)) return std::nullopt;
      hash = HashBytes({reinterpret_cast<const char*>(&status->stamp), sizeof status->stamp},
                       HashBytes(file, hash));
    }
    if (listing.error()) return std::nullopt;
  }
  return hash;
}

Amendment ReadAgain(const std::vector<std::string>& directories, const std::string& name) {
  for (const std::string& given : directories) {
    std::error_code error;
    const std::string directory = platform::RealPath(given, error);
    const std::string path = base::Cat(directory, "/", name, kManifestSuffix);
    const platform::File file(path);
    if (error || file.missing()) continue;
    const ManifestText content(file);
    Entry entry = ParseEntry(content, path);
    if (entry.is_manifest)
      return {name, std::make_shared<Entry>(std::move(entry)),
              Fingerprint(directory, HashBytes(content.text))};
  }
  return {name, nullptr, std::nullopt};
}

}  // namespace lazyplug::catalog
