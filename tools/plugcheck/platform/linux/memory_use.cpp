#include "plugcheck/platform/memory_use.hpp"

#include <fstream>
#include <sstream>

namespace plugcheck::platform {

MemoryUse::MemoryUse() {
  std::ifstream maps("/proc/self/smaps");
  std::string file;
  for (std::string line; std::getline(maps, line);) {
    std::istringstream fields(line);
    std::string key;
    std::int64_t kibibytes = 0;
    fields >> key;
    if (!key.ends_with(':')) {
      std::string permissions, offset, device, inode;
      fields >> permissions >> offset >> device >> inode;
      file = device + " " + inode;
    } else if (key == "Rss:" && fields >> kibibytes) {
      files_[file] += 1024 * kibibytes;
    } else if (key == "Anonymous:" && fields >> kibibytes) {
      files_[file] -= 1024 * kibibytes;
      anonymous_ += 1024 * kibibytes;
    }
  }
}

}  // namespace plugcheck::platform
