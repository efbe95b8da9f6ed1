#include "platform/threads.hpp"

#include <pthread.h>

#include <atomic>
#include <bit>
#include <numeric>

#include "platform/child.hpp"
#include "platform/openmp.hpp"
#include "platform/per_thread.hpp"
#include "platform/windows/wide.hpp"

extern "C" IMAGE_DOS_HEADER __ImageBase;  // of the program or DLL that holds this code

namespace lazyplug::platform {
namespace {

// Any thread may load a DLL, so only a program knows.
const DWORD kMainThread =
    GetModuleHandleW(nullptr) == reinterpret_cast<HMODULE>(&__ImageBase) ? GetCurrentThreadId() : 0;

struct Kept {
  void* object;
  void (*destroy)(void*);
  void (*at_end)() = nullptr;
};

DWORD KeptSlot() {
  static const DWORD slot = TlsAlloc();
  return slot;
}

std::atomic<bool> any_kept{false};

void NTAPI OnThreadEvent(void*, DWORD event, void*) {
  if (event != DLL_THREAD_DETACH || !any_kept) return;
  const auto* kept = static_cast<Kept*>(TlsGetValue(KeptSlot()));
  if (kept == nullptr) return;
  if (kept->at_end != nullptr) kept->at_end();
  TlsSetValue(KeptSlot(), nullptr);
  kept->destroy(kept->object);
  delete kept;
}

// The linker sorts these by name. The destructors of thread-locals run from .CRT$XLB.
[[gnu::section(".CRT$XLE"), gnu::used]] const PIMAGE_TLS_CALLBACK kThreadHook = &OnThreadEvent;

template <class Function>
Function* FindLoaded(const wchar_t* library, const char* name) {
  const HMODULE module = GetModuleHandleW(library);
  return module == nullptr
             ? nullptr
             : reinterpret_cast<Function*>(reinterpret_cast<void (*)()>(GetProcAddress(module, name)));
}

struct Start {
  std::function<void()> work;
  HANDLE known;  // set once the runtime knows the thread, and this is no longer needed
};

DWORD WINAPI RunThread(void* given) noexcept {
  Start& start = *static_cast<Start*>(given);
  const std::function<void()> work = std::exchange(start.work, nullptr);
  pthread_self();
  SetEvent(start.known);
  work();
  return 0;
}

}  // namespace

uint64_t ThreadId() { return GetCurrentThreadId(); }

bool OnMainThread() { return GetCurrentThreadId() == kMainThread; }

void* KeptForThisThread(void* (*make)(), void (*destroy)(void*)) {
  auto* kept = static_cast<Kept*>(TlsGetValue(KeptSlot()));
  if (kept == nullptr) {
    any_kept = true;
    TlsSetValue(KeptSlot(), kept = new Kept{make(), destroy});
  }
  return kept->object;
}

void AtThreadEnd(void (*action)()) { static_cast<Kept*>(TlsGetValue(KeptSlot()))->at_end = action; }

void FenceOtherThreads() { FlushProcessWriteBuffers(); }

// Only their number counts: StartWorker leaves the choice to Windows.
std::vector<unsigned> UsableCpus() {
  DWORD_PTR own = 0, all = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &own, &all);
  std::vector<unsigned> cpus(own != all ? std::popcount(own) : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS));
  std::iota(cpus.begin(), cpus.end(), 0U);
  return cpus;
}

std::optional<unsigned> CpuQuota(const std::string&) {
  JOBOBJECT_CPU_RATE_CONTROL_INFORMATION limit{};
  constexpr DWORD kCapped = JOB_OBJECT_CPU_RATE_CONTROL_ENABLE | JOB_OBJECT_CPU_RATE_CONTROL_HARD_CAP;
  if (!QueryInformationJobObject(nullptr, JobObjectCpuRateControlInformation, &limit, sizeof limit,
                                 nullptr) ||
      (limit.ControlFlags & kCapped) != kCapped)
    return std::nullopt;
  constexpr unsigned kWholeMachine = 10'000;
  return (limit.CpuRate * GetActiveProcessorCount(ALL_PROCESSOR_GROUPS) + kWholeMachine - 1) / kWholeMachine;
}

// Microsoft's runtime and Intel's have no such entry there.
bool RunOnOpenMpThreads(unsigned count, void (*work)(void* user), void* user) {
  const auto region =
      FindLoaded<void(void (*)(void*), void*, unsigned, unsigned)>(L"libgomp-1.dll", "GOMP_parallel");
  if (region != nullptr) region(work, user, count, 0);
  return region != nullptr;
}

// Exit kills a thread wherever it is, and a DLL's clean-up then takes a lock that MinGW's std::thread holds
// as it starts and ends. A plain thread's end takes that under the loader's lock, for which exit waits.
Thread* StartWorker(const char* name, const std::vector<unsigned>&, std::function<void()> work) {
  const std::wstring label = windows::Wide(name);
  const Descriptor known(windows::NumberOf(
      windows::OrThrow(CreateEventW(nullptr, TRUE, FALSE, nullptr), "cannot start a thread")));
  Start start{std::move(work), windows::HandleOf(known.number())};
  const HANDLE thread =
      windows::OrThrow(CreateThread(nullptr, 0, &RunThread, &start, 0, nullptr), "cannot start a thread");
  WaitForSingleObject(start.known, INFINITE);
  if (const auto describe =
          FindLoaded<HRESULT(HANDLE, const wchar_t*)>(L"kernelbase.dll", "SetThreadDescription"))
    describe(thread, label.c_str());
  return static_cast<Thread*>(thread);
}

void Join(Thread* thread) {
  WaitForSingleObject(thread, INFINITE);
  CloseHandle(thread);
}

}  // namespace lazyplug::platform
