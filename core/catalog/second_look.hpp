// Looking at directories again, after a catalog was made of them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.hpp"

namespace lazyplug::catalog {

// A number that stays the same while no manifest comes, goes or changes. It reads no file. There is none if a
// directory cannot be listed, or if a file is so fresh that its next change might not show.
std::optional<uint64_t> StampOfDirectories(const std::vector<std::string>& directories);

// One plugin's manifest, as a new catalog of these directories would have it. Its entry is null if there is
// none.
Amendment ReadAgain(const std::vector<std::string>& directories, const std::string& name);

}  // namespace lazyplug::catalog
