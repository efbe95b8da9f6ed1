/* The cheapest plugin there can be, so that what is measured is the host's share. */
#include <lazyplug/plugin.h>

#include "adder.h"

static double add_raw(void* state, double a, double b) {
  (void)state;
  return a + b;
}

static lazyplug_status add(const lazyplug_context* context, const lazyplug_value* args,
                           lazyplug_value* result) {
  (void)context;
  result->kind = LAZYPLUG_FLOAT;
  result->as.real = args[0].as.real + args[1].as.real;
  return LAZYPLUG_OK;
}

LAZYPLUG_ENTRY(trivial) {
  static const struct adder table = {sizeof table, add_raw};
  static const lazyplug_interface provided = {sizeof provided, "bench.adder/1", &table};
  static const lazyplug_function function = {sizeof function, "add", "(float, float) -> float", add};
  static const lazyplug_plugin plugin = {
      sizeof plugin, LAZYPLUG_ABI_VERSION, "trivial", "1.0.0", &function, 1, &provided, 1, NULL, NULL};
  return &plugin;
}
