#include "platform/threads.hpp"

#include <mach/mach.h>
#include <pthread.h>

#include <numeric>
#include <span>

#include "platform/posix/system.hpp"

extern "C" {  // which this header omits
#include <mach/thread_state.h>
}

// What the compiler calls for a thread-local with a destructor.
extern "C" void _tlv_atexit(void (*destroy)(void*), void* object);  // NOLINT(bugprone-reserved-identifier)

namespace lazyplug::platform {

uint64_t ThreadId() {
  uint64_t id = 0;
  pthread_threadid_np(nullptr, &id);
  return id;
}

bool OnMainThread() { return pthread_main_np() != 0; }

// The destructor of a pthread key would be too late: an earlier key frees the thread-locals that `action`
// uses.
void AtThreadEnd(void (*action)()) {
  if (!OnMainThread())
    _tlv_atexit([](void* set) { reinterpret_cast<void (*)()>(set)(); }, reinterpret_cast<void*>(action));
}

// To report a thread's registers, the kernel must take it off its CPU.
void FenceOtherThreads() {
  thread_act_array_t threads = nullptr;
  mach_msg_type_number_t count = 0;
  if (task_threads(mach_task_self(), &threads, &count) != KERN_SUCCESS) {
    // Far longer than a store stays in a CPU's buffer.
    return std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  for (const thread_act_t thread : std::span(threads, count)) {
    uintptr_t stack = 0, registers[128];
    size_t room = std::size(registers);
    thread_get_register_pointer_values(thread, &stack, &room, registers);
    mach_port_deallocate(mach_task_self(), thread);
  }
  vm_deallocate(mach_task_self(), reinterpret_cast<vm_address_t>(threads), count * sizeof *threads);
}

// macOS neither pins a thread nor rations a process.
std::vector<unsigned> UsableCpus() {
  std::vector<unsigned> cpus(std::thread::hardware_concurrency());
  std::iota(cpus.begin(), cpus.end(), 0U);
  return cpus;
}

std::optional<unsigned> CpuQuota(const std::string& /*root*/) { return std::nullopt; }

std::thread native::StartThread(const char* name, const std::vector<unsigned>& /*cpus*/,
                                std::function<void()> work) {
  return std::thread([name = std::string(name), work = std::move(work)] {
    pthread_setname_np(name.c_str());  // a thread can name only itself
    work();
  });
}

}  // namespace lazyplug::platform
