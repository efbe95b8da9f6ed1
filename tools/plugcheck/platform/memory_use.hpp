#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>

namespace plugcheck::platform {

// This process's resident memory, as of construction.
class MemoryUse {
 public:
  MemoryUse();

  // New anonymous memory, and the resident pages of newly mapped files. The pages of files that were mapped
  // before don't count: a forked child faults in its parent's code anew, whatever it loads.
  std::int64_t GrowthSince(const MemoryUse& before) const {
    std::int64_t bytes = std::max<std::int64_t>(anonymous_ - before.anonymous_, 0);
    for (const auto& [file, resident] : files_) bytes += before.files_.contains(file) ? 0 : resident;
    return bytes;
  }

 private:
  std::int64_t anonymous_ = 0;                 // all of it, where the system does not tell files apart
  std::map<std::string, std::int64_t> files_;  // by device and inode
};

}  // namespace plugcheck::platform
