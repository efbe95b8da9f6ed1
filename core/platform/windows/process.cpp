#include "platform/process.hpp"

#include <cstdlib>

#include "platform/path.hpp"
#include "platform/windows/wide.hpp"

namespace lazyplug::platform {
namespace {

std::string DirectoryOf(HMODULE module) {
  const std::string file = windows::PlainPath(windows::FileOfModule(module));
  return file.substr(0, file.rfind('/'));
}

// Plugins and threads point into this code, so a DLL that holds it is never unloaded.
const HMODULE kThisCode = [] {
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                     reinterpret_cast<const wchar_t*>(&kThisCode), &module);
  return module;
}();

}  // namespace

uint64_t ProcessId() { return GetCurrentProcessId(); }

std::string ProgramDirectory() { return DirectoryOf(nullptr); }

std::string CodeDirectory() { return DirectoryOf(kThisCode); }

void ForgetVariable(const char* name) { _putenv_s(name, ""); }

std::string Variable(const char* name) {
  return windows::Narrow(windows::Filled([&](wchar_t* into, DWORD size) {
    return GetEnvironmentVariableW(windows::Wide(name).c_str(), into, size);
  }));
}

// As in PATH, a folder with a semicolon in its name stands between quotes.
std::vector<std::string> SplitPathVariable(const char* name) {
  std::vector<std::string> folders(1);
  bool quoted = false;
  for (const char c : WithSlashes(Variable(name))) {
    if (c == '"') {
      quoted = !quoted;
    } else if (c == ';' && !quoted) {
      folders.emplace_back();
    } else {
      folders.back() += c;
    }
  }
  std::erase(folders, "");
  return folders;
}

void OnFork(void (*)(), void (*)(), void (*)()) {}

}  // namespace lazyplug::platform
