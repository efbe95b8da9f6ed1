#include "platform/file.hpp"

#include <algorithm>
#include <atomic>
#include <memory>

#include "base/text.hpp"
#include "platform/child.hpp"
#include "platform/path.hpp"
#include "platform/windows/copies.hpp"
#include "platform/windows/owner.hpp"
#include "platform/windows/wide.hpp"

namespace lazyplug::platform {
namespace {

using windows::HandleOf;
using windows::LastError;
using windows::NumberOf;
using windows::SystemPath;

constexpr size_t kMostAtOnce = size_t{1} << 30;

// Others may still write, rename and delete it, as on any system. It may be a folder.
int OpenShared(const std::string& path, DWORD access) {
  return NumberOf(CreateFileW(SystemPath(path).c_str(), access,
                              FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr, OPEN_EXISTING,
                              FILE_FLAG_BACKUP_SEMANTICS, nullptr));
}

std::optional<FileStatus> StatusOfOpen(int number) {
  using enum FileStatus::Kind;
  if (number < 0) return std::nullopt;
  const HANDLE handle = HandleOf(number);
  if (const DWORD type = GetFileType(handle); type != FILE_TYPE_DISK)
    return FileStatus{.kind = type == FILE_TYPE_PIPE ? kFifo : kDevice};
  BY_HANDLE_FILE_INFORMATION file;
  FILE_BASIC_INFO times;
  if (!GetFileInformationByHandle(handle, &file) ||
      !GetFileInformationByHandleEx(handle, FileBasicInfo, &times, sizeof times))
    return std::nullopt;
  auto nanoseconds = [](LARGE_INTEGER ticks) {
    constexpr uint64_t kTicksBefore1970 = 116'444'736'000'000'000;
    return static_cast<int64_t>((static_cast<uint64_t>(ticks.QuadPart) - kTicksBefore1970) * 100);
  };
  if (times.ChangeTime.QuadPart == 0) times.ChangeTime = times.LastWriteTime;  // FAT keeps none
  return FileStatus{.stamp = {uint64_t{file.nFileIndexHigh} << 32 | file.nFileIndexLow,
                              uint64_t{file.nFileSizeHigh} << 32 | file.nFileSizeLow,
                              nanoseconds(times.LastWriteTime), nanoseconds(times.ChangeTime)},
                    .device = file.dwVolumeSerialNumber,
                    .kind = (file.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? kDirectory : kRegular,
                    .readable_by_all = true};
}

// Empty on a drive whose driver cannot say.
std::string FinalPath(int number) {
  return windows::PlainPath(windows::Filled(
      [&](wchar_t* into, DWORD size) { return GetFinalPathNameByHandleW(HandleOf(number), into, size, 0); }));
}

// It closes the file.
std::error_code WriteAll(HANDLE handle, std::string_view content) {
  const Descriptor file(NumberOf(handle));
  if (file.number() < 0) return LastError();
  for (DWORD count = 0; !content.empty(); content.remove_prefix(count)) {
    if (!WriteFile(handle, content.data(), std::min(content.size(), kMostAtOnce), &count, nullptr))
      return LastError();
  }
  return {};
}

template <class Create>
std::error_code WriteByRename(const std::string& path, std::string_view content, const Create& create) {
  static std::atomic<uint32_t> count{0};
  const std::wstring draft = SystemPath(base::Cat(path, ".", GetCurrentProcessId(), "-", ++count, ".tmp"));
  std::error_code error = WriteAll(create(draft), content);
  if (!error) error = windows::MoveOver(draft, SystemPath(path));
  if (error) DeleteFileW(draft.c_str());
  return error;
}

void MakeFoldersAbove(const std::string& path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string::npos) return;
  const std::string folder = path.substr(0, slash);
  if (CreateDirectoryW(SystemPath(folder).c_str(), nullptr) || GetLastError() != ERROR_PATH_NOT_FOUND) return;
  MakeFoldersAbove(folder);
  CreateDirectoryW(SystemPath(folder).c_str(), nullptr);
}

struct Listing {
  std::string folder;  // with its slash
  HANDLE search = INVALID_HANDLE_VALUE;
  WIN32_FIND_DATAW found{};
  bool found_is_new = false;
  std::string name{};
};

std::string PathIn(void* listing, const char* name) { return static_cast<Listing*>(listing)->folder + name; }

}  // namespace

std::optional<FileStatus> StatusOf(const std::string& path) {
  return StatusOfOpen(Descriptor(OpenShared(path, FILE_READ_ATTRIBUTES)).number());
}

std::string RealPath(const std::string& path, std::error_code& error) {
  const Descriptor file(OpenShared(path, FILE_READ_ATTRIBUTES));
  if (file.number() < 0) return error = LastError(), "";
  std::string real = FinalPath(file.number());
  if (real.empty()) real = Absolute(path);
  if (real.size() > RootLength(real) && real.ends_with('/')) real.pop_back();  // it may be as it was given
  return real;
}

std::error_code ReplaceFile(const std::string& path, std::string_view content) {
  auto create = [](const std::wstring& name) {
    return CreateFileW(name.c_str(), GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr,
                       CREATE_ALWAYS, FILE_ATTRIBUTE_NORMAL, nullptr);
  };
  const std::optional<FileStatus> status = StatusOf(path);
  const bool in_place = status && (status->kind != FileStatus::Kind::kRegular || !IsItself(Absolute(path)));
  return in_place ? WriteAll(create(SystemPath(path)), content) : WriteByRename(path, content, create);
}

void WriteCacheFile(const std::string& path, std::string_view content) {
  MakeFoldersAbove(Absolute(path));
  std::ignore = WriteByRename(path, content, &windows::CreateForThisUser);  // a cache may be missing
}

Directory::Directory(const std::string& path) : stream_(new Listing{Absolute(path)}) {
  Listing& listing = *static_cast<Listing*>(stream_);
  if (!listing.folder.ends_with('/')) listing.folder += '/';
  // Each system has its own word for listing a file.
  const std::optional<FileStatus> status = platform::StatusOf(path);
  if (!status || status->kind != FileStatus::Kind::kDirectory) {
    error_ = status ? std::make_error_code(std::errc::not_a_directory) : LastError();
    return;
  }
  listing.search = FindFirstFileExW(SystemPath(listing.folder + "*").c_str(), FindExInfoBasic, &listing.found,
                                    FindExSearchNameMatch, nullptr, FIND_FIRST_EX_LARGE_FETCH);
  listing.found_is_new = listing.search != INVALID_HANDLE_VALUE;
  if (!listing.found_is_new && GetLastError() != ERROR_FILE_NOT_FOUND)
    error_ = LastError();  // or an empty drive
}

Directory::~Directory() {
  const std::unique_ptr<Listing> listing(static_cast<Listing*>(stream_));
  if (listing->search != INVALID_HANDLE_VALUE) FindClose(listing->search);
}

const char* Directory::Next() {
  Listing& listing = *static_cast<Listing*>(stream_);
  if (error_ || listing.search == INVALID_HANDLE_VALUE) return nullptr;
  if (!std::exchange(listing.found_is_new, false) && !FindNextFileW(listing.search, &listing.found)) {
    if (GetLastError() != ERROR_NO_MORE_FILES) error_ = LastError();
    return nullptr;
  }
  listing.name = windows::Narrow(listing.found.cFileName);
  return listing.name.c_str();
}

// The listing has times too, but NTFS brings them up to date late.
std::optional<FileStatus> Directory::StatusOf(const char* name) const {
  return platform::StatusOf(PathIn(stream_, name));
}

std::string_view Directory::ReadShortFile(const char* name, std::span<char> buffer,
                                          std::optional<FileStatus>* status) const {
  const File file(*this, name);
  if (!file.ok()) return {};
  if (status != nullptr) *status = file.status();
  const bool whole = file.size() < buffer.size() && file.ReadAt(0, buffer.data(), file.size());
  return {buffer.data(), whole ? file.size() : 0};
}

File::File(int, const char* path) : handle_(OpenShared(path, GENERIC_READ)) {
  const std::optional<FileStatus> status = StatusOfOpen(handle_);
  if (!status) error_ = LastError();
  status_ = status.value_or(FileStatus());
  if (ok() && (!status || status_.kind != FileStatus::Kind::kRegular))
    CloseHandle(HandleOf(std::exchange(handle_, -1)));
}

File::File(const std::string& path) : File(0, path.c_str()) {}

File::File(const Directory& directory, const char* name) : File(0, PathIn(directory.stream_, name).c_str()) {}

File::~File() {
  if (ok()) CloseHandle(HandleOf(handle_));
}

std::string File::PathForChild() const {
  const std::string now = FinalPath(handle_);
  const std::optional<FileStatus> there = StatusOf(now);
  std::error_code error;
  return there && there->stamp.inode == status_.stamp.inode ? now
                                                            : windows::CopyToLoad(*this, "plugin.dll", error);
}

bool File::ReadAt(uint64_t offset, void* into, size_t size) const {
  auto* next = static_cast<char*>(into);
  for (DWORD count = 0; size > 0; next += count, offset += count, size -= count) {
    OVERLAPPED place{};
    place.Offset = static_cast<DWORD>(offset);
    place.OffsetHigh = static_cast<DWORD>(offset >> 32);
    if (!ReadFile(HandleOf(handle_), next, std::min(size, kMostAtOnce), &count, &place) || count == 0)
      return false;
  }
  return true;
}

}  // namespace lazyplug::platform
