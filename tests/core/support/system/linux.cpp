#include <malloc.h>
#include <sched.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <fstream>

#include "core/support/system.hpp"

namespace lazyplug::test {

std::string Library(const std::string& stem) { return "lib" + stem + ".so"; }

void SignLibrary(const fs::path&) {}

std::set<std::string> FilesOpened(const fs::path& folder, const std::function<void()>& work) {
  const int watch = inotify_init1(IN_NONBLOCK);
  if (inotify_add_watch(watch, folder.c_str(), IN_OPEN) < 0)
    throw std::system_error(errno, std::generic_category(), "inotify");
  work();
  std::set<std::string> names;
  alignas(inotify_event) char events[1 << 16];
  const ssize_t size = read(watch, events, sizeof events);
  for (ssize_t at = 0; at < size;) {
    const auto* event = reinterpret_cast<const inotify_event*>(events + at);
    if (event->len > 0) names.insert(event->name);
    at += static_cast<ssize_t>(sizeof *event + event->len);
  }
  close(watch);
  return names;
}

std::vector<std::string> MappedFiles() {
  std::vector<std::string> files;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (const size_t at = line.find('/'); at != std::string::npos) files.push_back(line.substr(at));
  }
  return files;
}

size_t HeapInUse() { return mallinfo2().uordblks; }

bool IsRunning(int process) {
  std::string status;
  std::getline(std::ifstream("/proc/" + std::to_string(process) + "/status"), status, '\0');
  return !status.empty() && status.find("zombie") == std::string::npos;
}

size_t DescriptorsOfLocks() { return 0; }

bool LoadsSlowly() { return false; }

int CountThreadsNamed(const std::string& name) {
  int count = 0;
  for (const auto& task : fs::directory_iterator("/proc/self/task")) {
    std::string own;
    std::getline(std::ifstream(task.path() / "comm"), own);
    count += own == name ? 1 : 0;
  }
  return count;
}

std::vector<int> CpusOfThread() {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) cpus.push_back(cpu);
  }
  return cpus;
}

void BindThread(const std::vector<int>& cpus) {
  cpu_set_t allowed{};
  for (const int cpu : cpus) CPU_SET(cpu, &allowed);
  sched_setaffinity(0, sizeof allowed, &allowed);
}

}  // namespace lazyplug::test
