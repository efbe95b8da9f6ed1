#include "plugcheck/platform/streams.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace plugcheck::platform {

void SetUpStreams() {}

bool IsTerminal(std::FILE* stream) { return ::isatty(fileno(stream)) == 1; }

void Write(std::FILE* stream, std::string_view text) {
  if (!text.empty()) std::fwrite(text.data(), 1, text.size(), stream);
}

std::FILE* OpenForReading(const std::string& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_NOCTTY | O_CLOEXEC);
  return descriptor < 0 ? nullptr : ::fdopen(descriptor, "r");
}

}  // namespace plugcheck::platform
