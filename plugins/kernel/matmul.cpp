// The products as callers see them: what is checked, and what the arguments mean.

#include <vector>

#include "common/input.hpp"
#include "common/product_limits.hpp"
#include "kernel/functions.hpp"
#include "kernel/product.hpp"
#include "kernel/recycler.hpp"

namespace bundled::kernel {
namespace {

// Returns the shape of the product.
std::vector<int64_t> CheckOperands(const Tensor& a, const RightMatrix& b) {
  if (a.ndim() == 0 || ColumnCount(a.shape()) != b.depth()) {
    Refuse({"cannot multiply a of shape ", a.shape(), " by b of shape [", b.depth(), ", ", b.columns(),
            "]: the last axis of a must be ", b.depth()});
  }
  if (a.dtype() == lazyplug::kInt8) {
    if (b.encoding() != Encoding::kInt8) RefuseType({"a is int8, so b must be int8 too"});
    CheckExactDepth(b.depth());
  } else if (!IsFloat(a.dtype())) {
    RefuseType({"a must be int8, float64, float32, float16 or bfloat16, not ", a.dtype()});
  }
  return WithColumns(a.shape(), b.columns());
}

// `count` values, from a tensor that has one element, or the shape [count], or the shape `broadcast`.
std::vector<float> Spread(const OptionalTensor& given, const char* name, float absent, size_t count,
                          Shape broadcast) {
  std::vector<float> values(count, absent);
  if (!given) return values;
  const FloatInput input(*given, name);
  if (input.size() == 1) {
    values.assign(count, input.ToVector().front());
  } else if (SameShape(given->shape(), broadcast) || (given->ndim() == 1 && input.size() == count)) {
    input.CopyTo(0, count, values.data());
  } else {
    Refuse({name, " must have one element, or shape [", count, "] or ", broadcast, ", not ", given->shape()});
  }
  return values;
}

Out RecycledResult(const std::vector<int64_t>& shape) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(RowCount(shape), ColumnCount(shape) * sizeof(float), &bytes) ||
      !Recycler::Keeps(bytes))
    return std::nullopt;
  const std::shared_ptr<void> memory = Recycler::Take(bytes);
  return MutableTensor(Tensor::Share(memory, memory.get(), lazyplug::kFloat32, shape));
}

Tensor ScaledProduct(Context context, Destination::Kind kind, const Tensor& a, const RightMatrix& b,
                     const OptionalTensor& scale_a, const OptionalTensor& scale_b, const OptionalTensor& bias,
                     const Out& out) {
  const std::vector<int64_t> shape = CheckOperands(a, b);
  const Output<float> result(context, lazyplug::kFloat32, shape, out ? out : RecycledResult(shape),
                             {{"a", a}, {"scale_a", scale_a}, {"scale_b", scale_b}, {"bias", bias}});
  const int64_t one_row[] = {1, static_cast<int64_t>(b.columns())};
  // Multiplying by 1 and adding -0 change no bit.
  Multiply(context, a, b,
           {.kind = kind,
            .data = result.data(),
            .columns = b.columns(),
            .row_scales = Spread(scale_a, "scale_a", 1, RowCount(a.shape()), WithColumns(a.shape(), 1)),
            .column_scales = Spread(scale_b, "scale_b", 1, b.columns(), one_row),
            .bias = Spread(bias, "bias", -0.0F, b.columns(), one_row)});
  return result.Finish();
}

}  // namespace

Tensor IntMm(Context context, const Tensor& a, const Tensor& b) {
  RequireDType(a, "a", lazyplug::kInt8);
  RequireDType(b, "b", lazyplug::kInt8);
  RequireMatrix(a, "a");
  const RightMatrix right = RightMatrix::View(context, b, std::nullopt);
  MutableTensor result = context.NewTensor(lazyplug::kInt32, CheckOperands(a, right));
  Multiply(context, a, right, {Destination::Kind::kIntegers, result.data(), right.columns()});
  return result;
}

Tensor ScaledMm(Context context, const Tensor& a, const TensorOrHandle& b, const OptionalTensor& scale_a,
                const OptionalTensor& scale_b, OptionalText format, const OptionalTensor& bias,
                const Out& out) {
  std::optional<RightMatrix> view;
  if (const auto* tensor = std::get_if<Tensor>(&b)) {
    RequireApart(out, {{"b", *tensor}});
    view = RightMatrix::View(context, *tensor, format);
  } else if (format) {
    Refuse({"a packed b knows its format: give format to pack, not here"});
  }
  const RightMatrix& right = view ? *view : std::get<Handle>(b).As<RightMatrix>();
  const auto kind =
      a.dtype() == lazyplug::kInt8 ? Destination::Kind::kScaledIntegers : Destination::Kind::kScaledFloats;
  return ScaledProduct(context, kind, a, right, scale_a, scale_b, bias, out);
}

Tensor DynamicMm(Context context, const Tensor& a, const Handle& b, const OptionalTensor& scale_b,
                 const OptionalTensor& bias, const Out& out) {
  const auto& right = b.As<RightMatrix>();
  RequireFloats(a, "a");
  if (right.encoding() != Encoding::kInt8) RefuseType({"b must have been packed from int8"});
  CheckExactDepth(right.depth());
  return ScaledProduct(context, Destination::Kind::kScaledIntegers, a, right, {}, scale_b, bias, out);
}

Handle Pack(Context context, const Tensor& b, OptionalText format) {
  return context.NewHandle<RightMatrix>(RightMatrix::View(context, b, format).Packed(context));
}

Handle PackOffsetUint4(Context context, const Tensor& codes, const Tensor& scale, const Tensor& offset,
                       std::optional<int64_t> depth) {
  return context.NewHandle<RightMatrix>(RightMatrix::PackOffsetUint4(context, codes, scale, offset, depth));
}

std::vector<Tensor> Unpack(Context context, const Handle& b) { return b.As<RightMatrix>().Unpacked(context); }

}  // namespace bundled::kernel
