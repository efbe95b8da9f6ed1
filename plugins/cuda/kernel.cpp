// The functions of [devices.cuda] in manifests/kernel.toml.

#include <algorithm>
#include <lazyplug/plugin.hpp>

#include "cuda/call.hpp"
#include "kernel/targets.hpp"

namespace bundled::cuda {
namespace {

using kernel::Targets;

struct Plan {
  explicit Plan(const Targets& tensors) {
    stretches.reserve(tensors.size());
    extents.reserve(tensors.size());
    for (const Tensor& tensor : tensors) {
      const auto size = static_cast<uint64_t>(tensor.size());
      if (size == 0) continue;
      const Extent& extent = extents.emplace_back(tensor);
      const size_t item = tensor.dtype().size();
      // The order of the elements does not matter, so a transposed tensor is a stretch too.
      if (extent.end - extent.begin != size * item) {
        strided.push_back({OperandOf(tensor), size, stretches.size()});
        continue;
      }
      for (uint64_t done = 0; done < size; done += Stretch::kMaxSize) {
        const auto length = static_cast<uint32_t>(std::min<uint64_t>(size - done, Stretch::kMaxSize));
        stretches.push_back(
            {reinterpret_cast<void*>(extent.begin + done * item), length, TypeOf(tensor.dtype())});
      }
    }
    const auto earlier = [](const Extent& a, const Extent& b) { return a.begin < b.begin; };
    if (!std::is_sorted(extents.begin(), extents.end(), earlier))
      std::sort(extents.begin(), extents.end(), earlier);
  }

  bool Writes(const Extent& extent) const {
    return std::ranges::any_of(extents, [&](const Extent& written) { return written.Overlaps(extent); });
  }

  // Tensors that share memory get a launch each, in the order of the list.
  void Queue(void* stream, const Addend& addend) const {
    const bool overlap = std::ranges::adjacent_find(extents, &Extent::Overlaps) != extents.end();
    size_t done = 0;
    const auto queue_until = [&](size_t end) {
      for (const size_t step = overlap ? 1 : end - done; done < end; done += step)
        AddToStretches(stream, &stretches[done], step, addend);
    };
    for (const Strided& each : strided) {
      if (overlap) queue_until(each.stretches_before);
      AddToStrided(stream, each.operand, each.size, addend);
    }
    queue_until(stretches.size());
  }

  struct Strided {
    Operand operand;
    uint64_t size;
    size_t stretches_before;
  };

  std::vector<Stretch> stretches;
  std::vector<Strided> strided;
  std::vector<Extent> extents;  // by their beginnings
};

void ForeachAdd(Context context, const Targets& tensors,
                const std::variant<lazyplug::Scalar, Tensor>& value) {
  const auto* tensor = std::get_if<Tensor>(&value);
  Addend addend;
  if (tensor != nullptr) {
    kernel::CheckNumber(*tensor, "value");
    addend = {.element = tensor->data(), .type = TypeOf(tensor->dtype())};
  } else {
    addend.number =
        std::visit([](auto number) { return Number::Of(number); }, std::get<lazyplug::Scalar>(value));
  }
  kernel::CheckTargets(tensors, tensor != nullptr ? kernel::HoldsFloats(*tensor) : addend.number.is_float);
  if (tensors.empty()) return;
  const Plan plan(tensors);
  OnDevice(context, tensors.front().device(), [&](void* stream) {
    // The value counts as it was when the call began.
    MutableTensor copy;
    if (tensor != nullptr && plan.Writes(Extent(*tensor))) {
      copy = context.NewDeviceTensor(tensor->dtype(), {1});
      CopyBytes(stream, addend.element, tensor->dtype().size(), copy.data());
      addend.element = copy.data();
    }
    plan.Queue(stream, addend);
  });
}

}  // namespace
}  // namespace bundled::cuda

LAZYPLUG_PLUGIN(kernel, "1.1.0", plugin) { plugin.Export<bundled::cuda::ForeachAdd>("foreach_add"); }
