#include "autoquant/layer.hpp"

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
    : features_(weight.shape()[1]) {
  const auto& imports = context.state<Imports>();
  const auto pack = [&](Scheme scheme, const std::vector<Tensor>& weights) {
    const LayerFormat format{scheme, weight.shape()[0], features_, 0, bias.has_value()};
    return PackedLayer(context, imports.kernel, format, weights, bias);
  };
  switch (candidate.source) {
    case Source::kKernel:
      held_ = pack(Scheme::kUnquantized, {weight});
      break;
    case Source::kQuantization:
      held_ = candidate.has_groups
                  ? imports.prepare_in_groups(weight, bias, candidate.name, group_size).value()
                  : imports.prepare(weight, bias, candidate.name).value();
      break;
    case Source::kFloat8: {
      const auto [codes, scales] = imports.quantize_float8(weight, "e4m3fn").value();
      held_ = pack(Scheme::kFloat8WeightOnly, {codes, scales});
      break;
    }
  }
}

Tensor Layer::Apply(Context context, const Tensor& x, const Out& out) const {
  CheckActivations(x, "x", features_);
  RequireApart(out, {{"x", x}});
  const auto& imports = context.state<Imports>();
  if (const auto* own = std::get_if<PackedLayer>(&held_)) return own->Multiply(imports.kernel, x, {}, out);
  return imports.forward(std::get<Handle>(held_), x, out).value();
}

std::vector<Tensor> Layer::Save(Context context) const {
  const auto& imports = context.state<Imports>();
  if (const auto* own = std::get_if<PackedLayer>(&held_)) return own->Save(context, imports.kernel);
  return imports.save(std::get<Handle>(held_)).value();
}

}  // namespace bundled::autoquant
