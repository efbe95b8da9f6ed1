#include "platform/file.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>

#include "base/text.hpp"
#include "platform/posix/system.hpp"

namespace lazyplug::platform {
namespace {

constexpr int kOpenFlags = O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY;

std::error_code LastError() { return {errno, std::generic_category()}; }

int DescriptorOf(void* stream) { return dirfd(static_cast<DIR*>(stream)); }

FileStatus Translate(const struct stat& status) {
  using enum FileStatus::Kind;
  auto nanoseconds = [](const timespec& time) {
    return static_cast<int64_t>(static_cast<uint64_t>(time.tv_sec) * 1'000'000'000U + time.tv_nsec);
  };
  const auto [modified, changed] = native::TimesOf(status);
  const mode_t mode = status.st_mode;
  const FileStatus::Kind irregular = S_ISDIR(mode) ? kDirectory : S_ISFIFO(mode) ? kFifo : kDevice;
  return {.stamp = {status.st_ino, static_cast<uint64_t>(status.st_size), nanoseconds(modified),
                    nanoseconds(changed)},
          .device = static_cast<uint64_t>(status.st_dev),
          .kind = S_ISREG(mode) ? kRegular : irregular,
          .readable_by_all = (mode & 0444) == 0444};
}

std::optional<FileStatus> StatusAt(int directory, const char* path) {
  struct stat status;
  return fstatat(directory, path, &status, 0) == 0 ? std::optional(Translate(status)) : std::nullopt;
}

}  // namespace

std::optional<FileStatus> StatusOf(const std::string& path) { return StatusAt(AT_FDCWD, path.c_str()); }

uint32_t UserId() { return geteuid(); }

std::string RealPath(const std::string& path, std::error_code& error) {
  const std::unique_ptr<char, void (*)(void*)> resolved(realpath(path.c_str(), nullptr), &std::free);
  if (resolved) return resolved.get();
  error = LastError();
  return "";
}

std::error_code ReplaceFile(const std::string& path, std::string_view content) {
  struct stat status;
  const bool in_place = lstat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode);
  const std::string draft = in_place ? path : base::Cat(path, ".", getpid(), ".tmp");
  std::FILE* file = std::fopen(draft.c_str(), in_place ? "we" : "wxe");
  if (file == nullptr) return LastError();
  const bool written = std::fwrite(content.data(), 1, content.size(), file) == content.size();
  if (std::fclose(file) == 0 && written && (in_place || std::rename(draft.c_str(), path.c_str()) == 0))
    return {};
  const std::error_code error = LastError();
  if (!in_place) std::remove(draft.c_str());
  return error;
}

void WriteCacheFile(const std::string& path, std::string_view content) {
  // Writing past this limit would kill the process.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && content.size() > limit.rlim_cur) return;
  std::error_code no_folder;
  std::filesystem::create_directories(path.substr(0, path.rfind('/') + 1), no_folder);
  std::string draft = path + ".XXXXXX";
  const int descriptor = mkostemp(draft.data(), O_CLOEXEC);
  if (descriptor < 0) return;
  const bool written =
      write(descriptor, content.data(), content.size()) == static_cast<ssize_t>(content.size());
  if (close(descriptor) != 0 || !written || std::rename(draft.c_str(), path.c_str()) != 0)
    unlink(draft.c_str());
}

Directory::Directory(const std::string& path) : stream_(opendir(path.c_str())) {
  if (stream_ == nullptr) error_ = LastError();
}

Directory::~Directory() {
  if (stream_ != nullptr) closedir(static_cast<DIR*>(stream_));
}

const char* Directory::Next() {
  if (error_) return nullptr;
  errno = 0;
  if (const dirent* found = readdir(static_cast<DIR*>(stream_))) return found->d_name;
  error_ = LastError();
  return nullptr;
}

std::optional<FileStatus> Directory::StatusOf(const char* name) const {
  return StatusAt(DescriptorOf(stream_), name);
}

std::string_view Directory::ReadShortFile(const char* name, std::span<char> buffer,
                                          std::optional<FileStatus>* status) const {
  const int descriptor = openat(DescriptorOf(stream_), name, kOpenFlags);
  if (descriptor < 0) return {};
  if (struct stat raw; status != nullptr && fstat(descriptor, &raw) == 0) *status = Translate(raw);
  // It fails on a FIFO.
  const auto count = static_cast<size_t>(pread(descriptor, buffer.data(), buffer.size(), 0));
  close(descriptor);
  return {buffer.data(), count < buffer.size() ? count : 0};
}

File::File(int directory, const char* path) {
  do {
    handle_ = openat(directory, path, kOpenFlags);
  } while (handle_ < 0 && errno == EINTR);
  struct stat status{};
  if (handle_ < 0 || fstat(handle_, &status) != 0) error_ = LastError();
  status_ = Translate(status);
  if (handle_ >= 0 && !S_ISREG(status.st_mode)) close(std::exchange(handle_, -1));
}

File::File(const std::string& path) : File(AT_FDCWD, path.c_str()) {}

File::File(const Directory& directory, const char* name) : File(DescriptorOf(directory.stream_), name) {}

File::~File() {
  if (handle_ >= 0) close(handle_);
}

bool File::IsThisUsersAlone() const {
  struct stat status{};
  return fstat(handle_, &status) == 0 && (status.st_mode & 0022) == 0 && status.st_uid == UserId();
}

bool File::ReadAt(uint64_t offset, void* into, size_t size) const {
  auto* next = static_cast<char*>(into);
  while (size > 0) {
    const ssize_t count = pread(handle_, next, size, static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    next += count;
    offset += static_cast<size_t>(count);
    size -= static_cast<size_t>(count);
  }
  return true;
}

}  // namespace lazyplug::platform
