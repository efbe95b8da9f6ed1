#include "runtime/search_path.hpp"

#include <unistd.h>

#include <climits>

#include "base/text.hpp"

namespace lazyplug::runtime {

std::vector<std::string> DefaultDirectories() {
  std::vector<std::string> directories = base::SplitVariable("LAZYPLUG_PATH", ":");
  char buffer[PATH_MAX];
  const ssize_t length = readlink("/proc/self/exe", buffer, sizeof buffer);
  const std::string_view program(buffer, length < 0 ? 0 : static_cast<size_t>(length));
  const std::string beside = base::Cat(program.substr(0, program.rfind('/')), "/../" LAZYPLUG_PLUGIN_SUBDIR);
  for (const std::string& bundled :
       {beside, std::string(LAZYPLUG_INSTALL_PREFIX "/" LAZYPLUG_PLUGIN_SUBDIR)}) {
    if (access(bundled.c_str(), F_OK) != 0) continue;
    directories.push_back(bundled);
    break;
  }
  return directories;
}

}  // namespace lazyplug::runtime
