// What the tests need of the operating system. Each system has its file in `system`, and none uses lazyplug.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <vector>

namespace lazyplug::test {

namespace fs = std::filesystem;

// On Windows, GCC 12 does not read a plain string as UTF-8.
inline fs::path PathOf(const std::string& utf8) { return std::u8string(utf8.begin(), utf8.end()); }

// The file's name: "libSTEM.so", "libSTEM.dylib" or "STEM.dll".
std::string Library(const std::string& stem);
// Between the folders of LAZYPLUG_PATH.
std::string PathSeparator();

// Its name has a space and an accent. A process that a test starts of itself gets that test's folder.
fs::path MakeTemporaryFolder();
void RemoveTemporaryFolder(const fs::path& folder);
// By renaming, as an installer would, even if `target` is a library that is loaded.
void PutInPlace(const fs::path& draft, const fs::path& target);
// After its bytes were edited, makes a library one that the system will load.
void SignLibrary(const fs::path& library);
void SetWriteTime(const fs::path& file, int64_t ns_since_1970);
bool IsPrivate(const fs::path& file);
void LetOthersWrite(const fs::path& file);
// The names of the files in `folder` that this process opens during `work`.
std::set<std::string> FilesOpened(const fs::path& folder, const std::function<void()>& work);

// Each is false where the system has no such thing, or denies it to this user.
bool MakeSymlink(const fs::path& target, const fs::path& link);
bool MakeFifo(const fs::path& file);
bool GiveToAnotherUser(const fs::path& file);
bool WithFileSizeLimit(size_t bytes, const std::function<void()>& work);

// An empty value removes it.
void SetVariable(const char* name, const std::string& value);
// The libraries of this process, and perhaps other files, with `/` between folders.
std::vector<std::string> MappedFiles();
size_t CountDescriptors();
size_t HeapInUse();

int ProcessId();
bool IsRunning(int process);
// One that has ended and was not collected counts too.
bool HasWorkers();
// It waits for their end. Only Windows has it.
void KillWorkers();
// What the host says of a worker in which the plugin `fragile` has misbehaved in that way.
std::string DeathBy(const std::string& how);
// Whether `check` holds in each of `count` processes at once. With no fork, they run `test` up to this call.
bool HoldsInProcesses(const std::string& test, int count, const std::function<bool()>& check);
// How many the system may keep for locks: on Windows, one for each that two threads have met at.
size_t DescriptorsOfLocks();

// Whether starting a process, or loading one more library, takes milliseconds.
bool LoadsSlowly();

int CountThreadsNamed(const std::string& name);
void RunOnStackOf(size_t bytes, void (*work)());
// Where this thread may run. Empty if the system binds no threads.
std::vector<int> CpusOfThread();
void BindThread(const std::vector<int>& cpus);

}  // namespace lazyplug::test
