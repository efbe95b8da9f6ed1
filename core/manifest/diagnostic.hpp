#pragma once

#include <cstdint>
#include <lazyplug/manifest.hpp>
#include <string>

namespace lazyplug::manifest {

// Something wrong in one manifest.
struct Diagnostic {
  enum class Kind : uint8_t {
    kUnreadable,
    kSyntax,
    kLimit,
    kSchema,
    kNewerFormat,
    // These two may come from a later version of the format, so the registry only warns.
    kUnknownKey,
    kUnknownType,  // disables its function
  };

  Kind kind = Kind::kSchema;
  Position position;
  std::string message;  // the cause, without the file or the line
  std::string help;     // the remedy

  // Whether it disables the plugin.
  bool fatal() const { return kind < Kind::kUnknownKey; }
};

}  // namespace lazyplug::manifest
