#include <lazyplug/plugin.hpp>

#include "kernel/functions.hpp"

LAZYPLUG_PLUGIN(kernel, "1.1.0", plugin) {
  using namespace bundled::kernel;
  plugin.Export<IntMm>("int_mm");
  plugin.Export<ScaledMm>("scaled_mm");
  plugin.Export<DynamicMm>("dynamic_mm");
  plugin.Export<Pack>("pack");
  plugin.Export<PackOffsetUint4>("pack_offset_uint4");
  plugin.Export<Unpack>("unpack");
  plugin.Export<ForeachAdd>("foreach_add");
  plugin.Export<ForeachAddScaled>("foreach_add_scaled");
}
