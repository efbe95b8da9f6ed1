#include "platform/threads.hpp"

#include <dlfcn.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <fstream>

#include "platform/file.hpp"
#include "platform/posix/system.hpp"

namespace lazyplug::platform {
namespace {

// Under OMP_PROC_BIND the runtime pins the main thread as it loads, and alone knows what was allowed before.
void AddOpenMpPlaces(cpu_set_t& cpus) {
  const auto count_places = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "omp_get_num_places"));
  const auto count_cpus = reinterpret_cast<int (*)(int)>(dlsym(RTLD_DEFAULT, "omp_get_place_num_procs"));
  const auto list_cpus = reinterpret_cast<void (*)(int, int*)>(dlsym(RTLD_DEFAULT, "omp_get_place_proc_ids"));
  if (count_places == nullptr || count_cpus == nullptr || list_cpus == nullptr) return;
  for (int place = 0; place < count_places(); ++place) {
    std::vector<int> ids(count_cpus(place));
    list_cpus(place, ids.data());
    for (const int cpu : ids) CPU_SET(cpu, &cpus);
  }
}

// Version 2 has "QUOTA PERIOD" in one file, version 1 a file for each. No limit is "max", or -1.
std::optional<unsigned> QuotaOfGroup(const std::string& folder) {
  int64_t quota = 0, period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::optional<unsigned>((quota - 1) / period + 1) : std::nullopt;
}

}  // namespace

uint64_t ThreadId() { return static_cast<uint64_t>(syscall(SYS_gettid)); }

bool OnMainThread() { return syscall(SYS_gettid) == getpid(); }

void AtThreadEnd(void (*action)()) {
  static pthread_key_t key;
  static pthread_once_t once = PTHREAD_ONCE_INIT;  // unlike a static's guard, it survives a fork
  pthread_once(&once,
               [] { pthread_key_create(&key, [](void* set) { reinterpret_cast<void (*)()>(set)(); }); });
  pthread_setspecific(key, reinterpret_cast<void*>(action));
}

void FenceOtherThreads() {
  auto barrier = [](int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; };
  if (barrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) && barrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) return;
  // Far longer than a store stays in a CPU's buffer.
  std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

std::vector<unsigned> UsableCpus() {
  cpu_set_t all{};
  auto add_those_of = [&](pid_t thread) {
    if (cpu_set_t own; sched_getaffinity(thread, sizeof own, &own) == 0) CPU_OR(&all, &all, &own);
  };
  add_those_of(0);
  if (CPU_COUNT(&all) < sysconf(_SC_NPROCESSORS_ONLN)) {
    add_those_of(getpid());
    Directory threads("/proc/self/task");
    while (const char* name = threads.Next()) {
      pid_t thread = 0;
      std::from_chars(name, name + std::strlen(name), thread);
      add_those_of(thread);
    }
    // Asking starts the runtime, so only if it was told to bind.
    for (const char* variable : {"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"}) {
      if (secure_getenv(variable) != nullptr) AddOpenMpPlaces(all);
    }
  }
  std::vector<unsigned> cpus;
  for (unsigned cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &all)) cpus.push_back(cpu);
  }
  return cpus;
}

std::optional<unsigned> CpuQuota(const std::string& root) {
  std::optional<unsigned> least;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    const std::string mount = root + (controllers.empty() ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu");
    // Each ancestor's limit binds too. A container may see its own group at the top, under the host's path.
    for (path += '/'; path.starts_with('/');) {
      path.resize(path.rfind('/'));
      if (const std::optional<unsigned> quota = QuotaOfGroup(mount + path))
        least = std::min(*quota, least.value_or(*quota));
    }
  }
  return least;
}

std::thread native::StartThread(const char* name, const std::vector<unsigned>& cpus,
                                std::function<void()> work) {
  std::thread worker(std::move(work));
  pthread_setname_np(worker.native_handle(), name);
  cpu_set_t allowed{};
  for (const unsigned cpu : cpus) CPU_SET(cpu, &allowed);
  pthread_setaffinity_np(worker.native_handle(), sizeof allowed, &allowed);
  return worker;
}

}  // namespace lazyplug::platform
