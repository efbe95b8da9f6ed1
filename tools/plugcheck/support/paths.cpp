#include "plugcheck/support/paths.hpp"

#include <algorithm>
#include <cctype>
#include <vector>

#include "platform/file.hpp"
#include "platform/path.hpp"
#include "plugcheck/platform/folders.hpp"
#include "plugcheck/support/failure.hpp"

namespace plugcheck {
namespace {

using lazyplug::platform::FileStatus;
using lazyplug::platform::RootLength;

std::string_view RootOf(std::string_view path) { return path.substr(0, RootLength(path)); }

std::vector<std::string_view> NormalParts(std::string_view path) {
  const bool rooted = RootOf(path).ends_with('/');
  std::vector<std::string_view> parts;
  for (path.remove_prefix(RootLength(path)); !path.empty();) {
    const std::string_view part = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(part.size() + 1, path.size()));
    if (part == ".." && !parts.empty() && parts.back() != "..") {
      parts.pop_back();
    } else if (!part.empty() && part != "." && (part != ".." || !rooted)) {
      parts.push_back(part);
    }
  }
  return parts;
}

std::string FromParts(std::string_view root, const std::vector<std::string_view>& parts) {
  std::string path(root);
  for (const std::string_view part : parts) path.append(path.size() > root.size() ? "/" : "").append(part);
  return path.empty() ? "." : path;
}

bool IsOfKind(const std::string& path, FileStatus::Kind kind) {
  const auto status = lazyplug::platform::StatusOf(path);
  return status && status->kind == kind;
}

}  // namespace

std::string JoinPath(std::string_view folder, std::string_view path) {
  if (folder.empty() || RootLength(path) > 0) return std::string(path);
  return std::string(folder).append(folder.ends_with('/') ? "" : "/").append(path);
}

std::string_view FileName(std::string_view path) {
  return path.substr(std::max(path.rfind('/') + 1, RootLength(path)));
}

std::string_view FolderOf(std::string_view path) {
  path.remove_suffix(FileName(path).size());
  return path.substr(0, std::max(path.find_last_not_of('/') + 1, RootLength(path)));
}

std::string NormalPath(std::string_view path) {
  return path.empty() ? "" : FromParts(RootOf(path), NormalParts(path));
}

std::string AbsolutePath(const std::string& path) {
  return NormalPath(lazyplug::platform::Absolute(path.empty() ? "." : path) + "/");
}

std::string RelativePath(const std::string& path, const std::string& folder) {
  std::string to = AbsolutePath(path);
  const std::string from = AbsolutePath(folder);
  const auto same_letter = [](unsigned char a, unsigned char b) {
    return std::tolower(a) == std::tolower(b);
  };
  if (!std::ranges::equal(RootOf(to), RootOf(from), same_letter)) return to;
  const std::vector<std::string_view> down = NormalParts(to);
  const std::vector<std::string_view> up = NormalParts(from);
  const auto [first_down, first_up] = std::ranges::mismatch(down, up);
  std::vector<std::string_view> way(up.end() - first_up, "..");
  way.insert(way.end(), first_down, down.end());
  return FromParts("", way);
}

bool Exists(const std::string& path) { return lazyplug::platform::StatusOf(path).has_value(); }
bool IsFile(const std::string& path) { return IsOfKind(path, FileStatus::Kind::kRegular); }
bool IsFolder(const std::string& path) { return IsOfKind(path, FileStatus::Kind::kDirectory); }

std::string RealPath(const std::string& path) {
  if (path.empty()) throw Failure("a path is empty; write . for the working directory");
  std::error_code error;
  std::string real = lazyplug::platform::RealPath(path, error);
  if (error) throw Failure("cannot read " + path + ": " + error.message());
  return real;
}

std::string ResolvedPath(const std::string& path) {
  const std::string absolute = lazyplug::platform::Absolute(path.empty() ? "." : path);
  for (std::string_view head = absolute; head.size() > RootLength(head); head = FolderOf(head)) {
    std::error_code error;
    const std::string real = lazyplug::platform::RealPath(std::string(head), error);
    if (!error) return NormalPath(real + (real.ends_with('/') ? "." : "") + absolute.substr(head.size()));
  }
  return NormalPath(absolute);
}

bool IsTaken(const std::string& path) { return Exists(path) || platform::ReadLink(path); }

std::string NameOnDisk(const std::string& path) {
  const std::string absolute = AbsolutePath(path);
  return std::string(FileName(platform::ReadLink(absolute) ? absolute : ResolvedPath(absolute)));
}

}  // namespace plugcheck
