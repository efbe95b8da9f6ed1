// Both libraries of the plugin. The device's is built with ON_DEVICE.
#include "pretend.hpp"

#include <lazyplug/plugin.hpp>

namespace {

using namespace lazyplug;

#ifdef ON_DEVICE
constexpr bool kOnDevice = true;
#else
constexpr bool kOnDevice = false;
#endif
constexpr const char* kLibrary = kOnDevice ? "device" : "cpu";

std::tuple<std::string, int64_t> Where(Context context, const std::vector<Tensor>&,
                                       const std::optional<Tensor>&) {
  return {kLibrary, kOnDevice ? reinterpret_cast<intptr_t>(context.stream()) : 0};
}

Tensor Twice(Context context, const Tensor& x, const std::optional<MutableTensor>& out) {
  MutableTensor y = out         ? *out
                    : kOnDevice ? context.NewDeviceTensor(kFloat32, x.shape())
                                : context.NewTensor(kFloat32, x.shape());
  const auto reach = [](auto* address) { return kOnDevice ? Flipped(address) : address; };
  for (int64_t i = 0; i < x.size(); ++i) reach(y.data<float>())[i] = 2 * reach(x.data<float>())[i];
  return y;
}

Tensor Same(const Tensor& x) { return x; }

struct Counter {
  int64_t Calls(const Tensor&) { return ++calls; }
  int64_t calls = 0;
};

struct Kept {
  static constexpr char kHandleName[] = "kept";
};

Handle Keep(Context context, const Tensor&) { return context.NewHandle<Kept>(); }

std::string KeptBy(const Handle& kept) {
  kept.As<Kept>();
  return kLibrary;
}

void Show(const Tensor& x, const Callback<void(Tensor)>& to) { to(x).value(); }
int64_t Fetch(const Tensor&, const Callback<Tensor()>& source) { return source().value().device().type; }

Tensor OnTheCpu(Context context, const Tensor&) {
  MutableTensor seven = context.NewTensor(kFloat32, {1});
  *seven.data<float>() = 7;
  return seven;
}

}  // namespace

LAZYPLUG_PLUGIN(pretend, "1.0.0", plugin) {
  plugin.State<Counter>();
  plugin.Export<Where>("where");
  plugin.Export<Twice>("twice");
  plugin.Export<Same>("same");
  plugin.Export<&Counter::Calls>("calls");
  plugin.Export<Keep>("keep");
  plugin.Export<KeptBy>("kept_by");
  plugin.Export<Show>("show");
  plugin.Export<Fetch>("fetch");
  plugin.Export<OnTheCpu>("on_the_cpu");
  if (!kOnDevice) plugin.Export<Same>("cpu_only");
}
