/* Passes its tensor on to another plugin, twice. */
#include <lazyplug/plugin.h>

static lazyplug_status four_times(const lazyplug_context* context, const lazyplug_value* args,
                                  lazyplug_value* result) {
  const lazyplug_import* twice = NULL;
  lazyplug_status status =
      context->host->bind(context, "pretend.twice", "(tensor) -> tensor", &twice, result);
  if (status == LAZYPLUG_OK) status = context->host->call(context, twice, args, 1, result);
  if (status != LAZYPLUG_OK) return status;
  lazyplug_value doubled = *result;
  *result = (lazyplug_value){0};
  status = context->host->call(context, twice, &doubled, 1, result);
  lazyplug_release(&doubled);
  return status;
}

static const lazyplug_function functions[] = {
    {sizeof(lazyplug_function), "four_times", "(tensor) -> tensor", four_times}};
static const lazyplug_plugin plugin = {sizeof plugin, LAZYPLUG_ABI_VERSION, "relay", "1.0.0", functions, 1};

LAZYPLUG_ENTRY(relay) { return &plugin; }
