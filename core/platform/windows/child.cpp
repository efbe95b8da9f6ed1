// A child is in a job of its own, which ends with its parent, and gets its socket as standard input.
#include "platform/child.hpp"

#include <cstdio>

#include "base/text.hpp"
#include "platform/library.hpp"
#include "platform/process.hpp"
#include "platform/windows/exit_code.hpp"
#include "platform/windows/job.hpp"

namespace lazyplug::platform {
namespace {

using windows::HandleOf;
using windows::NumberOf;

constexpr DWORD kKilled = 0xE04B494C;  // with the bit that marks a program's own codes

// None, if there is no such handle.
Descriptor Duplicate(HANDLE handle, bool inheritable) {
  HANDLE copy = nullptr;
  if (NumberOf(handle) >= 0)
    DuplicateHandle(GetCurrentProcess(), handle, GetCurrentProcess(), &copy, 0, inheritable,
                    DUPLICATE_SAME_ACCESS);
  return Descriptor(NumberOf(copy));
}

std::string HowItEnded(DWORD code) {
  if (code == kKilled) return "was killed by its host";
  const std::string exception = windows::ExceptionText(code);
  return exception.empty() ? base::Cat("exited with status ", static_cast<int>(code))
                           : "was killed by " + exception;
}

// Ends the process at once, with no report and no debugger. The runtime's filter comes first: it turns an
// uncaught C++ exception into std::terminate, which prints it.
LPTOP_LEVEL_EXCEPTION_FILTER runtimes_filter = nullptr;
LONG WINAPI EndForException(EXCEPTION_POINTERS* exception) {
  if (runtimes_filter == nullptr || runtimes_filter(exception) != EXCEPTION_CONTINUE_EXECUTION)
    TerminateProcess(GetCurrentProcess(), exception->ExceptionRecord->ExceptionCode);
  return EXCEPTION_CONTINUE_EXECUTION;
}

}  // namespace

Child::Child(const std::string& program, const std::string& label, const Socket& socket)
    : job_(windows::NewJob(JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION)) {
  // It inherits these alone.
  const Descriptor streams[] = {Duplicate(HandleOf(socket.descriptor().number()), true),
                                Duplicate(GetStdHandle(STD_OUTPUT_HANDLE), true),
                                Duplicate(GetStdHandle(STD_ERROR_HANDLE), true)};
  std::vector<HANDLE> inherited;
  auto pass = [&](const Descriptor& stream) {
    return stream.number() < 0 ? nullptr : inherited.emplace_back(HandleOf(stream.number()));
  };
  STARTUPINFOEXW start{};
  start.StartupInfo.cb = sizeof start;
  start.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
  start.StartupInfo.hStdInput = pass(streams[0]);
  start.StartupInfo.hStdOutput = pass(streams[1]);
  start.StartupInfo.hStdError = pass(streams[2]);
  SIZE_T size = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
  std::vector<char> attributes(size);
  start.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(attributes.data());
  InitializeProcThreadAttributeList(start.lpAttributeList, 1, 0, &size);
  const std::unique_ptr<_PROC_THREAD_ATTRIBUTE_LIST, decltype(&DeleteProcThreadAttributeList)> deleted(
      start.lpAttributeList, &DeleteProcThreadAttributeList);
  UpdateProcThreadAttribute(start.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, inherited.data(),
                            inherited.size() * sizeof(HANDLE), nullptr, nullptr);

  // Under a host with no console, Windows would open a window for it.
  const DWORD flags = EXTENDED_STARTUPINFO_PRESENT | CREATE_SUSPENDED | CREATE_NEW_PROCESS_GROUP |
                      (GetConsoleCP() == 0 ? CREATE_NO_WINDOW : 0);
  const std::wstring path = windows::SystemPath(program);
  std::wstring command =
      L'"' + path + L"\" " + windows::Wide(base::Cat(label, " \"", ProgramDirectory(), "/\""));
  PROCESS_INFORMATION started{};
  if (!CreateProcessW(path.c_str(), command.data(), nullptr, nullptr, TRUE, flags, nullptr, nullptr,
                      &start.StartupInfo, &started)) {
    const std::error_code error = windows::LastError();
    throw std::system_error(error, "cannot run " + program);
  }
  process_.emplace(windows::RunInJob(*job_, started, program));
  socket.child_->emplace(Duplicate(started.hProcess, false));
}

bool Child::HasEnded() const { return WaitForSingleObject(HandleOf(process_->number()), 0) == WAIT_OBJECT_0; }

std::string Child::Finish() const { return HowItEnded(windows::EndJob(*job_, *process_, kKilled)); }

std::optional<Socket> AdoptParent() {
  const HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
  if (DWORD kind = 0;
      !GetNamedPipeInfo(input, &kind, nullptr, nullptr, nullptr) || (kind & PIPE_TYPE_MESSAGE) == 0)
    return std::nullopt;
  Socket socket(Duplicate(input, false));
  if (std::freopen("NUL", "r", stdin) == nullptr) return std::nullopt;
  // It may be killed at any time, and Windows cannot buffer by lines.
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  // Its last argument is the parent's folder, where a plugin would find DLLs if it ran in the parent.
  std::string command = windows::Narrow(GetCommandLineW());
  command.pop_back();
  SearchAlsoIn(command.substr(command.rfind('"') + 1));
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
  runtimes_filter = SetUnhandledExceptionFilter(&EndForException);
  return socket;
}

// The job ends the child sooner than this could tell.
uint64_t ParentId() { return 0; }

}  // namespace lazyplug::platform
