#include "plugcheck/platform/folders.hpp"

#include <memory>

#include "platform/file.hpp"
#include "platform/windows/wide.hpp"

namespace plugcheck::platform {
namespace {

namespace windows = lazyplug::platform::windows;

using Search = std::unique_ptr<void, decltype(&::FindClose)>;

Search StartSearch(const std::string& pattern, WIN32_FIND_DATAW& found) {
  const HANDLE search = ::FindFirstFileExW(windows::SystemPath(pattern).c_str(), FindExInfoBasic, &found,
                                           FindExSearchNameMatch, nullptr, FIND_FIRST_EX_LARGE_FETCH);
  return {search == INVALID_HANDLE_VALUE ? nullptr : search, ::FindClose};
}

// Other reparse points, such as the files of OneDrive, lead to no other name.
bool IsLink(const WIN32_FIND_DATAW& found) {
  return (found.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 &&
         IsReparseTagNameSurrogate(found.dwReserved0) != 0;
}

}  // namespace

std::error_code ListFolder(const std::string& folder, const std::function<void(const FolderEntry&)>& visit) {
  using enum FolderEntry::Kind;
  WIN32_FIND_DATAW found;
  const Search search = StartSearch(folder + (folder.ends_with('/') ? "*" : "/*"), found);
  if (!search) return lazyplug::platform::Directory(folder).error();  // which tells the causes apart
  do {
    const std::string name = windows::Narrow(found.cFileName);
    const bool is_folder = (found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
    if (name != "." && name != "..") visit({name, IsLink(found) ? kUnresolved : is_folder ? kFolder : kFile});
  } while (::FindNextFileW(search.get(), &found));
  return ::GetLastError() == ERROR_NO_MORE_FILES ? std::error_code() : windows::LastError();
}

// It gives the end of a chain of links at once, and cannot tell where a broken one leads.
std::optional<std::string> ReadLink(const std::string& path) {
  WIN32_FIND_DATAW found;
  if (!StartSearch(path, found) || !IsLink(found)) return std::nullopt;
  std::error_code error;
  const std::string target = lazyplug::platform::RealPath(path, error);
  return error || (StartSearch(target, found) && IsLink(found)) ? std::nullopt : std::optional(target);
}

}  // namespace plugcheck::platform
