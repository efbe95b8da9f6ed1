#include "autoquant/layer.hpp"

#include "common/linear_layer.hpp"

namespace bundled::autoquant {

const Candidate& FindCandidate(std::string_view name) {
  return std::apply(
      [&](const auto&... all) -> const Candidate& {
        return kCandidates[Choose("a candidate", name, {all.name...})];
      },
      kCandidates);
}

Layer::Layer(Context context, const Candidate& candidate, const Tensor& weight, const OptionalTensor& bias,
             int64_t group_size)
    : source_(candidate.source), features_(weight.shape()[1]), bias_(bias) {
  const auto& imports = context.state<Imports>();
  switch (source_) {
    case Source::kKernel:
      weights_ = imports.kernel.pack(Transposed(weight), std::nullopt).value();
      break;
    case Source::kQuantization:
      weights_ = candidate.has_groups
                     ? imports.prepare_in_groups(weight, bias, candidate.name, group_size).value()
                     : imports.prepare(weight, bias, candidate.name).value();
      break;
    case Source::kFloat8: {
      const auto [codes, scales] = imports.quantize_float8(weight, "e4m3fn").value();
      weights_ = imports.kernel.pack(Transposed(codes), "e4m3fn").value();
      scales_ = scales;
      scale_row_ = Transposed(scales);
      break;
    }
  }
}

Tensor Layer::Apply(Context context, const Tensor& x, const Out& out) const {
  CheckActivations(x, "x", features_);
  RequireApart(out, {{"x", x}});
  const auto& imports = context.state<Imports>();
  if (source_ == Source::kQuantization) return imports.forward(weights_, x, out).value();
  return imports.kernel.scaled_mm(x, weights_, {}, scale_row_, {}, bias_, out).value();
}

}  // namespace bundled::autoquant
