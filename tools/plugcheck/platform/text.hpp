// What the system knows about text. All of it is UTF-8, unless an encoding is named.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace plugcheck::platform {

enum class Conversion { kDone, kUnknownEncoding, kBadInput };

// These append `input` to `output`, as far as it is valid. The encoding has iconv's name, in lower case.
Conversion Decode(std::string_view input, const std::string& encoding, std::string& output);
Conversion Encode(std::string_view input, const std::string& encoding, std::string& output);

// The terminal cells that it takes, whatever the user's locale.
std::size_t CharacterWidth(char32_t character);

// With `*`, `?`, `[a-z]`, `[!a-z]` and `\`. A `*` also matches `/`, and case matters.
bool MatchesGlob(const std::string& text, const std::string& glob);

}  // namespace plugcheck::platform
