#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace lazyplug::runtime {

std::vector<std::string> DirectoriesOf(const std::vector<std::filesystem::path>& paths);

// Those in LAZYPLUG_PATH, then the bundled directory if there is one: ../lib/lazyplug/plugins from the
// program, or else where this library was configured to be installed.
std::vector<std::string> DefaultDirectories();

// The worker program: where an installation has it beside this code, or else where the host was built to find
// it.
std::string DefaultWorker();

}  // namespace lazyplug::runtime
