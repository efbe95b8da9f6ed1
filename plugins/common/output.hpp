// A function's result: a new tensor, or the caller's `out`.
#pragma once

#include <initializer_list>
#include <lazyplug/context.hpp>
#include <optional>

#include "common/errors.hpp"
#include "common/layout.hpp"
#include "common/pieces.hpp"

namespace bundled {

using OptionalTensor = std::optional<Tensor>;
using Out = std::optional<MutableTensor>;

struct NamedTensor {
  NamedTensor(const char* label, const Tensor& given) : name(label), tensor(&given) {}
  NamedTensor(const char* label, const OptionalTensor& given)
      : name(label), tensor(given ? &*given : nullptr) {}

  const char* name;
  const Tensor* tensor;
};

[[gnu::noinline]] inline void RequireApart(const Out& out, std::initializer_list<NamedTensor> inputs) {
  if (!out) return;
  for (const NamedTensor& input : inputs) {
    if (input.tensor != nullptr && Extent(*out).Overlaps(Extent(*input.tensor))) {
      Refuse({"out overlaps ", input.name, " in memory; give it a buffer of its own"});
    }
  }
}

inline void CheckOut(const Out& out, lazyplug::DType dtype, Shape shape,
                     std::initializer_list<NamedTensor> inputs) {
  RequireDType(*out, "out", dtype);
  if (!SameShape(out->shape(), shape)) Refuse({"out must have shape ", shape, ", not ", out->shape()});
  if (OverlapsItself(*out)) Refuse({"the elements of out overlap each other; give it a buffer of its own"});
  RequireApart(out, inputs);
}

// Kernels write to data(), which is always contiguous.
template <class T>
class Output {
 public:
  [[gnu::noinline]] Output(Context context, lazyplug::DType dtype, Shape shape, const Out& out,
                           std::initializer_list<NamedTensor> inputs)
      : context_(context) {
    if (out) {
      CheckOut(out, dtype, shape, inputs);
      (out->contiguous() ? dense_ : strided_) = *out;
    }
    if (!dense_) dense_ = context.NewTensor(dtype, shape);
  }

  T* data() const { return dense_.data<T>(); }

  [[gnu::noinline]] Tensor Finish() const {
    if (!strided_) return dense_;
    ForEachPiece(context_, strided_.size(), [this](size_t begin, size_t count) {
      ForEachStrip(strided_, begin, count, [&](int64_t offset, int64_t stride, size_t done, size_t length) {
        T* to = strided_.data<T>() + offset;
        const T* from = data() + begin + done;
        for (size_t i = 0; i < length; ++i) to[static_cast<int64_t>(i) * stride] = from[i];
      });
    });
    return strided_;
  }

 private:
  Context context_;
  MutableTensor dense_;
  MutableTensor strided_;
};

}  // namespace bundled
