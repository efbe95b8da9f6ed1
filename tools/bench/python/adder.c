/* The same two additions as a plugin's functions and as symbols for ctypes. */
#include <lazyplug/plugin.h>

int add_ints(int a, int b) { return a + b; }
double add_floats(double a, double b) { return a + b; }

static lazyplug_status AddInts(const lazyplug_context* context, const lazyplug_value* args,
                               lazyplug_value* result) {
  (void)context;
  result->kind = LAZYPLUG_INT;
  result->as.integer = args[0].as.integer + args[1].as.integer;
  return LAZYPLUG_OK;
}

static lazyplug_status AddFloats(const lazyplug_context* context, const lazyplug_value* args,
                                 lazyplug_value* result) {
  (void)context;
  result->kind = LAZYPLUG_FLOAT;
  result->as.real = args[0].as.real + args[1].as.real;
  return LAZYPLUG_OK;
}

static const lazyplug_function kFunctions[] = {
    {sizeof(lazyplug_function), "add_ints", "(int, int) -> int", AddInts},
    {sizeof(lazyplug_function), "add_floats", "(float, float) -> float", AddFloats}};

static const lazyplug_plugin kPlugin = {.size = sizeof(lazyplug_plugin),
                                        .abi_version = LAZYPLUG_ABI_VERSION,
                                        .name = "adder",
                                        .version = "1.0.0",
                                        .functions = kFunctions,
                                        .function_count = 2};

LAZYPLUG_ENTRY(adder) { return &kPlugin; }
