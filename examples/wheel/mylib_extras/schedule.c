#include <lazyplug/plugin.h>

static lazyplug_status Warmup(const lazyplug_context* context, const lazyplug_value* args,
                              lazyplug_value* result) {
  const int64_t step = args[0].as.integer;
  const int64_t steps = args[1].as.integer;
  if (step < 0) return context->host->fail(context, LAZYPLUG_INVALID_ARGUMENT, "step is negative", result);
  result->kind = LAZYPLUG_FLOAT;
  result->as.real = step < steps ? (double)step / (double)steps : 1.0;
  return LAZYPLUG_OK;
}

static const lazyplug_function kFunctions[] = {
    {sizeof(lazyplug_function), "warmup", "(int, int) -> float", Warmup}};

static const lazyplug_plugin kPlugin = {.size = sizeof(lazyplug_plugin),
                                        .abi_version = LAZYPLUG_ABI_VERSION,
                                        .name = "schedule",
                                        .version = "1.0.0",
                                        .functions = kFunctions,
                                        .function_count = 1};

LAZYPLUG_ENTRY(schedule) { return &kPlugin; }
