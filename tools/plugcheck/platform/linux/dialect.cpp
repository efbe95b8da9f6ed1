#include "plugcheck/platform/posix/dialect.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstring>
#include <map>

namespace plugcheck::platform {
namespace {

// By falling name, so that "user." ones are set before an access list can make the file read-only.
std::map<std::string, std::string, std::greater<>> AttributesOf(const std::string& path) {
  std::map<std::string, std::string, std::greater<>> attributes;
  char names[XATTR_LIST_MAX];
  char value[XATTR_SIZE_MAX];
  const ssize_t size = ::listxattr(path.c_str(), names, sizeof names);
  for (const char* name = names; name < names + std::max<ssize_t>(size, 0); name += std::strlen(name) + 1)
    attributes[name].assign(value, std::max<ssize_t>(::getxattr(path.c_str(), name, value, sizeof value), 0));
  return attributes;
}

}  // namespace

// glibc gives new threads as much as the first has.
std::size_t StackSize() {
  rlimit limit{};
  return ::getrlimit(RLIMIT_STACK, &limit) == 0 ? limit.rlim_cur : 0;
}

void SignalWhenParentDies(int signal) { ::prctl(PR_SET_PDEATHSIG, signal); }

int SwapFiles(const char* one, const char* other) {
  return ::renameat2(AT_FDCWD, one, AT_FDCWD, other, RENAME_EXCHANGE);
}

int RenameExclusively(const char* from, const char* to) {
  return ::renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE);
}

bool CopyAttributes(const std::string& file, unsigned mode, const std::string& copy, int descriptor) {
  const auto wanted = AttributesOf(file);
  for (const auto& [name, value] : AttributesOf(copy))  // such as the folder's default access list
    ::fremovexattr(descriptor, name.c_str());
  for (const auto& [name, value] : wanted)
    ::fsetxattr(descriptor, name.c_str(), value.data(), value.size(), 0);
  return ::fchmod(descriptor, mode) == 0 && AttributesOf(copy) == wanted;
}

}  // namespace plugcheck::platform
