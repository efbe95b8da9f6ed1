#pragma once

#include <string>

#include "plugcheck/base/json_writer.hpp"
#include "plugcheck/lazify/impact.hpp"

namespace plugcheck::lazify {

// What one rewrite does: the names made lazy, the imports left eager and the modules saved.
std::string Describe(const Rewrite& rewrite, const Saving& saving);
void WriteJson(const Rewrite& rewrite, const Saving& saving, JsonWriter& json);

}  // namespace plugcheck::lazify
