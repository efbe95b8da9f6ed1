// Threads, and the CPUs that they may run on.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace lazyplug::platform {

// As a debugger or a profiler shows it.
uint64_t ThreadId();
bool OnMainThread();

// Has `action` run when this thread ends, after the destructors of its thread-locals; not at process exit.
// The process has one such action, so every caller passes the same, after its first OfThisThread.
void AtThreadEnd(void (*action)());

// As if every other thread ran a full memory fence now. It is slow, so that they need none of their own.
void FenceOtherThreads();

// The CPUs that any thread of the process may use. Its main thread alone does not tell: OpenMP pins it.
std::vector<unsigned> UsableCpus();
// How many CPUs' worth of time a container allows, rounded up; nothing if there is no limit.
// `root` stands for "/", for tests.
std::optional<unsigned> CpuQuota(const std::string& root = "");

// It is given to Join once. The child of a fork cannot do that, and just forgets it.
struct Thread;

// A thread on `cpus` that takes none of the host's signals. Throws std::system_error if there is none to
// have.
Thread* StartWorker(const char* name, const std::vector<unsigned>& cpus, std::function<void()> work);
void Join(Thread* thread);

}  // namespace lazyplug::platform
