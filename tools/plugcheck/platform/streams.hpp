// The standard streams, and files that may be pipes.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace plugcheck::platform {

// Makes the standard streams pass bytes unchanged. Call it before any is used.
void SetUpStreams();

// Whether the stream is shown by a terminal that obeys escape sequences.
bool IsTerminal(std::FILE* stream);

// The text is UTF-8. A failure shows in std::ferror.
void Write(std::FILE* stream, std::string_view text);

// Null, with errno set, if it cannot be opened.
std::FILE* OpenForReading(const std::string& path);

}  // namespace plugcheck::platform
