#include "process.hpp"

#if defined(_WIN32)
#include <windows.h>
#elif defined(__APPLE__)
#include <mach-o/dyld.h>
#endif

std::filesystem::path ThisProgram() {
#if defined(_WIN32)
  wchar_t file[32768];
  return {file, file + GetModuleFileNameW(nullptr, file, 32768)};
#elif defined(__APPLE__)
  char file[4096] = "";
  uint32_t size = sizeof file;
  _NSGetExecutablePath(file, &size);
  return std::filesystem::canonical(file);
#else
  return std::filesystem::canonical("/proc/self/exe");
#endif
}

std::vector<std::filesystem::path> Arguments(int argc, [[maybe_unused]] char** argv) {
#if defined(_WIN32)
  wchar_t** const words = CommandLineToArgvW(GetCommandLineW(), &argc);
#else
  char** const words = argv;
#endif
  return {words + 1, words + argc};
}
