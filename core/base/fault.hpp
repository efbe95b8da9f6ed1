#pragma once

#include <lazyplug/result.hpp>
#include <string>

namespace lazyplug::base {

// An error in parts. Whoever reports it adds the plugin, the file and who asked.
struct Fault {
  ErrorCode code = ErrorCode::kFailed;
  std::string cause;
  std::string remedy;
};

}  // namespace lazyplug::base
