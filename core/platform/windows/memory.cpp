#include "platform/memory.hpp"

namespace lazyplug::platform {

// Large pages need a privilege there, and must be asked for beforehand.
void PreferHugePages(void*, size_t) {}

}  // namespace lazyplug::platform
