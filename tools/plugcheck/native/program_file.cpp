#include "plugcheck/native/program_file.hpp"

#include <unistd.h>

#include "platform/file.hpp"
#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/files.hpp"

namespace plugcheck {

bool IsLauncher(const std::string& path) {
  constexpr char kMark[] = ", made by plugcheck speedup, ";  // from a message in launcher.c
  constexpr std::size_t kLargestLauncher = 16 << 20;
  const auto status = lazyplug::platform::StatusOf(path);
  if (!status || status->kind != lazyplug::platform::FileStatus::Kind::kRegular ||
      status->stamp.size > kLargestLauncher)
    return false;
  // plugcheck itself holds the launcher's source.
  const std::string bytes = ReadFile(path);
  return bytes.find(std::string("\0%s", 3).append(kMark)) != std::string::npos;
}

void RefuseLauncher(const std::string& path) {
  if (::access(path.c_str(), R_OK) == 0 && IsLauncher(path))
    throw Failure(path +
                  " was made by plugcheck speedup, and only starts another program; give the original");
}

}  // namespace plugcheck
