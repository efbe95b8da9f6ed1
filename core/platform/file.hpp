// Files and directories, read without trusting what kind of file they are.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace lazyplug::platform {

// What tells one state of a file from another without reading it.
struct Stamp {
  uint64_t inode = 0;
  uint64_t size = 0;
  int64_t modified_ns = 0;
  int64_t changed_ns = 0;

  friend bool operator==(const Stamp&, const Stamp&) = default;
};

struct FileStatus {
  enum class Kind : uint8_t { kRegular, kDirectory, kFifo, kDevice };

  Stamp stamp;
  uint64_t device = 0;  // with the inode, it identifies the file
  Kind kind = Kind::kRegular;
  bool readable_by_all = false;
};

// The user whose rights this process has.
uint32_t UserId();

// Follows links. Nothing if the path leads nowhere.
std::optional<FileStatus> StatusOf(const std::string& path);

// Absolute and free of links. Empty, with `error` set, if the path leads nowhere.
std::string RealPath(const std::string& path, std::error_code& error);

// Whether the process was short of descriptors or memory, so that the same request may succeed later.
bool IsShortage(std::error_code error);

// A reader sees the old content or the new. A device or a link is written through, not replaced.
std::error_code ReplaceFile(const std::string& path, std::string_view content);

// Puts a file in place of whatever has its name, for this user alone, and makes the folders above it. If that
// fails, nothing of it is left.
void WriteCacheFile(const std::string& path, std::string_view content);

// A directory, open for listing. Its files are quicker to reach through it than by their paths.
class Directory {
 public:
  explicit Directory(const std::string& path);
  Directory(const Directory&) = delete;
  ~Directory();

  std::error_code error() const { return error_; }
  // The next name, valid until the next call; null at the end, or after an error.
  const char* Next();

  std::optional<FileStatus> StatusOf(const char* name) const;
  // The content of a file that is shorter than `buffer`, for less than File takes. Empty if it is anything
  // else, or cannot be read. `status`, if given, is from before the reading.
  std::string_view ReadShortFile(const char* name, std::span<char> buffer,
                                 std::optional<FileStatus>* status) const;

 private:
  friend class File;
  void* stream_;
  std::error_code error_;
};

// A regular file, open for reading. Opening never blocks, not even on a FIFO.
class File {
 public:
  explicit File(const std::string& path);
  File(const Directory& directory, const char* name);
  File(File&& other) noexcept
      : handle_(std::exchange(other.handle_, -1)), error_(other.error_), status_(other.status_) {}
  ~File();

  bool ok() const { return handle_ >= 0; }
  bool missing() const;
  std::error_code error() const { return error_; }
  // When not ok: "No such file or directory", "it is a FIFO, not a regular file".
  std::string WhyNot() const;

  const FileStatus& status() const { return status_; }
  uint64_t size() const { return status_.stamp.size; }
  // Whether no other user may change it. False when not ok.
  bool IsThisUsersAlone() const;
  // By which a child process can open this very file, even if it has lost its name.
  std::string PathForChild() const;
  int native_handle() const { return handle_; }

  // False unless all `size` bytes were read. Any thread may call it.
  bool ReadAt(uint64_t offset, void* into, size_t size) const;

 private:
  File(int directory, const char* path);

  int handle_ = -1;
  std::error_code error_;
  FileStatus status_;
};

}  // namespace lazyplug::platform
