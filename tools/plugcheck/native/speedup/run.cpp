#include "plugcheck/native/speedup/run.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>

#include "base/text.hpp"
#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck::native {
namespace {

constexpr std::size_t kMaxOutputBytes = std::size_t{256} << 20;

// A file in memory, for a child to write to.
class Capture {
 public:
  Capture() : file_(::memfd_create("output", MFD_CLOEXEC)) {
    if (file_ < 0) throw Failure("cannot start a program: " + lazyplug::base::ErrnoText(errno));
    ::fcntl(file_, F_SETFL, O_APPEND);
  }
  Capture(const Capture&) = delete;
  ~Capture() { ::close(file_); }

  int file() const { return file_; }

  std::size_t size() const {
    struct stat status = {};
    ::fstat(file_, &status);
    return status.st_size;
  }

  std::string Read() const {
    std::string text(std::min(size(), kMaxOutputBytes), '\0');
    text.resize(std::max<ssize_t>(0, ::pread(file_, text.data(), text.size(), 0)));
    return text;
  }

 private:
  int file_;
};

void Append(std::vector<char*>& pointers, const std::vector<std::string>& texts) {
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
}

// vfork, because copying this process's memory would take longer than a small program does.
[[gnu::noinline]] pid_t Spawn(char** arguments, char** variables, const char* folder, int output, int errors,
                              int failure) {
  const pid_t child = ::vfork();  // NOLINT(bugprone-unsafe-functions)
  if (child != 0) return child;
  const rlimit no_core = {0, 0};
  const sigset_t none = {};
  ::setpgid(0, 0);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::setrlimit(RLIMIT_CORE, &no_core);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  ::dup2(output, STDOUT_FILENO);
  ::dup2(errors, STDERR_FILENO);
  if (*folder == '\0' || ::chdir(folder) == 0) ::execvpe(arguments[0], arguments, variables);
  const char* cause = std::strerror(errno);
  ::_exit(::write(failure, cause, std::strlen(cause)) < 0 ? 126 : 127);
}

}  // namespace

Outcome Run(const Invocation& invocation) {
  using Clock = std::chrono::steady_clock;
  std::vector<char*> arguments;
  std::vector<char*> variables;
  for (char** each = environ; *each != nullptr; ++each) variables.push_back(*each);
  Append(arguments, invocation.arguments);
  Append(variables, invocation.variables);
  const Capture output;
  const Capture errors;
  const Capture failure;

  std::signal(SIGCHLD, SIG_DFL);  // if it was ignored by our parent, we could not learn how the child ended
  sigset_t child_ends;
  sigset_t before;
  ::sigemptyset(&child_ends);
  ::sigaddset(&child_ends, SIGCHLD);
  ::pthread_sigmask(SIG_BLOCK, &child_ends, &before);
  const auto start = Clock::now();
  const auto seconds = [&] { return std::chrono::duration<double>(Clock::now() - start).count(); };
  const pid_t child = Spawn(arguments.data(), variables.data(), invocation.folder.c_str(), output.file(),
                            errors.file(), failure.file());
  const std::string cause = child < 0 ? lazyplug::base::ErrnoText(errno) : "";

  Outcome outcome;
  // The child stays unreaped, so that the id of its process group cannot be given to another.
  siginfo_t info = {};
  while (child > 0 && outcome.end.empty() &&
         ::waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid == 0) {
    const timespec pause = {0, 20'000'000};
    ::sigtimedwait(&child_ends, nullptr, &pause);
    if (seconds() > invocation.limit_seconds) outcome.end = "does not end in time";
    if (output.size() + errors.size() > kMaxOutputBytes) outcome.end = "prints more than 256 MiB";
  }
  outcome.ms = 1000 * seconds();
  outcome.process = child;
  if (child > 0) {
    ::kill(-child, SIGKILL);
    ::kill(child, SIGKILL);
    ::waitpid(child, nullptr, 0);
  }
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (child < 0 || failure.size() > 0)
    throw Failure("cannot run " + invocation.arguments.front() + ": " + cause + failure.Read());

  if (outcome.end.empty()) {
    outcome.has_exited = info.si_code == CLD_EXITED;
    outcome.has_succeeded = outcome.has_exited && info.si_status == 0;
    outcome.end =
        lazyplug::base::Cat(outcome.has_exited ? "exits with " : "is ended by signal ", info.si_status);
  }
  outcome.output = output.Read();
  outcome.errors = errors.Read();
  return outcome;
}

std::vector<std::string> ShellWords(const std::string& text, const std::string& context) {
  wordexp_t words;
  if (::wordexp(text.c_str(), &words, WRDE_NOCMD) != 0) {
    throw Failure(context + " " + Quoted(text) +
                  " is not a list of arguments; close its quotes, and quote what is special to a shell, such "
                  "as | < > ; ( )");
  }
  std::vector<std::string> result(words.we_wordv, words.we_wordv + words.we_wordc);
  ::wordfree(&words);
  return result;
}

}  // namespace plugcheck::native
