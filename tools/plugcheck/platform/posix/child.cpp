#include "plugcheck/platform/child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "platform/posix/waiting.hpp"
#include "plugcheck/platform/mailbox.hpp"
#include "plugcheck/platform/posix/calls.hpp"
#include "plugcheck/platform/posix/dialect.hpp"

namespace plugcheck::platform {
namespace {

[[noreturn]] void BeChild(ChildBody body, const std::vector<std::string>& job, Mailbox mailbox,
                          int output) noexcept {
  ::setpgid(0, 0);
  SignalWhenParentDies(SIGKILL);
  const rlimit no_core = {0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core);
  ::dup2(::open("/dev/null", O_RDONLY), STDIN_FILENO);
  ::dup2(output, STDOUT_FILENO);
  ::dup2(output, STDERR_FILENO);
  std::setvbuf(stdout, nullptr, _IONBF, 0);  // a crash would lose what was buffered
  body(job, [&, self = ::getpid()](std::string_view message) {
    if (::getpid() != self) ::_exit(0);  // the body forked, and its copy would write over our messages
    mailbox.Send(message);
  });
  std::exit(0);  // as a host does, so that static destructors run
}

// Waits briefly for output.
void CollectOutput(pollfd& pipe, int milliseconds, std::string& output) {
  if (::poll(&pipe, 1, milliseconds) <= 0) return;
  char buffer[1 << 16];
  if (const ssize_t count = ::read(pipe.fd, buffer, sizeof buffer); count > 0) {
    AppendOutput(output, {buffer, buffer + count});
  } else {
    pipe.fd = -1;
  }
}

}  // namespace

ChildOutcome RunInChild(ChildBody body, const std::vector<std::string>& job,
                        std::chrono::duration<double> limit) {
  constexpr char kCannot[] = "cannot start a child process";
  void* shared = ::mmap(nullptr, Mailbox::kBytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);
  Require(shared != MAP_FAILED, kCannot);
  const auto unmap = [](char* memory) { ::munmap(memory, Mailbox::kBytes); };
  const std::unique_ptr<char, decltype(unmap)> memory(static_cast<char*>(shared), unmap);
  const Mailbox mailbox(memory.get());
  int ends[2];
  Require(::pipe(ends) == 0, kCannot);
  for (const int end : ends) ::fcntl(end, F_SETFD, FD_CLOEXEC);
  std::fflush(nullptr);
  std::signal(SIGCHLD, SIG_DFL);  // if it was ignored by our parent, we could not learn how the child ended
  const auto start = std::chrono::steady_clock::now();
  const pid_t child = ::fork();
  Require(child >= 0, kCannot);
  if (child == 0) BeChild(body, job, mailbox, ends[1]);
  ::setpgid(child, child);
  ::close(ends[1]);

  ChildOutcome outcome;
  pollfd pipe = {.fd = ends[0], .events = POLLIN};
  while ((outcome.timed_out = !lazyplug::platform::ChildHasEnded(child)) &&
         std::chrono::steady_clock::now() - start < limit)
    CollectOutput(pipe, pipe.fd < 0 ? 1 : 20, outcome.output);
  ::kill(-child, SIGKILL);
  ::kill(child, SIGKILL);
  outcome.ending = WaitFor(child);
  CollectOutput(pipe, 0, outcome.output);
  ::close(ends[0]);
  outcome.messages = mailbox.Messages();
  return outcome;
}

void ServeIfChild(ChildBody /*body*/) {}

}  // namespace plugcheck::platform
