#pragma once

#include <dirent.h>

#include <cerrno>
#include <string>
#include <string_view>

#include "catalog/entry.hpp"

namespace lazyplug::catalog {

// The NAME.toml files of a directory. Hidden ones are passed over: editors and archivers leave them behind.
class Listing {
 public:
  explicit Listing(const std::string& directory)
      : stream_(opendir(directory.c_str())), error_(stream_ == nullptr ? errno : 0) {}
  Listing(const Listing&) = delete;
  ~Listing() {
    if (stream_ != nullptr) closedir(stream_);
  }

  // An errno, or 0.
  int error() const { return error_; }
  int descriptor() const { return dirfd(stream_); }

  // The next file's name, valid until the next call; null at the end.
  const char* Next() {
    while (error_ == 0) {
      errno = 0;
      const dirent* found = readdir(stream_);
      error_ = errno;
      if (found == nullptr) break;
      if (found->d_name[0] != '.' && std::string_view(found->d_name).ends_with(kManifestSuffix)) {
        return found->d_name;
      }
    }
    return nullptr;
  }

  static std::string_view Stem(std::string_view file) {
    return file.substr(0, file.size() - kManifestSuffix.size());
  }

 private:
  DIR* stream_;
  int error_;
};

}  // namespace lazyplug::catalog
