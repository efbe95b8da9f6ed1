#include "platform/file.hpp"

#include <unistd.h>

#include "base/text.hpp"
#include "platform/posix/system.hpp"

namespace lazyplug::platform {

native::FileTimes native::TimesOf(const struct stat& status) { return {status.st_mtim, status.st_ctim}; }

std::string File::PathForChild() const { return base::Cat("/proc/", getpid(), "/fd/", handle_); }

}  // namespace lazyplug::platform
