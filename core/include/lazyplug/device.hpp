// For a host whose tensors are on a GPU or another device.
//
//   const lazyplug::DeviceScope scope(stream, allocate);
//   auto codes = encode(lazyplug::Tensor::View(pointer, {n}).On({LAZYPLUG_DEVICE_CUDA, 0}));
#pragma once

#include <functional>
#include <lazyplug/result.hpp>
#include <lazyplug/tensor.hpp>
#include <span>

namespace lazyplug {

// While it lives, this thread's calls with tensors on a device queue their work on `stream`, and get the
// memory of their results from `allocate`. Without one they use the default stream, and can make no tensor.
class DeviceScope {
 public:
  // Returns Tensor::Share(...).On(device), row-major and writable. It runs on the calling thread, and may
  // throw.
  using Allocator = std::function<Tensor(Device device, DType dtype, std::span<const int64_t> shape)>;

  explicit DeviceScope(void* stream, Allocator allocate = {}) noexcept;
  DeviceScope(const DeviceScope&) = delete;
  ~DeviceScope();

  void* stream() const noexcept { return stream_; }
  const Allocator& allocator() const noexcept { return allocate_; }

 private:
  void* stream_;
  Allocator allocate_;
  const DeviceScope* outer_;
};

}  // namespace lazyplug
