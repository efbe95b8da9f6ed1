#include "runtime/search_path.hpp"

#include <algorithm>
#include <lazyplug/options.hpp>

#include "base/text.hpp"
#include "platform/file.hpp"
#include "platform/path.hpp"
#include "platform/process.hpp"

namespace lazyplug::runtime {

std::vector<std::string> DirectoriesOf(const std::vector<std::filesystem::path>& paths) {
  std::vector<std::string> directories(paths.size());
  std::ranges::transform(paths, directories.begin(), &platform::PathText);
  return directories;
}

std::vector<std::string> DefaultDirectories() {
  std::vector<std::string> directories = platform::SplitPathVariable("LAZYPLUG_PATH");
  const std::string beside = base::Cat(platform::ProgramDirectory(), "/../" LAZYPLUG_PLUGIN_SUBDIR);
  for (const std::string& bundled :
       {beside, std::string(LAZYPLUG_INSTALL_PREFIX "/" LAZYPLUG_PLUGIN_SUBDIR)}) {
    if (!platform::StatusOf(bundled)) continue;
    directories.push_back(bundled);
    break;
  }
  return directories;
}

std::string DefaultWorker() {
  constexpr const char* kFromPrefix = "/lib/lazyplug/worker" LAZYPLUG_PROGRAM_SUFFIX;
  for (const std::string& folder : {platform::CodeDirectory(), platform::ProgramDirectory()}) {
    for (const char* way : {"/..", ""}) {
      if (std::string path = base::Cat(folder, way, kFromPrefix); platform::StatusOf(path)) return path;
    }
  }
  return detail::worker_of_build != nullptr ? detail::worker_of_build
                                            : base::Cat(LAZYPLUG_INSTALL_PREFIX, kFromPrefix);
}

}  // namespace lazyplug::runtime

const char* lazyplug::detail::worker_of_build = nullptr;
