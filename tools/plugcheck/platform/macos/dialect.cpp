#include "plugcheck/platform/posix/dialect.hpp"

#include <copyfile.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

namespace plugcheck::platform {

// Only the first thread has 8 MiB. The others get 512 KiB.
std::size_t StackSize() { return ::pthread_get_stacksize_np(::pthread_self()); }

void SignalWhenParentDies(int /*signal*/) {}

int SwapFiles(const char* one, const char* other) { return ::renamex_np(one, other, RENAME_SWAP); }

int RenameExclusively(const char* from, const char* to) { return ::renamex_np(from, to, RENAME_EXCL); }

bool CopyAttributes(const std::string& file, unsigned mode, const std::string& /*copy*/, int descriptor) {
  const int source = ::open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (source < 0) return false;
  const bool copied = ::fcopyfile(source, descriptor, nullptr, COPYFILE_ACL | COPYFILE_XATTR) == 0;
  ::close(source);
  return ::fchmod(descriptor, mode) == 0 && copied;
}

}  // namespace plugcheck::platform
