#pragma once

#include <sys/syscall.h>
#include <unistd.h>

namespace bundled::kernel::amx {

// Linux hands out the tile registers on request, for the whole process. It refuses if it is older than 5.16,
// or if some thread has a signal stack too small to hold them.
inline bool TilesGranted() {
  constexpr int kRequestPermission = 0x1023;
  constexpr int kTileData = 18;
  static const bool granted = syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
  return granted;
}

}  // namespace bundled::kernel::amx
