#include "base/file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "base/text.hpp"

namespace lazyplug::base {
namespace {

constexpr int kOpenFlags = O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY;

}  // namespace

Stamp Stamp::Of(const struct stat& status) {
  auto nanoseconds = [](const timespec& time) {
    return static_cast<int64_t>(static_cast<uint64_t>(time.tv_sec) * 1'000'000'000U + time.tv_nsec);
  };
  return {status.st_ino, static_cast<uint64_t>(status.st_size), nanoseconds(status.st_mtim),
          nanoseconds(status.st_ctim)};
}

File::File(int directory, const char* path) {
  do {
    descriptor_ = openat(directory, path, kOpenFlags);
  } while (descriptor_ < 0 && errno == EINTR);
  if (descriptor_ < 0 || fstat(descriptor_, &status_) != 0) error_ = errno;
  if (descriptor_ >= 0 && !S_ISREG(status_.st_mode)) close(std::exchange(descriptor_, -1));
}

File::File(const std::string& path) : File(AT_FDCWD, path.c_str()) {}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

bool File::missing() const { return error_ == ENOENT || error_ == ENOTDIR; }

std::string File::WhyNot() const {
  if (error_ != 0) return ErrnoText(error_);
  const char* kind = S_ISDIR(status_.st_mode) ? "directory" : S_ISFIFO(status_.st_mode) ? "FIFO" : "device";
  return Cat("it is a ", kind, ", not a regular file");
}

bool File::ReadAt(uint64_t offset, void* into, size_t size) const {
  auto* next = static_cast<char*>(into);
  while (size > 0) {
    const ssize_t count = pread(descriptor_, next, size, static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    next += count;
    offset += static_cast<size_t>(count);
    size -= static_cast<size_t>(count);
  }
  return true;
}

std::string_view ReadShortFile(int directory, const char* path, std::span<char> buffer) {
  const int descriptor = openat(directory, path, kOpenFlags);
  if (descriptor < 0) return {};
  const auto count =
      static_cast<size_t>(pread(descriptor, buffer.data(), buffer.size(), 0));  // fails on a FIFO
  close(descriptor);
  return {buffer.data(), count < buffer.size() ? count : 0};
}

}  // namespace lazyplug::base
