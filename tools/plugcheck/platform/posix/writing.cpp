#include "plugcheck/platform/writing.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <vector>

#include "plugcheck/platform/posix/calls.hpp"
#include "plugcheck/platform/posix/dialect.hpp"

namespace plugcheck::platform {
namespace {

Renaming RenamingOf(int result) {
  if (result == 0) return Renaming::kDone;
  if (errno == EEXIST || errno == ENOENT) return Renaming::kUnexpected;
  Require(errno == EINVAL || errno == ENOSYS || errno == ENOTSUP);
  return Renaming::kUnsupported;
}

}  // namespace

OutputFile::OutputFile(const std::string& path, Mode mode) : path_(path), stream_(nullptr, std::fclose) {
  const int flags = O_WRONLY | O_CLOEXEC | (mode == Mode::kExisting ? 0 : O_CREAT | O_EXCL);
  const int descriptor = ::open(path.c_str(), flags, mode == Mode::kNewAndPrivate ? 0600 : 0666);
  Require(descriptor >= 0);
  stream_.reset(::fdopen(descriptor, "w"));
  Require(stream_ != nullptr);
}

bool OutputFile::Imitate(const std::string& file) {
  struct stat status{};
  if (::stat(file.c_str(), &status) != 0) return true;  // the exchange will tell
  const int descriptor = fileno(stream_.get());
  const bool owned = ::fchown(descriptor, status.st_uid, status.st_gid) == 0;
  return CopyAttributes(file, status.st_mode & 07777, path_, descriptor) && owned && status.st_nlink <= 1;
}

void OutputFile::MakePrivate() { ::fchmod(fileno(stream_.get()), 0600); }

// Some file systems report a full disk only at the close.
void OutputFile::Fill(std::string_view bytes, bool sync) {
  const int descriptor = fileno(stream_.get());
  Require(std::fwrite(bytes.data(), 1, bytes.size(), stream_.get()) == bytes.size());
  Require(std::fflush(stream_.get()) == 0 && ::ftruncate(descriptor, std::ssize(bytes)) == 0);
  Require((!sync || ::fsync(descriptor) == 0) && std::fclose(stream_.release()) == 0);
}

Renaming Exchange(std::string& spare, const std::string& file) {
  return RenamingOf(SwapFiles(spare.c_str(), file.c_str()));
}

Renaming RenameUnlessTaken(const std::string& from, const std::string& to) {
  return RenamingOf(RenameExclusively(from.c_str(), to.c_str()));
}

void Rename(const std::string& from, const std::string& to) { std::filesystem::rename(from, to); }

bool MakeFolder(const std::string& path) { return std::filesystem::create_directory(path); }

std::error_code RemoveFile(const std::string& path) {
  return ::unlink(path.c_str()) == 0 ? std::error_code() : LastError();
}

std::error_code RemoveEmptyFolder(const std::string& path) {
  return ::rmdir(path.c_str()) == 0 ? std::error_code() : LastError();
}

struct HeldSignals::State {
  std::vector<int> held;
  sigset_t before;
};

HeldSignals::HeldSignals() : state_(std::make_unique<State>()) {
  sigset_t held;
  sigemptyset(&held);
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ}) {
    struct sigaction action{};
    if (::sigaction(signal, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) continue;
    sigaddset(&held, signal);
    state_->held.push_back(signal);
  }
  ::pthread_sigmask(SIG_BLOCK, &held, &state_->before);
}

HeldSignals::~HeldSignals() { ::pthread_sigmask(SIG_SETMASK, &state_->before, nullptr); }

bool HeldSignals::OneCame() const {
  sigset_t pending;
  sigpending(&pending);
  return std::ranges::any_of(state_->held, [&](int signal) { return sigismember(&pending, signal) == 1; });
}

}  // namespace plugcheck::platform
