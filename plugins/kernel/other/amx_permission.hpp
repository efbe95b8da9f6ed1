#pragma once

namespace bundled::kernel::amx {

// Only Linux must be asked. Elsewhere this variant is loaded only if the system saves the tile registers.
inline bool TilesGranted() { return true; }

}  // namespace bundled::kernel::amx
