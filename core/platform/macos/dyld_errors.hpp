// What dlerror says on macOS, as a cause and a remedy. It needs nothing of Apple's, so Linux can test it.
#pragma once

#include <string_view>

#include "base/fault.hpp"
#include "platform/macos/mach_o.hpp"

namespace lazyplug::platform {

// `text` is the complaint about the library at `path`. One that is not understood is passed on whole.
base::Fault ExplainDyld(std::string_view path, std::string_view text, MachCpu cpu);

}  // namespace lazyplug::platform
