#include "plugcheck/platform/streams.hpp"

#include <fcntl.h>
#include <io.h>

#include "platform/windows/wide.hpp"

namespace plugcheck::platform {
namespace {

// Null for a file or a pipe.
HANDLE ConsoleOf(std::FILE* stream, DWORD& mode) {
  const auto handle = reinterpret_cast<HANDLE>(::_get_osfhandle(::_fileno(stream)));
  return ::GetConsoleMode(handle, &mode) ? handle : nullptr;
}

}  // namespace

void SetUpStreams() {
  for (std::FILE* stream : {stdin, stdout, stderr}) ::_setmode(::_fileno(stream), _O_BINARY);
}

bool IsTerminal(std::FILE* stream) {
  DWORD mode = 0;
  const HANDLE console = ConsoleOf(stream, mode);
  return console != nullptr && ::SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

// A console would read bytes in its own code page, which belongs to the user's shell.
void Write(std::FILE* stream, std::string_view text) {
  if (text.empty()) return;
  DWORD mode = 0;
  if (const HANDLE console = ConsoleOf(stream, mode)) {
    const std::wstring wide = lazyplug::platform::windows::Wide(text);
    DWORD count = 0;
    ::WriteConsoleW(console, wide.data(), wide.size(), &count, nullptr);
  } else {
    std::fwrite(text.data(), 1, text.size(), stream);
  }
}

std::FILE* OpenForReading(const std::string& path) {
  return ::_wfopen(lazyplug::platform::windows::SystemPath(path).c_str(), L"rb");
}

}  // namespace plugcheck::platform
