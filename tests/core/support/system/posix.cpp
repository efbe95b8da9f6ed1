// What Linux and macOS do alike.
#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <map>

#include "core/support/system.hpp"

namespace lazyplug::test {

std::string PathSeparator() { return ":"; }

fs::path MakeTemporaryFolder() {
  std::string pattern = fs::canonical(fs::temp_directory_path()) / "lazyplug tést XXXXXX";
  return mkdtemp(pattern.data());
}

void RemoveTemporaryFolder(const fs::path& folder) { fs::remove_all(folder); }

void PutInPlace(const fs::path& draft, const fs::path& target) { fs::rename(draft, target); }

void SetWriteTime(const fs::path& file, int64_t ns_since_1970) {
  const timespec time = {ns_since_1970 / 1'000'000'000, ns_since_1970 % 1'000'000'000};
  const timespec times[] = {time, time};
  utimensat(AT_FDCWD, file.c_str(), times, 0);
}

bool IsPrivate(const fs::path& file) {
  return fs::status(file).permissions() == (fs::perms::owner_read | fs::perms::owner_write);
}

void LetOthersWrite(const fs::path& file) {
  fs::permissions(file, fs::perms::group_write, fs::perm_options::add);
}

bool MakeSymlink(const fs::path& target, const fs::path& link) {
  fs::create_symlink(target, link);
  return true;
}

bool MakeFifo(const fs::path& file) { return mkfifo(file.c_str(), 0600) == 0; }

bool GiveToAnotherUser(const fs::path& file) { return chown(file.c_str(), getuid() + 1, getgid()) == 0; }

bool WithFileSizeLimit(size_t bytes, const std::function<void()>& work) {
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{bytes, before.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  work();
  setrlimit(RLIMIT_FSIZE, &before);
  return true;
}

void SetVariable(const char* name, const std::string& value) {
  value.empty() ? unsetenv(name) : setenv(name, value.c_str(), 1);
}

size_t CountDescriptors() { return std::distance(fs::directory_iterator("/dev/fd"), {}); }

int ProcessId() { return getpid(); }

bool HasWorkers() { return waitpid(-1, nullptr, WNOHANG) != -1; }

std::string DeathBy(const std::string& how) {
  const std::map<std::string, std::string> signals = {
      {"segfault", "SIGSEGV"}, {"abort", "SIGABRT"}, {"kill", "SIGKILL"}};
  return "was killed by " + signals.at(how);
}

bool HoldsInProcesses(const std::string&, int count, const std::function<bool()>& check) {
  for (int i = 0; i < count; ++i) {
    if (fork() == 0) _exit(check() ? 0 : 1);
  }
  for (int status = 0; wait(&status) > 0;) count -= status == 0 ? 1 : 0;
  return count == 0;
}

void RunOnStackOf(size_t bytes, void (*work)()) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, bytes);
  pthread_t thread{};
  auto run = [](void* given) -> void* { return (*static_cast<void (**)()>(given))(), nullptr; };
  if (pthread_create(&thread, &attributes, run, static_cast<void*>(&work)) != 0) std::abort();
  pthread_join(thread, nullptr);
}

}  // namespace lazyplug::test
