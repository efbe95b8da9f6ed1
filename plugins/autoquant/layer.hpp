// The candidates, and a linear layer made with one of them.
#pragma once

#include <array>
#include <string_view>

#include "common/packed_layer.hpp"

namespace bundled::autoquant {

// The plugin's state. Each import loads its plugin at its first call.
struct Imports {
  explicit Imports(Context context)
      : kernel(context),
        prepare(context, "quantization.prepare"),
        prepare_in_groups(context, "quantization.prepare"),
        forward(context, "quantization.forward"),
        save(context, "quantization.save"),
        quantize_float8(context, "float8.quantize") {}

  KernelImports kernel;
  lazyplug::Import<Handle(Tensor weight, OptionalTensor bias, std::string_view scheme)> prepare;
  lazyplug::Import<Handle(Tensor weight, OptionalTensor bias, std::string_view scheme, int64_t group_size)>
      prepare_in_groups;
  lazyplug::Import<Tensor(Handle layer, Tensor x, Out out)> forward;
  lazyplug::Import<std::vector<Tensor>(Handle layer)> save;
  lazyplug::Import<std::tuple<Tensor, Tensor>(Tensor x, std::string_view format)> quantize_float8;
};

enum class Source { kKernel, kQuantization, kFloat8 };

struct Candidate {
  const char* name;
  Source source;
  const char* plugin;
  bool has_groups = false;
};

inline constexpr std::array<Candidate, 5> kCandidates = {{
    {"float32", Source::kKernel, "kernel"},
    {"int8_weight_only", Source::kQuantization, "quantization"},
    {"int8_dynamic", Source::kQuantization, "quantization"},
    {"int4_weight_only", Source::kQuantization, "quantization", true},
    {"float8_weight_only", Source::kFloat8, "float8"},
}};
inline constexpr const Candidate& kUnquantized = kCandidates[0];

const Candidate& FindCandidate(std::string_view name);

// Copies share the weights.
class Layer {
 public:
  // `bias` is from CopyBias.
  Layer(Context context, const Candidate& candidate, const Tensor& weight, const OptionalTensor& bias,
        int64_t group_size);

  Tensor Apply(Context context, const Tensor& x, const Out& out) const;
  std::vector<Tensor> Save(Context context) const;

 private:
  int64_t features_;
  std::variant<Handle, PackedLayer> held_;  // a handle is a layer of the quantization plugin
};

}  // namespace bundled::autoquant
