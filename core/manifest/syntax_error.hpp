// toml++ says what its parser expected. This says what the author probably meant.
#pragma once

#include <string_view>

#include "manifest/diagnostic.hpp"

namespace lazyplug::manifest {

// `position` and `description` are those of the toml::parse_error that `text` raised.
Diagnostic ExplainSyntaxError(std::string_view text, Position position, std::string_view description);

}  // namespace lazyplug::manifest
