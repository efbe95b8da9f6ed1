// A tensor crosses with its strides as they are, so that a plugin finds the layouts and overlaps that it
// would have found in the host.
#pragma once

#include <lazyplug/plugin.h>

#include <cstddef>
#include <cstdint>
#include <optional>

namespace lazyplug::isolation {

// The bytes from a tensor's lowest element to past its highest. An empty tensor has none.
struct Reach {
  size_t before = 0;  // its first element
  size_t size = 0;
};

// Nothing if they would pass 2^62. The shape must be possible.
std::optional<Reach> ReachOf(const lazyplug_tensor& tensor);

inline char* FirstElement(const lazyplug_tensor& tensor) {
  return static_cast<char*>(tensor.data) + tensor.byte_offset;
}

enum class Gaps : uint8_t { kMayBeCopied, kMustStay };
// `from` and `to` are the first elements of two tensors with that layout. With kMayBeCopied, the work is
// bounded by the reach, however often the strides visit it.
void CopyElements(const lazyplug_tensor& layout, const char* from, char* to, Gaps gaps);

}  // namespace lazyplug::isolation
