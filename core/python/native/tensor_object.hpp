// lazyplug.Tensor.
#pragma once

#include <lazyplug/tensor.hpp>
#include <lazyplug/value.hpp>
#include <span>

#include "dlpack.hpp"
#include "interpreter.hpp"

namespace lazyplug::python {

// A tensor with a share in its memory. It holds nothing of Python's, so any thread may destroy it.
class OwnedTensor {
 public:
  explicit OwnedTensor(const lazyplug_value& value)
      : raw_(*value.as.tensor), owner_(Value::Adopt(lazyplug_retain(value))) {}

  const lazyplug_tensor& raw() const { return raw_; }
  const lazyplug_value& owner() const { return owner_.raw(); }
  DType dtype() const { return {raw_.dtype.code, raw_.dtype.bits}; }
  std::span<const int64_t> shape() const { return {raw_.shape, static_cast<size_t>(raw_.ndim)}; }
  std::span<const int64_t> strides() const { return {raw_.strides, static_cast<size_t>(raw_.ndim)}; }
  bool read_only() const { return (raw_.flags & LAZYPLUG_TENSOR_READ_ONLY) != 0; }
  char* first() const { return static_cast<char*>(raw_.data) + raw_.byte_offset; }

  // The same memory as another dtype of the same size.
  OwnedTensor As(DType dtype) const {
    OwnedTensor view = *this;
    view.raw_.dtype = {dtype.code, dtype.bits, 1};
    return view;
  }
  OwnedTensor ReadOnly() const {
    OwnedTensor view = *this;
    view.raw_.flags |= LAZYPLUG_TENSOR_READ_ONLY;
    return view;
  }
  // The consumer calls the deleter.
  dlpack::Versioned* Export() const;

 private:
  lazyplug_tensor raw_;
  Value owner_;
};

// Row-major, writable and aligned.
OwnedTensor CopyOf(const OwnedTensor& tensor);
void CopyBack(const OwnedTensor& copy, const OwnedTensor& original);

// As the struct module spells it; null if it has no such type.
const char* BufferFormat(DType dtype);

void BindTensor(Ref module);

}  // namespace lazyplug::python
