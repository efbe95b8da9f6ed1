#include <atomic>
#include <cstring>

#include "platform/child.hpp"
#include "platform/windows/wide.hpp"

namespace lazyplug::platform {
namespace {

// Windows gives such memory no number, so its first page holds one.
constexpr size_t kFirstPage = 4096;

// With no `size`, all of it.
char* MapView(const Descriptor& memory, size_t size) {
  return static_cast<char*>(
      windows::OrThrow(MapViewOfFile(windows::HandleOf(memory.number()), FILE_MAP_WRITE, 0, 0, size),
                       "cannot map shared memory"));
}

// What a view has that can be read.
size_t CommittedSize(char* view) {
  MEMORY_BASIC_INFORMATION region{};
  VirtualQuery(view, &region, sizeof region);
  if (region.State == MEM_COMMIT) return region.RegionSize;
  UnmapViewOfFile(view);
  throw std::system_error(std::make_error_code(std::errc::bad_file_descriptor), "this is no shared memory");
}

}  // namespace

SharedMemory::SharedMemory(size_t size)
    : descriptor_(windows::NumberOf(windows::OrThrow(
          CreateFileMappingW(INVALID_HANDLE_VALUE, nullptr, PAGE_READWRITE, (size + kFirstPage) >> 32,
                             static_cast<DWORD>(size + kFirstPage), nullptr),
          "cannot make shared memory"))),
      data_(MapView(descriptor_, 0) + kFirstPage),
      size_(size) {
  static std::atomic<uint64_t> count{0};
  const uint64_t identity = (uint64_t{GetCurrentProcessId()} << 40) + ++count;
  std::memcpy(data_ - kFirstPage, &identity, sizeof identity);
}

SharedMemory::SharedMemory(const Descriptor& received)
    : data_(MapView(received, 0) + kFirstPage), size_(CommittedSize(data_ - kFirstPage) - kFirstPage) {}

SharedMemory::~SharedMemory() { UnmapViewOfFile(data_ - kFirstPage); }

uint64_t SharedMemory::IdentityOf(const Descriptor& memory) {
  char* view = MapView(memory, kFirstPage);
  CommittedSize(view);
  uint64_t identity = 0;
  std::memcpy(&identity, view, sizeof identity);
  UnmapViewOfFile(view);
  return identity;
}

}  // namespace lazyplug::platform
