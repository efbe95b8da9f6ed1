// A linear layer whose weights the kernel plugin has packed, and the tensors that it is saved as.
// docs/quantizing-a-model.md specifies those. lazyplug.torch reads and writes them too.
#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "common/kernel_imports.hpp"
#include "common/linear_layer.hpp"
#include "common/product_limits.hpp"

namespace bundled {

// The numbers are stored.
enum class Scheme : int32_t {
  kUnquantized,
  kInt8Dynamic,
  kInt8WeightOnly,
  kInt4WeightOnly,
  kFloat8WeightOnly
};

// The first of the saved tensors.
struct LayerFormat {
  static constexpr int32_t kVersion = 1;
  static constexpr int64_t kFields = 6;

  static LayerFormat Read(const Tensor& tensor) {
    if (tensor.dtype() != lazyplug::kInt32 || tensor.ndim() != 1 || tensor.size() == 0) {
      Refuse({"a saved layer starts with its format, a vector of int32, not ", tensor.dtype(), " of shape ",
              tensor.shape(), "; pass the tensors in the order that save gave them"});
    }
    const auto field = [&](int64_t index) { return tensor.data<int32_t>()[index * tensor.strides()[0]]; };
    if (field(0) != kVersion) {
      Refuse({"the layer was saved in format version ", field(0), ", but this plugin reads only version ",
              kVersion, "; load it with the lazyplug that saved it"});
    }
    if (tensor.size() != kFields) Refuse({"the format must have ", kFields, " numbers, not ", tensor.size()});
    const LayerFormat format{static_cast<Scheme>(field(1)), field(2), field(3), field(4), field(5) == 1};
    const bool has_groups = format.scheme == Scheme::kInt4WeightOnly;
    if (format.scheme < Scheme::kUnquantized || format.scheme > Scheme::kFloat8WeightOnly ||
        format.rows < 0 || format.features < 0 ||
        (has_groups ? format.group_size <= 0 : format.group_size != 0) ||
        (field(5) != 0 && !format.has_bias)) {
      const int64_t all[] = {field(0), field(1), field(2), field(3), field(4), field(5)};
      Refuse({"the format ", Shape(all), " describes no layer; the saved data is damaged"});
    }
    return format;
  }

  Tensor Write(Context context) const {
    const std::array<int64_t, kFields> fields = {
        kVersion, static_cast<int64_t>(scheme), rows, features, group_size, has_bias ? 1 : 0};
    if (std::ranges::max(fields) > INT32_MAX)
      Refuse({"a layer with an axis of 2^31 or more cannot be saved"});
    MutableTensor tensor = context.NewTensor(lazyplug::kInt32, {kFields});
    std::ranges::copy(fields, tensor.data<int32_t>());
    return tensor;
  }

  Scheme scheme;
  int64_t rows;
  int64_t features;
  int64_t group_size;  // 0 for the schemes that have no groups
  bool has_bias;
};

// Copies share the weights.
class PackedLayer {
 public:
  // `weights` are the saved tensors between the format and the bias. Nothing is borrowed but `bias`, which is
  // from CopyBias.
  PackedLayer(Context context, const KernelImports& kernel, const LayerFormat& format,
              const std::vector<Tensor>& weights, OptionalTensor bias)
      : format_(format), bias_(std::move(bias)) {
    if (format.scheme == Scheme::kInt4WeightOnly) {
      packed_ = kernel.pack_offset_uint4(weights[0], weights[1], weights[2], format.features).value();
      return;
    }
    const bool is_float8 = format.scheme == Scheme::kFloat8WeightOnly;
    packed_ = kernel.pack(Transposed(weights[0]), is_float8 ? OptionalText("e4m3fn") : std::nullopt).value();
    if (weights.size() > 1) scale_row_ = CopyFloats(context, weights[1], "scale", {{1, format.rows}});
  }

  static PackedLayer Load(Context context, const KernelImports& kernel, const std::vector<Tensor>& saved) {
    if (saved.empty()) Refuse({"saved is empty; pass the tensors that save returned"});
    const LayerFormat format = LayerFormat::Read(saved[0]);
    const std::vector<Part> parts = PartsOf(format);
    const size_t count = 1 + parts.size() + (format.has_bias ? 1 : 0);
    if (saved.size() != count) Refuse({"this layer was saved as ", count, " tensors, not ", saved.size()});
    for (size_t i = 0; i < parts.size(); ++i) Check(parts[i], saved[1 + i]);
    if (format.scheme == Scheme::kInt8Dynamic) CheckExactDepth(format.features);
    const OptionalTensor bias = format.has_bias ? OptionalTensor(saved.back()) : std::nullopt;
    return {context,
            kernel,
            format,
            {saved.begin() + 1, saved.end() - (format.has_bias ? 1 : 0)},
            CopyBias(context, saved[1], bias)};
  }

  std::vector<Tensor> Save(Context context, const KernelImports& kernel) const {
    std::vector<Tensor> saved = kernel.unpack(packed_).value();
    saved.insert(saved.begin(), format_.Write(context));
    if (scale_row_) saved.push_back(CopyFloats(context, *scale_row_, "scale", {{format_.rows, 1}}));
    if (bias_) saved.push_back(CopyFloats(context, *bias_, "bias", bias_->shape()));
    return saved;
  }

  const LayerFormat& format() const { return format_; }

  // `x` is floats, or int8 codes with their scales.
  Tensor Multiply(const KernelImports& kernel, const Tensor& x, const OptionalTensor& scale,
                  const Out& out) const {
    return kernel.scaled_mm(x, packed_, scale, scale_row_, {}, bias_, out).value();
  }

 private:
  struct Part {
    const char* name;
    std::optional<lazyplug::DType> dtype;  // none for any floats
    std::array<int64_t, 2> shape;
  };

  static std::vector<Part> PartsOf(const LayerFormat& format) {
    const auto [scheme, rows, features, group_size, has_bias] = format;
    if (scheme == Scheme::kUnquantized) return {{"weight", std::nullopt, {rows, features}}};
    if (scheme == Scheme::kInt4WeightOnly) {
      const auto groups = static_cast<int64_t>(DivideUp(features, group_size));
      return {{"codes", lazyplug::kUint8, {rows, groups * group_size / 2}},
              {"scale", lazyplug::kFloat32, {rows, groups}},
              {"offset", lazyplug::kFloat32, {rows, groups}}};
    }
    return {
        {"codes", scheme == Scheme::kFloat8WeightOnly ? lazyplug::kUint8 : lazyplug::kInt8, {rows, features}},
        {"scale", lazyplug::kFloat32, {rows, 1}}};
  }

  static void Check(const Part& part, const Tensor& given) {
    part.dtype ? RequireDType(given, part.name, *part.dtype) : RequireFloats(given, part.name);
    if (!SameShape(given.shape(), part.shape)) {
      Refuse(
          {"by the layer's format, ", part.name, " has shape ", Shape(part.shape), ", not ", given.shape()});
    }
    if (part.dtype != lazyplug::kFloat32) return;
    const bool is_scale = std::string_view(part.name) == "scale";
    for (const float value : FloatInput(given, part.name).ToVector()) {
      if (!std::isfinite(value) || (is_scale && value <= 0))
        Refuse({part.name, " holds ", value, ", which no quantizer gives; the saved data is damaged"});
    }
  }

  LayerFormat format_;
  OptionalTensor bias_;
  Handle packed_;
  OptionalTensor scale_row_;
};

}  // namespace bundled
