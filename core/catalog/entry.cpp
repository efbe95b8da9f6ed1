#include "catalog/entry.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "catalog/index/bytes.hpp"
#include "manifest/prescan.hpp"

namespace lazyplug::catalog {

const char* NextManifest(platform::Directory& directory) {
  while (const char* name = directory.Next()) {
    if (name[0] != '.' && std::string_view(name).ends_with(kManifestSuffix)) return name;
  }
  return nullptr;
}

ManifestText::ManifestText(const platform::File& file) {
  auto unreadable = [&](const std::string& why, const char* help) {
    refusal = {manifest::Diagnostic::Kind::kUnreadable, {}, "cannot read the file: " + why, help};
  };
  if (!file.ok()) {
    unreadable(file.WhyNot(), "make it a readable file, or remove it");
  } else if (file.size() > manifest::kMaxManifestBytes) {
    refusal = manifest::TooLarge(file.size());
  } else {
    text.resize(file.size());
    if (!file.ReadAt(0, text.data(), text.size())) {
      unreadable("it ended early", "replace manifests by renaming, not by writing in place");
    }
  }
}

Entry ParseEntry(const ManifestText& content, std::string path) {
  std::string name = path.substr(path.rfind('/') + 1);
  if (name.ends_with(kManifestSuffix)) name.resize(name.size() - kManifestSuffix.size());
  if (!content.refusal) return {manifest::ReadManifest(content.text, name, std::move(path))};
  Entry entry;
  entry.manifest.name = std::move(name);
  entry.manifest.file = std::move(path);
  entry.diagnostics.push_back(*content.refusal);
  return entry;
}

Entry ReadEntry(std::string path) {
  const ManifestText content{platform::File(path)};
  return ParseEntry(content, std::move(path));
}

uint64_t Fingerprint(std::string_view directory, uint64_t content_hash) {
  return HashBytes(directory, content_hash);
}

Entry HostEntry(std::string name, std::string version) {
  Entry entry;
  entry.manifest.name = std::move(name);
  entry.manifest.version = std::move(version);
  entry.manifest.file = "<host>";
  entry.is_host = true;
  return entry;
}

std::string WithUnknownKey(const Entry& entry, std::string remedy) {
  using manifest::Diagnostic;
  const auto unknown = std::ranges::find(entry.diagnostics, Diagnostic::Kind::kUnknownKey, &Diagnostic::kind);
  if (unknown == entry.diagnostics.end()) return remedy;
  return base::Cat(remedy, "\n  note: line ", unknown->position.line, ": ", unknown->message, "; ",
                   unknown->help);
}

std::string Place(const Entry& entry, Position position) {
  return position.line == 0 ? entry.manifest.file : base::Cat(entry.manifest.file, ":", position.line);
}

}  // namespace lazyplug::catalog
