#pragma once

#include <lazyplug/plugin.h>

namespace lazyplug {

enum class LogLevel : int32_t {
  kDebug = LAZYPLUG_LOG_DEBUG,
  kInfo = LAZYPLUG_LOG_INFO,
  kWarning = LAZYPLUG_LOG_WARNING,
  kError = LAZYPLUG_LOG_ERROR,
};

}  // namespace lazyplug
