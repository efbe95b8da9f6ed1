/* A second plugin for the Python tests, whose start they can watch. */
#include <lazyplug/plugin.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_int starts;

static lazyplug_status Init(const lazyplug_context* context, void** state, lazyplug_value* result) {
  (void)state;
  const lazyplug_status status = context->host->config(context, "started_fd", result);
  if (status != LAZYPLUG_OK) return status;
  const int started_fd = (int)result->as.integer;
  lazyplug_release(result);
  if (started_fd >= 0 && write(started_fd, "", 1) == 1) {
    usleep(200000);
    context->host->log(context, LAZYPLUG_LOG_INFO, "started");
  }
  ++starts;
  return LAZYPLUG_OK;
}

static void Shutdown(const lazyplug_context* context) {
  context->host->log(context, LAZYPLUG_LOG_INFO, "stopped");
}

static lazyplug_status Starts(const lazyplug_context* context, const lazyplug_value* args,
                              lazyplug_value* result) {
  (void)context, (void)args;
  result->kind = LAZYPLUG_INT;
  result->as.integer = starts;
  return LAZYPLUG_OK;
}

static const lazyplug_function kFunctions[] = {{sizeof(lazyplug_function), "starts", "() -> int", Starts}};
static const lazyplug_plugin kPlugin = {.size = sizeof(lazyplug_plugin),
                                        .abi_version = LAZYPLUG_ABI_VERSION,
                                        .name = "tiny",
                                        .version = "1.0.0",
                                        .functions = kFunctions,
                                        .function_count = 1,
                                        .init = Init,
                                        .shutdown = Shutdown};

LAZYPLUG_ENTRY(tiny) { return &kPlugin; }
