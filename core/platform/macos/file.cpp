#include "platform/file.hpp"

#include <copyfile.h>
#include <fcntl.h>
#include <unistd.h>

#include <climits>
#include <cstdio>

#include "base/text.hpp"
#include "platform/macos/copies.hpp"
#include "platform/posix/system.hpp"

namespace lazyplug::platform {

native::FileTimes native::TimesOf(const struct stat& status) {
  return {status.st_mtimespec, status.st_ctimespec};
}

std::string TemporaryFolder() {
  char folder[PATH_MAX] = "";
  confstr(_CS_DARWIN_USER_TEMP_DIR, folder, sizeof folder);
  return folder;
}

std::string CopyInto(const std::string& folder, const File& file) {
  if (folder.empty()) return "";
  std::string copy =
      base::Cat(folder, ".lazyplug-", getpid(), "-", file.status().device, "-", file.status().stamp.inode);
  std::string draft = copy + ".XXXXXX";
  const int target = mkostemp(draft.data(), O_CLOEXEC);
  if (target < 0) return "";
  // With its attributes, so that a file in quarantine stays there.
  const bool written = lseek(file.native_handle(), 0, SEEK_SET) == 0 &&
                       fcopyfile(file.native_handle(), target, nullptr, COPYFILE_DATA | COPYFILE_XATTR) == 0;
  if (close(target) == 0 && written && std::rename(draft.c_str(), copy.c_str()) == 0) return copy;
  unlink(draft.c_str());
  return "";
}

// No path leads to another process's descriptor.
std::string File::PathForChild() const { return CopyInto(TemporaryFolder(), *this); }

}  // namespace lazyplug::platform
