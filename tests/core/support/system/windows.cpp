#include <windows.h>
// They need <windows.h> first.
#include <aclapi.h>
#include <malloc.h>
#include <psapi.h>
#include <sddl.h>
#include <tlhelp32.h>

#include <cstdlib>
#include <map>
#include <memory>
#include <random>

#include "core/support/system.hpp"

// This program's slot for the function, through which lazyplug calls it too.
extern "C" decltype(&CreateFileW) __imp_CreateFileW;

namespace lazyplug::test {
namespace {

using Owned = std::unique_ptr<void, decltype([](HANDLE handle) { CloseHandle(handle); })>;

constexpr char kFolderVariable[] = "TEST_FOLDER";
const bool started_by_a_test = std::getenv(kFolderVariable) != nullptr;

void Check(bool succeeded, const std::string& what) {
  if (!succeeded) throw std::system_error(static_cast<int>(GetLastError()), std::system_category(), what);
}

std::string RandomName() { return std::to_string(std::random_device()()); }

}  // namespace

std::string Library(const std::string& stem) { return stem + ".dll"; }

std::string PathSeparator() { return ";"; }

// A library cannot be deleted while it is loaded, so each test sweeps up after those that have ended.
fs::path MakeTemporaryFolder() {
  if (started_by_a_test) return _wgetenv(fs::path(kFolderVariable).c_str());
  const fs::path all = fs::temp_directory_path() / u8"lazyplug tést";
  fs::create_directory(all);
  const std::string own = std::to_string(ProcessId()) + "-";
  for (const fs::path& left : std::vector<fs::path>(fs::directory_iterator(all), {})) {
    // It takes the folder first: remove_all can loop for ever if another process is removing the same one.
    const fs::path taken = all / (own + RandomName());
    std::error_code locked;
    if (!IsRunning(std::stoi(left.filename())) && MoveFileW(left.c_str(), taken.c_str()))
      fs::remove_all(taken, locked);
  }
  wchar_t without_short_names[MAX_PATH];
  Check(GetLongPathNameW(all.c_str(), without_short_names, MAX_PATH) > 0, all.string());
  const fs::path folder = fs::path(without_short_names) / (own + RandomName());
  fs::create_directory(folder);
  SetVariable(kFolderVariable, folder.string());
  return folder;
}

void RemoveTemporaryFolder(const fs::path& folder) {
  if (std::error_code locked; !started_by_a_test) fs::remove_all(folder, locked);
}

// Nothing can take the place of a file that is in use, but that file can be renamed.
void PutInPlace(const fs::path& draft, const fs::path& target) {
  if (MoveFileExW(draft.c_str(), target.c_str(), MOVEFILE_REPLACE_EXISTING)) return;
  const fs::path aside = fs::path(target) += "." + RandomName() + ".old";
  Check(MoveFileW(target.c_str(), aside.c_str()), "cannot move " + target.string() + " aside");
  Check(MoveFileW(draft.c_str(), target.c_str()), "cannot replace " + target.string());
}

void SignLibrary(const fs::path&) {}

void SetWriteTime(const fs::path& file, int64_t ns_since_1970) {
  const uint64_t ticks = ns_since_1970 / 100 + 116'444'736'000'000'000;  // of 100 ns, since 1601
  const FILETIME time = {static_cast<DWORD>(ticks), static_cast<DWORD>(ticks >> 32)};
  const Owned open(CreateFileW(file.c_str(), FILE_WRITE_ATTRIBUTES, 7, nullptr, OPEN_EXISTING, 0, nullptr));
  Check(SetFileTime(open.get(), nullptr, nullptr, &time), file.string());
}

bool IsPrivate(const fs::path& file) {
  char descriptor[4096];
  DWORD size = 0;
  char* rights = nullptr;
  Check(GetFileSecurityW(file.c_str(), DACL_SECURITY_INFORMATION, descriptor, sizeof descriptor, &size) &&
            ConvertSecurityDescriptorToStringSecurityDescriptorA(descriptor, SDDL_REVISION_1,
                                                                 DACL_SECURITY_INFORMATION, &rights, nullptr),
        file.string());
  const std::string text = rights;
  LocalFree(rights);
  // Everyone, those who have logged on, and the users' group.
  return text.find(";WD)") == text.npos && text.find(";AU)") == text.npos && text.find(";BU)") == text.npos;
}

void LetOthersWrite(const fs::path& file) {
  void* descriptor = nullptr;
  Check(ConvertStringSecurityDescriptorToSecurityDescriptorW(L"D:(A;;FA;;;WD)", SDDL_REVISION_1, &descriptor,
                                                             nullptr) &&
            SetFileSecurityW(file.c_str(), DACL_SECURITY_INFORMATION, descriptor),
        file.string());
  LocalFree(descriptor);
}

std::set<std::string> FilesOpened(const fs::path& folder, const std::function<void()>& work) {
  static const auto real = __imp_CreateFileW;
  static std::vector<fs::path> files;
  files.clear();
  DWORD protection = 0;
  Check(VirtualProtect(&__imp_CreateFileW, sizeof real, PAGE_READWRITE, &protection), "the table of imports");
  __imp_CreateFileW = [](const wchar_t* name, DWORD access, DWORD sharing, SECURITY_ATTRIBUTES* security,
                         DWORD disposition, DWORD flags, HANDLE model) {
    if ((access & (GENERIC_READ | FILE_READ_DATA)) != 0) files.emplace_back(name);
    return real(name, access, sharing, security, disposition, flags, model);
  };
  work();
  __imp_CreateFileW = real;
  std::set<std::string> names;
  for (const fs::path& file : files) {
    if (file.parent_path().filename() == folder.filename()) names.insert(file.filename().string());
  }
  return names;
}

// It takes developer mode. Wine 8 reports success, and makes nothing.
bool MakeSymlink(const fs::path& target, const fs::path& link) {
  const DWORD kind = fs::is_directory(link.parent_path() / target) ? SYMBOLIC_LINK_FLAG_DIRECTORY : 0;
  return CreateSymbolicLinkW(link.c_str(), fs::path(target).make_preferred().c_str(),
                             kind | SYMBOLIC_LINK_FLAG_ALLOW_UNPRIVILEGED_CREATE) &&
         GetFileAttributesW(link.c_str()) != INVALID_FILE_ATTRIBUTES;
}

bool MakeFifo(const fs::path&) { return false; }

bool GiveToAnotherUser(const fs::path&) { return false; }

bool WithFileSizeLimit(size_t, const std::function<void()>&) { return false; }

void SetVariable(const char* name, const std::string& value) {
  _wputenv_s(fs::path(name).c_str(), PathOf(value).c_str());
}

std::vector<std::string> MappedFiles() {
  std::vector<HMODULE> modules(4096);
  DWORD bytes = 0;
  Check(EnumProcessModules(GetCurrentProcess(), modules.data(), 4096 * sizeof(HMODULE), &bytes), "modules");
  modules.resize(bytes / sizeof(HMODULE));
  std::vector<std::string> files;
  for (const HMODULE module : modules) {
    std::wstring name(4096, L'\0');
    name.resize(GetModuleFileNameW(module, name.data(), 4096));
    files.push_back(fs::path(name.substr(name.starts_with(LR"(\\?\)") ? 4 : 0)).generic_string());
  }
  return files;
}

// Wine's GetProcessHandleCount gives 0. Handles are the lowest multiples of four that are free.
size_t CountDescriptors() {
  size_t count = 0;
  DWORD flags = 0;
  for (uintptr_t number = 4; number < 8192; number += 4)
    count += GetHandleInformation(reinterpret_cast<HANDLE>(number), &flags) ? 1 : 0;
  return count;
}

size_t HeapInUse() {
  const auto heap = reinterpret_cast<HANDLE>(_get_heap_handle());
  size_t bytes = 0;
  HeapLock(heap);
  for (PROCESS_HEAP_ENTRY block{}; HeapWalk(heap, &block);)
    bytes += (block.wFlags & PROCESS_HEAP_ENTRY_BUSY) != 0 ? block.cbData : 0;
  HeapUnlock(heap);
  return bytes;
}

int ProcessId() { return static_cast<int>(GetCurrentProcessId()); }

bool IsRunning(int process) {
  const Owned open(OpenProcess(SYNCHRONIZE, FALSE, process));
  return open && WaitForSingleObject(open.get(), 0) == WAIT_TIMEOUT;
}

static std::vector<DWORD> Workers() {
  std::vector<DWORD> workers;
  const Owned all(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
  PROCESSENTRY32W process{sizeof process};
  for (bool more = Process32FirstW(all.get(), &process); more; more = Process32NextW(all.get(), &process)) {
    if (process.th32ParentProcessID == GetCurrentProcessId() && fs::path(process.szExeFile) == "worker.exe")
      workers.push_back(process.th32ProcessID);
  }
  return workers;
}

bool HasWorkers() { return !Workers().empty(); }

void KillWorkers() {
  for (const DWORD id : Workers()) {
    const Owned worker(OpenProcess(PROCESS_TERMINATE | SYNCHRONIZE, FALSE, id));
    TerminateProcess(worker.get(), 9);
    WaitForSingleObject(worker.get(), INFINITE);
  }
}

std::string DeathBy(const std::string& how) {
  const std::map<std::string, std::string> deaths = {
      {"segfault", "0xC0000005"}, {"abort", "exited with status 3"}, {"kill", "exited with status 9"}};
  return deaths.at(how);
}

bool HoldsInProcesses(const std::string& test, int count, const std::function<bool()>& check) {
  if (started_by_a_test) std::_Exit(check() ? 42 : 1);
  wchar_t program[4096];
  GetModuleFileNameW(nullptr, program, 4096);
  std::vector<Owned> processes;
  for (int i = 0; i < count; ++i) {
    std::wstring command = fs::path("test --gtest_brief=1 --gtest_filter=" + test);
    STARTUPINFOW startup{sizeof startup};
    PROCESS_INFORMATION started{};
    Check(CreateProcessW(program, command.data(), nullptr, nullptr, FALSE, 0, nullptr, nullptr, &startup,
                         &started),
          test);
    CloseHandle(started.hThread);
    processes.emplace_back(started.hProcess);
  }
  for (const Owned& process : processes) {
    DWORD status = 0;
    WaitForSingleObject(process.get(), INFINITE);
    count -= GetExitCodeProcess(process.get(), &status) && status == 42 ? 1 : 0;
  }
  return count == 0;
}

size_t DescriptorsOfLocks() { return 8; }

bool LoadsSlowly() { return true; }

int CountThreadsNamed(const std::string& name) {
  // MinGW 10 does not declare it.
  const auto describe = reinterpret_cast<HRESULT (*)(HANDLE, wchar_t**)>(
      reinterpret_cast<void (*)()>(GetProcAddress(GetModuleHandleW(L"kernelbase"), "GetThreadDescription")));
  const Owned all(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0));
  THREADENTRY32 thread{sizeof thread};
  int count = 0;
  for (bool more = Thread32First(all.get(), &thread); more; more = Thread32Next(all.get(), &thread)) {
    if (thread.th32OwnerProcessID != GetCurrentProcessId()) continue;
    const Owned open(OpenThread(THREAD_QUERY_LIMITED_INFORMATION, FALSE, thread.th32ThreadID));
    wchar_t* own = nullptr;
    count += SUCCEEDED(describe(open.get(), &own)) && fs::path(own) == name ? 1 : 0;
    LocalFree(own);
  }
  return count;
}

void RunOnStackOf(size_t bytes, void (*work)()) {
  auto run = [](void* given) -> DWORD { return (*static_cast<void (**)()>(given))(), 0; };
  const Owned thread(CreateThread(nullptr, bytes, run, &work, STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr));
  Check(WaitForSingleObject(thread.get(), INFINITE) == WAIT_OBJECT_0, "a thread");
}

std::vector<int> CpusOfThread() {
  GROUP_AFFINITY allowed{};
  GetThreadGroupAffinity(GetCurrentThread(), &allowed);
  std::vector<int> cpus;
  for (int cpu = 0; cpu < 64; ++cpu) {
    if ((allowed.Mask >> cpu & 1) != 0) cpus.push_back(cpu);
  }
  return cpus;
}

void BindThread(const std::vector<int>& cpus) {
  DWORD_PTR allowed = 0;
  for (const int cpu : cpus) allowed |= DWORD_PTR{1} << cpu;
  Check(SetThreadAffinityMask(GetCurrentThread(), allowed) != 0, "affinity");
}

}  // namespace lazyplug::test
