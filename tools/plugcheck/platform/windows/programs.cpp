#include "plugcheck/platform/programs.hpp"

#include "platform/file.hpp"
#include "platform/path.hpp"
#include "platform/process.hpp"
#include "plugcheck/platform/windows/process.hpp"

namespace plugcheck::platform {
namespace {

namespace windows = lazyplug::platform::windows;

// The Store's python.exe is a kind of link that cannot be opened, so this only asks for the attributes.
bool IsPlainFile(const std::string& path) {
  return (::GetFileAttributesW(windows::SystemPath(path).c_str()) & FILE_ATTRIBUTE_DIRECTORY) == 0;
}

bool HasProgramSuffix(const std::string& path) {
  return path.size() > 4 && ::_stricmp(path.c_str() + path.size() - 4, ".exe") == 0;
}

// Unlike Windows, it does not look in the working folder or beside plugcheck.
std::optional<std::string> SearchForProgram(const std::string& name) {
  const std::string file = HasProgramSuffix(name) ? name : name + ".exe";
  if (name.find_first_of("/:") != std::string::npos)
    return IsProgram(file) ? std::optional(file) : std::nullopt;
  for (const std::string& folder : lazyplug::platform::SplitPathVariable("PATH")) {
    if (const std::string path = folder + "/" + file; IsProgram(path))
      return lazyplug::platform::Absolute(path);
  }
  return std::nullopt;
}

Descriptor TemporaryFile() {
  wchar_t folder[MAX_PATH + 1] = {};
  wchar_t name[MAX_PATH] = {};
  ::GetTempPathW(MAX_PATH + 1, folder);
  const HANDLE file = ::GetTempFileNameW(folder, L"plu", 0, name) == 0
                          ? nullptr
                          : ::CreateFileW(name, GENERIC_READ | GENERIC_WRITE, 0, &inheritable, CREATE_ALWAYS,
                                          FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, nullptr);
  return Own(windows::OrThrow(file, "cannot write a temporary file"));
}

void RequireTemporary(BOOL succeeded) {
  if (!succeeded) throw std::system_error(windows::LastError(), "cannot use a temporary file");
}

// The program gets Ctrl-C too. If we ended first, it would be killed before it had cleaned up.
BOOL WINAPI LeaveToProgram(DWORD event) { return event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT; }

}  // namespace

bool IsProgram(const std::string& path) { return HasProgramSuffix(path) && IsPlainFile(path); }

std::string FindProgram(const std::string& name) {
  return lazyplug::platform::StatusOf(name) ? name : SearchForProgram(name).value_or(name);
}

std::optional<ProgramOutcome> RunProgram(const std::vector<std::string>& command, const std::string& input) {
  const std::optional<std::string> found = SearchForProgram(command.front());
  if (!found) return std::nullopt;
  const Descriptor given = TemporaryFile();
  const Descriptor taken = TemporaryFile();
  DWORD count = 0;
  RequireTemporary(::WriteFile(HandleOf(given), input.data(), input.size(), &count, nullptr));
  ::SetFilePointer(HandleOf(given), 0, nullptr, FILE_BEGIN);

  const std::wstring program = windows::SystemPath(*found);
  std::vector<std::string> words = command;
  words.front() = windows::Narrow(program);
  const Process process(program, words, {HandleOf(given), HandleOf(taken), ::GetStdHandle(STD_ERROR_HANDLE)});
  ::SetConsoleCtrlHandler(LeaveToProgram, TRUE);
  process.Wait(INFINITE);
  ::SetConsoleCtrlHandler(LeaveToProgram, FALSE);

  ProgramOutcome outcome = {process.Finish(), std::string(::GetFileSize(HandleOf(taken), nullptr), '\0')};
  ::SetFilePointer(HandleOf(taken), 0, nullptr, FILE_BEGIN);
  RequireTemporary(
      ::ReadFile(HandleOf(taken), outcome.output.data(), outcome.output.size(), &count, nullptr));
  return outcome;
}

}  // namespace plugcheck::platform
