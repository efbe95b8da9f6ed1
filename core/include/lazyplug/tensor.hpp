// Tensors as arguments and results.
#pragma once

#include <lazyplug/plugin.h>

#include <concepts>
#include <lazyplug/detail/owner.hpp>
#include <lazyplug/value.hpp>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace lazyplug {

struct DType {
  uint8_t code = LAZYPLUG_DTYPE_FLOAT;
  uint8_t bits = 32;

  friend bool operator==(DType, DType) = default;
  constexpr size_t size() const noexcept { return bits / 8U; }
  // As signatures and NumPy spell it: "float32".
  std::string name() const {
    constexpr const char* kFamilies[] = {"int", "uint", "float", "opaque", "bfloat", "complex"};
    if (code == LAZYPLUG_DTYPE_BOOL) return "bool";
    if (code > LAZYPLUG_DTYPE_BOOL) return "DLPack type " + std::to_string(code);
    return kFamilies[code] + std::to_string(bits);
  }
};

inline constexpr DType kBool{LAZYPLUG_DTYPE_BOOL, 8};
inline constexpr DType kInt8{LAZYPLUG_DTYPE_INT, 8};
inline constexpr DType kInt16{LAZYPLUG_DTYPE_INT, 16};
inline constexpr DType kInt32{LAZYPLUG_DTYPE_INT, 32};
inline constexpr DType kInt64{LAZYPLUG_DTYPE_INT, 64};
inline constexpr DType kUint8{LAZYPLUG_DTYPE_UINT, 8};
inline constexpr DType kUint16{LAZYPLUG_DTYPE_UINT, 16};
inline constexpr DType kUint32{LAZYPLUG_DTYPE_UINT, 32};
inline constexpr DType kUint64{LAZYPLUG_DTYPE_UINT, 64};
inline constexpr DType kFloat16{LAZYPLUG_DTYPE_FLOAT, 16};
inline constexpr DType kBfloat16{LAZYPLUG_DTYPE_BFLOAT, 16};
inline constexpr DType kFloat32{LAZYPLUG_DTYPE_FLOAT, 32};
inline constexpr DType kFloat64{LAZYPLUG_DTYPE_FLOAT, 64};
inline constexpr DType kComplex64{LAZYPLUG_DTYPE_COMPLEX, 64};
inline constexpr DType kComplex128{LAZYPLUG_DTYPE_COMPLEX, 128};

// Where a tensor's memory is. The types are DLPack's.
struct Device {
  int32_t type = LAZYPLUG_DEVICE_CPU;
  int32_t id = 0;

  friend bool operator==(Device, Device) = default;
};

namespace detail {
template <class T>
  requires std::is_arithmetic_v<T>
inline constexpr DType kDTypeOf = {static_cast<uint8_t>(std::is_same_v<T, bool>       ? LAZYPLUG_DTYPE_BOOL
                                                        : std::is_floating_point_v<T> ? LAZYPLUG_DTYPE_FLOAT
                                                        : std::is_signed_v<T>         ? LAZYPLUG_DTYPE_INT
                                                                                      : LAZYPLUG_DTYPE_UINT),
                                   sizeof(T) * 8};

// A lazyplug_tensor with the arrays that it points to. No strides means row-major.
struct TensorLayout {
  TensorLayout(const void* data, DType dtype, std::vector<int64_t> extents, std::vector<int64_t> steps,
               uint64_t flags)
      : shape(std::move(extents)), strides(std::move(steps)) {
    if (strides.empty()) {
      strides.resize(shape.size());
      uint64_t step = 1;  // may wrap only when there are no elements
      for (size_t axis = shape.size(); axis-- > 0; step *= static_cast<uint64_t>(shape[axis])) {
        strides[axis] = static_cast<int64_t>(step);
      }
    }
    if (strides.size() != shape.size()) Throw({ErrorCode::kInvalidArgument, "give one stride per axis"});
    tensor.data = const_cast<void*>(data);
    tensor.device_type = LAZYPLUG_DEVICE_CPU;
    tensor.ndim = static_cast<int32_t>(shape.size());
    tensor.dtype = {dtype.code, dtype.bits, 1};
    tensor.shape = shape.data();
    tensor.strides = strides.data();
    tensor.flags = flags;
  }
  TensorLayout(const TensorLayout&) = delete;

  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
  lazyplug_tensor tensor{};
  std::shared_ptr<const void> keep_alive;
};
}  // namespace detail

// `tensor` in a signature. Copies share the memory. A result owns its memory, and outlives its registry;
// an argument or a View only borrows it.
class Tensor {
 public:
  // No tensor: only good for assigning to.
  Tensor() = default;
  explicit operator bool() const noexcept { return value_.raw().kind == LAZYPLUG_TENSOR; }

  // Looks at the caller's memory, read-only if T is const. Strides count elements; none means row-major.
  // It is for arguments: a function cannot return one of its own.
  // The dtype is a template parameter only so that a shape in braces is never taken for one.
  template <class T, std::same_as<DType> D>
  static Tensor View(T* data, D dtype, std::vector<int64_t> shape, std::vector<int64_t> strides = {}) {
    return Make(nullptr, data, dtype, std::move(shape), std::move(strides), LAZYPLUG_TENSOR_BORROWED);
  }
  template <class T>
  static Tensor View(T* data, std::vector<int64_t> shape, std::vector<int64_t> strides = {}) {
    return View(data, detail::kDTypeOf<std::remove_const_t<T>>, std::move(shape), std::move(strides));
  }
  // The same for memory that lasts as long as `keep_alive`, which may be null for static data. It can be a
  // result.
  template <class T>
  static Tensor Share(std::shared_ptr<const void> keep_alive, T* data, DType dtype,
                      std::vector<int64_t> shape, std::vector<int64_t> strides = {}) {
    return Make(std::move(keep_alive), data, dtype, std::move(shape), std::move(strides), 0);
  }

  // The same, for memory that is on that device: Tensor::View(pointer, {n}).On({LAZYPLUG_DEVICE_CUDA, 0}).
  Tensor On(Device device) const {
    Tensor placed = Make(std::make_shared<Value>(value_), const_cast<void*>(data()), dtype(),
                         {shape().begin(), shape().end()}, {strides().begin(), strides().end()}, raw().flags);
    auto& tensor = const_cast<lazyplug_tensor&>(placed.raw());
    tensor.device_type = device.type;
    tensor.device_id = device.id;
    if (value_.raw().owner == nullptr) tensor.flags |= LAZYPLUG_TENSOR_BORROWED;
    return placed;
  }

  const lazyplug_tensor& raw() const noexcept { return *value_.raw().as.tensor; }
  Device device() const noexcept { return {raw().device_type, raw().device_id}; }
  DType dtype() const noexcept { return {raw().dtype.code, raw().dtype.bits}; }
  size_t ndim() const noexcept { return static_cast<size_t>(raw().ndim); }
  std::span<const int64_t> shape() const noexcept { return {raw().shape, ndim()}; }
  std::span<const int64_t> strides() const noexcept { return {raw().strides, ndim()}; }
  bool read_only() const noexcept { return (raw().flags & LAZYPLUG_TENSOR_READ_ONLY) != 0; }

  // The number of elements.
  int64_t size() const noexcept {
    uint64_t count = 1;
    for (int64_t extent : shape()) count *= static_cast<uint64_t>(extent);
    return static_cast<int64_t>(count);
  }
  // Row-major with no gaps.
  bool contiguous() const noexcept {
    if (size() == 0) return true;
    int64_t step = 1;
    for (size_t axis = ndim(); axis-- > 0; step *= shape()[axis]) {
      if (shape()[axis] != 1 && strides()[axis] != step) return false;
    }
    return true;
  }
  // The first element. T is not checked against dtype().
  template <class T = void>
  const T* data() const noexcept {
    return reinterpret_cast<const T*>(static_cast<const char*>(raw().data) + raw().byte_offset);
  }

 private:
  friend struct detail::Convert<Tensor>;

  template <class T>
  static Tensor Make(std::shared_ptr<const void> keep_alive, T* data, DType dtype, std::vector<int64_t> shape,
                     std::vector<int64_t> strides, uint64_t flags) {
    if (std::is_const_v<T>) flags |= LAZYPLUG_TENSOR_READ_ONLY;
    auto* owner =
        new detail::Owned<detail::TensorLayout>(data, dtype, std::move(shape), std::move(strides), flags);
    owner->payload.keep_alive = std::move(keep_alive);
    Tensor made;
    made.value_ = Value::Adopt({LAZYPLUG_TENSOR, 0, {.tensor = &owner->payload.tensor}, 0, owner});
    return made;
  }

  Value value_;
};

// `mut tensor` in a signature. A call refuses one that is read-only.
class MutableTensor : public Tensor {
 public:
  MutableTensor() = default;
  explicit MutableTensor(Tensor tensor) noexcept : Tensor(std::move(tensor)) {}

  template <class T = void>
  T* data() const noexcept {
    return const_cast<T*>(Tensor::data<T>());
  }
};

}  // namespace lazyplug
