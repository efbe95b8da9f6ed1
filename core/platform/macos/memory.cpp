#include "platform/memory.hpp"

// macOS takes no such advice.
void lazyplug::platform::PreferHugePages(void* /*memory*/, size_t /*size*/) {}
