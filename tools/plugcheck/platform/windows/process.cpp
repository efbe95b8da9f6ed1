#include "plugcheck/platform/windows/process.hpp"

#include <utility>

#include "platform/windows/exit_code.hpp"
#include "platform/windows/job.hpp"

namespace plugcheck::platform {
namespace {

namespace windows = lazyplug::platform::windows;

constexpr char kCannotStart[] = "cannot start a child process";

// As the C runtime splits it again: backslashes are doubled only before a quote.
std::wstring CommandLine(const std::vector<std::string>& command) {
  std::string line;
  for (const std::string& word : command) {
    line += line.empty() ? "\"" : " \"";
    std::size_t backslashes = 0;
    for (const char c : word) {
      if (c == '"') line.append(backslashes + 1, '\\');
      backslashes = c == '\\' ? backslashes + 1 : 0;
      line += c;
    }
    line.append(backslashes, '\\') += '"';
  }
  return windows::Wide(line);
}

}  // namespace

Descriptor Own(HANDLE made) { return Descriptor(windows::NumberOf(windows::OrThrow(made, kCannotStart))); }

Process::Process(const std::wstring& program, const std::vector<std::string>& command, const Streams& streams)
    : job_(windows::NewJob()) {
  // It is inherited: no dialog box for a crash.
  ::SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);

  STARTUPINFOW start = {.cb = sizeof start,
                        .dwFlags = STARTF_USESTDHANDLES,
                        .hStdInput = streams.input,
                        .hStdOutput = streams.output,
                        .hStdError = streams.errors};
  PROCESS_INFORMATION started{};
  std::wstring line = CommandLine(command);
  if (!::CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, TRUE, CREATE_SUSPENDED, nullptr,
                        nullptr, &start, &started)) {
    const std::error_code error = windows::LastError();
    throw std::system_error(error, "cannot run " + command.front());
  }
  process_.emplace(windows::RunInJob(job_, started, command.front()));
}

bool Process::Wait(DWORD milliseconds) const {
  return ::WaitForSingleObject(HandleOf(*process_), milliseconds) == WAIT_OBJECT_0;
}

Ending Process::Finish() const {
  const DWORD code = windows::EndJob(job_, *process_, 1);
  std::string crash = windows::ExceptionText(code);
  return crash.empty() ? Ending{static_cast<int>(code)} : Ending{.crash = std::move(crash)};
}

}  // namespace plugcheck::platform
