// The kernel plugin's products, as the plugins that use it call them.
#pragma once

#include <lazyplug/context.hpp>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "common/output.hpp"

namespace bundled {

using lazyplug::Handle;
using OptionalText = std::optional<std::string_view>;
using TensorOrHandle = std::variant<Tensor, Handle>;

struct KernelImports {
  explicit KernelImports(Context context)
      : pack(context, "kernel.pack"),
        pack_offset_uint4(context, "kernel.pack_offset_uint4"),
        unpack(context, "kernel.unpack"),
        scaled_mm(context, "kernel.scaled_mm") {}

  lazyplug::Import<Handle(Tensor b, OptionalText format)> pack;
  lazyplug::Import<Handle(Tensor codes, Tensor scale, Tensor offset, std::optional<int64_t> depth)>
      pack_offset_uint4;
  lazyplug::Import<std::vector<Tensor>(Handle b)> unpack;
  lazyplug::Import<Tensor(Tensor a, TensorOrHandle b, OptionalTensor scale_a, OptionalTensor scale_b,
                          OptionalText format, OptionalTensor bias, Out out)>
      scaled_mm;
};

}  // namespace bundled
