// For long lists of PyTorch's tensors. Through Python, looking at a tensor and marking it as
// written costs more than all the rest of a call, so these go to the C++ functions that PyTorch's libraries
// export.
#pragma once

#include <atomic>

#include "dlpack.hpp"
#include "object.hpp"

namespace lazyplug::python {

class TorchShortcuts {
 public:
  static constexpr size_t kLongList = 32;

  // Null if this PyTorch lacks any of them.
  static const TorchShortcuts* Find(Ref tensor) {
    static std::atomic<const TorchShortcuts*> found{nullptr};
    if (found == nullptr)
      found = new TorchShortcuts(Import("lazyplug._torch_shortcuts").call("find", tensor));
    const TorchShortcuts* shortcuts = found;
    return shortcuts->offset_ != 0 ? shortcuts : nullptr;
  }

  // Not a subclass, which may answer otherwise. The other methods need this.
  bool IsPlain(Ref object) const { return object.type().is(tensor_) || object.type().is(parameter_); }

  bool IsNeg(Ref tensor) const { return is_neg_(Unwrap(tensor)); }
  bool RequiresGrad(Ref tensor) const { return requires_grad_(*Unwrap(tensor)); }
  // False if it is no dense tensor.
  bool View(Ref tensor, dlpack::Tensor& view) const try {
    view_(Unwrap(tensor), &view);
    return true;
  } catch (const std::exception&) {
    return false;
  }
  void MarkWritten(Ref tensor) const {
    if (!is_inference_(Unwrap(tensor))) bump_version_(Unwrap(tensor));
  }

 private:
  using Impl = const void*;  // an at::Tensor is one pointer to a c10::TensorImpl

  explicit TorchShortcuts(Ref found) {
    if (found.is_none()) return;
    const auto set = [&]<class Function>(Function& function, size_t index) {
      function = reinterpret_cast<Function>(IntegerOf(ItemOf(found, index)));
    };
    tensor_ = ItemOf(found, 0);
    parameter_ = ItemOf(found, 1);
    offset_ = IntegerOf(ItemOf(found, 2));
    set(is_neg_, 3);
    set(is_inference_, 4);
    set(bump_version_, 5);
    set(requires_grad_, 6);
    set(view_, 7);
  }

  const Impl* Unwrap(Ref tensor) const {
    return reinterpret_cast<const Impl*>(reinterpret_cast<const char*>(tensor.ptr()) + offset_);
  }

  Object tensor_;
  Object parameter_;
  int64_t offset_ = 0;
  bool (*is_neg_)(const Impl*) = nullptr;
  bool (*is_inference_)(const Impl*) = nullptr;
  void (*bump_version_)(const Impl*) = nullptr;
  bool (*requires_grad_)(Impl) = nullptr;
  void (*view_)(const Impl*, dlpack::Tensor*) = nullptr;
};

}  // namespace lazyplug::python
