#pragma once

#include <algorithm>
#include <cstddef>
#include <lazyplug/value.hpp>
#include <memory>
#include <new>
#include <type_traits>
#include <vector>

#include "interpreter.hpp"
#include "log_queue.hpp"

namespace lazyplug::python {

// What one call's arguments point to: memory, on the stack for all but long lists, and the Python objects
// and buffers that must stay put while the GIL is released.
class Scratch {
 public:
  Scratch() {}  // NOLINT: leaves `inline_` uninitialised
  Scratch(const Scratch&) = delete;
  ~Scratch() {
    for (Held* held = held_; held != nullptr; held = held->next) held->release(held->what);
  }

  // Uninitialised.
  template <class T>
  T* New(size_t count = 1) {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= kAlignment);
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer
    const size_t size = (sizeof(T) * count + kAlignment - 1) & ~(kAlignment - 1);
    if (size > left_) [[unlikely]] {
      Grow(size);
    }
    left_ -= size;
    return reinterpret_cast<T*>(std::exchange(next_, next_ + size));
  }

  Ref Keep(Object object) {
    auto* held = New<Held>();
    *held = {held_, [](void* what) { Py_DECREF(static_cast<PyObject*>(what)); }, object.ptr()};
    held_ = held;
    return object.release();
  }

  // For a value with an owner.
  lazyplug_value Keep(Value value) {
    auto* held = New<Held>();
    *held = {held_, [](void* what) { ReleaseWithGil(static_cast<lazyplug_owner*>(what)); },
             value.raw().owner};
    held_ = held;
    return std::move(value).Release();
  }

  // For an object with the buffer protocol. Null, with a Python exception pending, if it refuses.
  const Py_buffer* Buffer(Ref object, int flags) {
    auto* held = New<Held>();
    auto* buffer = New<Py_buffer>();
    if (GetBufferOf(object.ptr())(object.ptr(), buffer, flags) != 0) return nullptr;
    *held = {held_, [](void* what) { ReleaseBuffer(static_cast<Py_buffer*>(what)); }, buffer};
    held_ = held;
    return buffer;
  }

  // Set once a tensor on a device has been met; see device_call.hpp.
  Ref device_caller;
  bool device_caller_is_torch = false;

 private:
  static constexpr size_t kAlignment = 8;
  static constexpr size_t kInlineBytes = 2048;
  static constexpr size_t kBlockBytes = 32768;

  struct Held {
    Held* next;
    void (*release)(void* what);
    void* what;
  };

  [[gnu::noinline]] void Grow(size_t size) {
    left_ = std::max(size, kBlockBytes);
    next_ = blocks_.emplace_back(std::make_unique_for_overwrite<std::byte[]>(left_)).get();
  }

  alignas(kAlignment) std::byte inline_[kInlineBytes];
  std::byte* next_ = inline_;
  size_t left_ = kInlineBytes;
  Held* held_ = nullptr;
  std::vector<std::unique_ptr<std::byte[]>> blocks_;
};

}  // namespace lazyplug::python
