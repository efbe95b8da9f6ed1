#include "plugcheck/python/package/directory.hpp"

#include <string_view>
#include <system_error>

#include "platform/file.hpp"
#include "plugcheck/platform/folders.hpp"
#include "plugcheck/support/paths.hpp"

namespace plugcheck::python {
namespace {

using Kind = platform::FolderEntry::Kind;

bool LeadsTo(const std::string& path, Kind kind) {
  if (Exists(path)) return kind == Kind::kFolder ? IsFolder(path) : IsFile(path);
  // What may not be looked at is taken to be there, so that reading it gives the error.
  return lazyplug::platform::File(path).error() == std::errc::permission_denied;
}

void AddCandidate(Listing& listing, const std::string& directory, const platform::FolderEntry& entry) {
  const std::string_view file = entry.name;
  const std::string_view stem = file.substr(0, file.find('.'));
  const std::string_view suffix = file.substr(stem.size());
  const bool compiled = suffix.ends_with(".so") || suffix.ends_with(".pyd") || suffix == ".pyc";
  const bool stub = suffix == ".pyi" || suffix == ".pyx";
  if (stem.empty() || stem == "__pycache__" || !(suffix.empty() || suffix == ".py" || compiled || stub))
    return;
  const Kind expected = suffix.empty() ? Kind::kFolder : Kind::kFile;
  if (entry.kind == Kind::kUnresolved ? !LeadsTo(JoinPath(directory, file), expected)
                                      : entry.kind != expected)
    return;

  Candidates& candidates = listing[std::string(stem)];
  if (suffix.empty()) {
    candidates.folder = true;
    candidates.linked = entry.kind == Kind::kUnresolved;
  } else if (suffix == ".py") {
    candidates.source = true;
  } else if (std::string& chosen = compiled ? candidates.compiled : candidates.stub; chosen < file) {
    chosen = file;  // whatever the order of the listing
  }
}

}  // namespace

Listing ListDirectory(const std::string& directory) {
  Listing listing;
  const std::error_code error =
      platform::ListFolder(directory.empty() ? "." : directory,
                           [&](const auto& entry) { AddCandidate(listing, directory, entry); });
  if (error && error != std::errc::no_such_file_or_directory && error != std::errc::not_a_directory)
    listing.error = "cannot read the folder " + directory + ": " + error.message();
  return listing;
}

}  // namespace plugcheck::python
