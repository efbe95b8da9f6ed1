#include "platform/child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>

#include "base/text.hpp"
#include "platform/file.hpp"
#include "platform/posix/descriptors.hpp"
#include "platform/posix/system.hpp"
#include "platform/posix/waiting.hpp"

namespace lazyplug::platform {
namespace {

struct Attachments {
  alignas(cmsghdr) std::array<char, CMSG_SPACE(Socket::kMostDescriptors * sizeof(int))> bytes;
};

std::optional<size_t> Moved(ssize_t count) {
  if (count > 0) return count;
  return count < 0 && (errno == EAGAIN || errno == EINTR) ? std::optional<size_t>(0) : std::nullopt;
}

std::string SignalName(int number) {
  constexpr std::pair<int, const char*> kNames[] = {
      {SIGABRT, "SIGABRT"}, {SIGALRM, "SIGALRM"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},
      {SIGHUP, "SIGHUP"},   {SIGILL, "SIGILL"},   {SIGINT, "SIGINT"},   {SIGKILL, "SIGKILL"},
      {SIGPIPE, "SIGPIPE"}, {SIGQUIT, "SIGQUIT"}, {SIGSEGV, "SIGSEGV"}, {SIGSYS, "SIGSYS"},
      {SIGTERM, "SIGTERM"}, {SIGTRAP, "SIGTRAP"}, {SIGXCPU, "SIGXCPU"}};
  const auto* known = std::ranges::find(kNames, number, &std::pair<int, const char*>::first);
  return base::Cat(known != std::end(kNames) ? known->second : strsignal(number), " (signal ", number, ")");
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

std::pair<Socket, Socket> Socket::Pair() {
  int ends[2];
  OrThrow(native::MakeSocketPair(ends), "cannot make a socket");
  Descriptor first(ends[0]), second(ends[1]);
  return {Socket(AboveStandardStreams(std::move(first))), Socket(AboveStandardStreams(std::move(second)))};
}

std::optional<size_t> Socket::Send(std::string_view bytes,
                                   std::span<const Descriptor* const> attached) const {
  iovec data{const_cast<char*>(bytes.data()),
             bytes.size()};  // NOLINT(bugprone-suspicious-stringview-data-usage)
  msghdr message{.msg_iov = &data, .msg_iovlen = 1};
  Attachments room{};
  if (!attached.empty()) {
    message.msg_control = room.bytes.data();
    message.msg_controllen = CMSG_SPACE(attached.size() * sizeof(int));
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    *header = {static_cast<socklen_t>(CMSG_LEN(attached.size() * sizeof(int))), SOL_SOCKET, SCM_RIGHTS};
    std::ranges::transform(attached, reinterpret_cast<int*>(CMSG_DATA(header)), &Descriptor::number);
  }
  return Moved(native::SendMessage(end_.number(), message));
}

std::optional<size_t> Socket::Receive(std::span<char> into, std::vector<Descriptor>& attached) const {
  iovec data{into.data(), into.size()};
  Attachments room;
  msghdr message{.msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = room.bytes.data(),
                 .msg_controllen = sizeof room.bytes};
  const ssize_t count = native::ReceiveMessage(end_.number(), message);
  const cmsghdr* header = count > 0 ? CMSG_FIRSTHDR(&message) : nullptr;
  if (header != nullptr && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS) {
    for (const int number : DescriptorsIn(*header)) attached.emplace_back(number);
  }
  if (count > 0 && (message.msg_flags & MSG_CTRUNC) != 0)
    throw std::system_error(EMFILE, std::generic_category(), "cannot receive a descriptor");
  return Moved(count);
}

bool Socket::Wait(Direction direction, std::optional<std::chrono::milliseconds> limit) const {
  pollfd wanted{end_.number(), static_cast<short>(direction == kToSend ? POLLOUT : POLLIN), 0};
  return poll(&wanted, 1, limit ? static_cast<int>(limit->count()) : -1) > 0;
}

void Socket::Shut() const { shutdown(end_.number(), SHUT_RDWR); }

Child::Child(const std::string& program, const std::string& label, const Socket& socket) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket.descriptor().number(), kParentsSocket);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  char* arguments[] = {const_cast<char*>(program.c_str()), const_cast<char*>(label.c_str()), nullptr};
  const int error =
      posix_spawn(&id_, program.c_str(), &actions, &attributes, arguments, native::Environment());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + program);
}

bool Child::HasEnded() const { return ChildHasEnded(id_); }

std::string Child::Finish() const {
  // A host may collect all its children, or ignore SIGCHLD. Then the number may be another process's by now.
  constexpr const char* kUnknown = "has ended, and this program has collected its status";
  siginfo_t info{};
  if (waitid(P_PID, id_, &info, WEXITED | WNOHANG | WNOWAIT) != 0) return kUnknown;
  kill(-id_, SIGKILL);
  kill(id_, SIGKILL);  // it may have left its group
  do {
    while (waitid(P_PID, id_, &info, WEXITED) != 0) {
      if (errno != EINTR) return kUnknown;
    }
  } while (IsStopped(info));
  if (info.si_code == CLD_EXITED) return base::Cat("exited with status ", info.si_status);
  return "was killed by " + SignalName(info.si_status);
}

std::optional<Socket> AdoptParent() {
  struct stat status{};
  if (fstat(kParentsSocket, &status) != 0 || !S_ISSOCK(status.st_mode)) return std::nullopt;
  std::vector<int> inherited;
  for (Directory open(native::DescriptorFolder()); const char* name = open.error() ? nullptr : open.Next();)
    inherited.push_back(static_cast<int>(std::strtol(name, nullptr, 10)));
  for (const int number : inherited) {
    if (number > kParentsSocket) close(number);
  }
  fcntl(kParentsSocket, F_SETFD, FD_CLOEXEC);
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);  // it may be killed at any time
  std::signal(SIGTTOU, SIG_IGN);  // its group is not the terminal's, which would stop it for printing
  return Socket(Descriptor(kParentsSocket));
}

uint64_t ParentId() { return static_cast<uint64_t>(getppid()); }

}  // namespace lazyplug::platform
