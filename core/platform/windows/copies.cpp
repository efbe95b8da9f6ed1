#include "platform/windows/copies.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <random>
#include <vector>

#include "base/text.hpp"
#include "platform/child.hpp"
#include "platform/windows/owner.hpp"
#include "platform/windows/wide.hpp"

namespace lazyplug::platform::windows {
namespace {

// Each copy is in a folder of its own, which is called PROCESS-NUMBER.
void SweepCopiesOfEndedProcesses(const std::string& home) {
  for (Directory folders(home); const char* name = folders.Next();) {
    const DWORD id = std::strtoul(name, nullptr, 10);
    if (id == 0) continue;
    const Descriptor process(NumberOf(OpenProcess(SYNCHRONIZE, FALSE, id)));
    const bool ended = process.number() < 0
                           ? GetLastError() == ERROR_INVALID_PARAMETER
                           : WaitForSingleObject(HandleOf(process.number()), 0) == WAIT_OBJECT_0;
    const std::string folder = base::Cat(home, "/", name);
    if (!ended || (GetFileAttributesW(SystemPath(folder).c_str()) & FILE_ATTRIBUTE_REPARSE_POINT) != 0)
      continue;
    for (Directory files(folder); const char* file = files.Next();)
      DeleteFileW(SystemPath(base::Cat(folder, "/", file)).c_str());
    RemoveDirectoryW(SystemPath(folder).c_str());
  }
}

}  // namespace

std::string CopyToLoad(const File& library, std::string_view name, std::error_code& error) {
  const std::string home =
      base::Cat(PlainPath(Filled([](wchar_t* into, DWORD size) { return GetTempPathW(size, into); })),
                "lazyplug-", UserId());
  CreateDirectoryW(SystemPath(home).c_str(), nullptr);
  if (static std::atomic<bool> swept{false}; !swept.exchange(true)) SweepCopiesOfEndedProcesses(home);

  const std::string folder = base::Cat(home, "/", GetCurrentProcessId(), "-", std::random_device()());
  std::string path = base::Cat(folder, "/", name);
  const Descriptor copy(CreateDirectoryW(SystemPath(folder).c_str(), nullptr)
                            ? NumberOf(CreateForThisUser(SystemPath(path)))
                            : -1);
  bool whole = copy.number() >= 0;
  std::vector<char> chunk(size_t{1} << 20);
  for (uint64_t at = 0; whole && at < library.size(); at += chunk.size()) {
    DWORD count = std::min<uint64_t>(chunk.size(), library.size() - at);
    whole = library.ReadAt(at, chunk.data(), count) &&
            WriteFile(HandleOf(copy.number()), chunk.data(), count, &count, nullptr);
  }
  if (!whole) error = LastError();
  return path;
}

}  // namespace lazyplug::platform::windows
