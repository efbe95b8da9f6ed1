#include "platform/windows/job.hpp"

namespace lazyplug::platform::windows {

Descriptor NewJob(DWORD more_limits) {
  const HANDLE job = OrThrow(CreateJobObjectW(nullptr, nullptr), "cannot make a job");
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | more_limits;
  SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
  return Descriptor(NumberOf(job));
}

Descriptor RunInJob(const Descriptor& job, const PROCESS_INFORMATION& started, const std::string& program) {
  const Descriptor thread(NumberOf(started.hThread));
  Descriptor process(NumberOf(started.hProcess));
  if (!AssignProcessToJobObject(HandleOf(job.number()), started.hProcess)) {
    const std::error_code error = LastError();
    TerminateProcess(started.hProcess, 1);
    throw std::system_error(error, "cannot keep " + program + " in a job");
  }
  ResumeThread(started.hThread);
  return process;
}

DWORD EndJob(const Descriptor& job, const Descriptor& process, DWORD if_killed) {
  TerminateJobObject(HandleOf(job.number()), if_killed);
  WaitForSingleObject(HandleOf(process.number()), INFINITE);
  DWORD code = if_killed;
  GetExitCodeProcess(HandleOf(process.number()), &code);
  return code;
}

}  // namespace lazyplug::platform::windows
