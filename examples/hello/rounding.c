#include <lazyplug/plugin.h>

static lazyplug_status nearest(const lazyplug_context* context, const lazyplug_value* args,
                               lazyplug_value* result) {
  const double step = args[1].as.real;
  const double steps = args[0].as.real / step;
  if (!(steps > -1e15 && steps < 1e15)) {
    return context->host->fail(context, LAZYPLUG_INVALID_ARGUMENT, "the step is too small", result);
  }
  result->kind = LAZYPLUG_FLOAT;
  result->as.real = step * (double)(int64_t)(steps + (steps < 0 ? -0.5 : 0.5));
  return LAZYPLUG_OK;
}

static const lazyplug_function functions[] = {
    {sizeof(lazyplug_function), "nearest", "(float, float) -> float", nearest},
};

static const lazyplug_plugin plugin = {
    .size = sizeof plugin,
    .abi_version = LAZYPLUG_ABI_VERSION,
    .name = "rounding",
    .version = "1.0.0",
    .functions = functions,
    .function_count = 1,
};

LAZYPLUG_ENTRY(rounding) { return &plugin; }
