// Reading files without trusting what kind of file they are.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace lazyplug::base {

// What tells one state of a file from another without reading it.
struct Stamp {
  uint64_t inode = 0;
  uint64_t size = 0;
  int64_t modified_ns = 0;
  int64_t changed_ns = 0;

  static Stamp Of(const struct stat& status);
  friend bool operator==(const Stamp&, const Stamp&) = default;
};

// A regular file, open for reading. Opening never blocks, not even on a FIFO.
class File {
 public:
  // `path` is relative to the descriptor `directory`, which may be AT_FDCWD.
  File(int directory, const char* path);
  explicit File(const std::string& path);
  File(File&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)), error_(other.error_), status_(other.status_) {}
  ~File();

  bool ok() const { return descriptor_ >= 0; }
  bool missing() const;
  // When not ok: "No such file or directory", "it is a FIFO, not a regular file".
  std::string WhyNot() const;

  int descriptor() const { return descriptor_; }
  const struct stat& status() const { return status_; }
  uint64_t size() const { return static_cast<uint64_t>(status_.st_size); }

  // False unless all `size` bytes were read. Any thread may call it.
  bool ReadAt(uint64_t offset, void* into, size_t size) const;

 private:
  int descriptor_ = -1;
  int error_ = 0;
  struct stat status_{};
};

// The content of a file that is shorter than `buffer`, for one system call less than File takes.
// Empty if it is anything else, or cannot be read.
std::string_view ReadShortFile(int directory, const char* path, std::span<char> buffer);

}  // namespace lazyplug::base
