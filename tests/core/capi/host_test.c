/* host.h from C99, through the shared library. The argument is the folder of the fixtures. */
#include <lazyplug/host.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __LINE__)

static void check(int holds, const char* condition, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: not true: %s\n", line, condition);
  exit(1);
}

static lazyplug_value integer(int64_t number) {
  return (lazyplug_value){.kind = LAZYPLUG_INT, .as.integer = number};
}

static int is_text(const lazyplug_value* value, const char* text) {
  return value && value->kind == LAZYPLUG_STR && strcmp(value->as.bytes, text) == 0;
}

/* Drops the result. */
static int failed(lazyplug_status status, lazyplug_value* result, const char* name, const char* cause) {
  const int as_expected =
      strcmp(lazyplug_status_name(status), name) == 0 && strstr(lazyplug_error_of(result)->cause, cause);
  if (!as_expected)
    fprintf(stderr, "%s: %s\n", lazyplug_status_name(status), lazyplug_error_of(result)->message);
  lazyplug_drop(result);
  return as_expected;
}

static int is_loaded(lazyplug_registry* registry, const char* plugin) {
  lazyplug_value about;
  CHECK(lazyplug_describe(registry, plugin, &about) == LAZYPLUG_OK);
  const lazyplug_value* loaded = lazyplug_find(&about, "loaded");
  const int answer = loaded && loaded->as.integer;
  lazyplug_drop(&about);
  return answer;
}

static const lazyplug_import* bound(lazyplug_registry* registry, const char* name, uint32_t flags) {
  const lazyplug_import* function;
  lazyplug_value result;
  CHECK(lazyplug_bind(registry, name, NULL, flags, &function, &result) == LAZYPLUG_OK);
  return function;
}

static void looking_loads_nothing(lazyplug_registry* registry) {
  lazyplug_value result;
  const lazyplug_import* function;
  CHECK(lazyplug_list(registry, NULL, &result) == LAZYPLUG_OK && result.size > 10);
  for (size_t i = 1; i < result.size; ++i) {
    CHECK(strcmp(result.as.items[i - 1].as.bytes, result.as.items[i].as.bytes) < 0);
    CHECK(!is_text(&result.as.items[i], "healthy"));
  }
  lazyplug_drop(&result);
  CHECK(lazyplug_list(registry, "raw.answer/1", &result) == LAZYPLUG_OK);
  CHECK(result.size == 1 && is_text(result.as.items, "raw"));
  lazyplug_drop(&result);
  CHECK(lazyplug_problems(registry, &result) == LAZYPLUG_OK && result.size > 0);
  lazyplug_drop(&result);
  CHECK(failed(lazyplug_describe(registry, "healthy", &result), &result, "disabled", "disabled"));
  CHECK(lazyplug_bind(registry, "raw.area", "(Size) -> int", 0, &function, &result) == LAZYPLUG_OK);
  CHECK(failed(lazyplug_bind(registry, "raw.area", "(Size) -> str", 0, &function, &result), &result,
               "signature_mismatch", "the result is int, not str"));
  CHECK(!function && !is_loaded(registry, "raw"));
}

static void a_provider_is_its_table(lazyplug_registry* registry) {
  lazyplug_provider provider;
  lazyplug_value result;
  CHECK(lazyplug_load_provider(registry, "raw.answer/1", NULL, 8, &provider, &result) == LAZYPLUG_OK);
  CHECK(strcmp(provider.name, "raw") == 0 && ((const uint32_t*)provider.table)[1] == 42);
  CHECK(is_loaded(registry, "raw"));
  CHECK(failed(lazyplug_load_provider(registry, "raw.answer/1", "raw", 12, &provider, &result), &result,
               "interface_too_old", ""));
  CHECK(failed(lazyplug_load_provider(registry, "none/1", NULL, 4, &provider, &result), &result,
               "no_provider", ""));
}

static void packed_results_are_a_choice(lazyplug_registry* registry) {
  const double numbers[] = {1.5, 2.5};
  const lazyplug_value list = {
      LAZYPLUG_PACKED, LAZYPLUG_ELEMENTS(LAZYPLUG_DTYPE_FLOAT, 64), {.bytes = (const char*)numbers}, 2, NULL};
  lazyplug_value result;
  CHECK(lazyplug_invoke(bound(registry, "rich.echo_floats", 0), &list, 1, &result) == LAZYPLUG_OK);
  CHECK(result.kind == LAZYPLUG_LIST && result.as.items[1].as.real == 2.5);
  lazyplug_drop(&result);
  CHECK(lazyplug_invoke(bound(registry, "rich.echo_floats", LAZYPLUG_TAKES_PACKED_LISTS), &list, 1,
                        &result) == LAZYPLUG_OK);
  CHECK(result.kind == LAZYPLUG_PACKED && result.reserved == list.reserved &&
        ((const double*)result.as.bytes)[1] == 2.5);
  lazyplug_drop(&result);
}

static void an_error_has_fields(lazyplug_registry* registry) {
  lazyplug_value result;
  const lazyplug_status status =
      lazyplug_invoke(bound(registry, "needs_library.answer", 0), NULL, 0, &result);
  const lazyplug_error* error = lazyplug_error_of(&result);
  CHECK(strcmp(error->plugin, "needs_library") == 0 && strstr(error->file, "needs_library.") &&
        *error->remedy);
  CHECK(error->chain_size == 1 && strcmp(error->chain[0], "needs_library") == 0 &&
        is_text(&result, error->message));
  CHECK(failed(status, &result, "library_dependency_missing", "helper."));
}

static void misuse_is_an_error(lazyplug_registry* registry, lazyplug_options options) {
  lazyplug_registry* other = registry;
  const lazyplug_setting setting = {"raw", "factor", {.kind = LAZYPLUG_BOOL}};
  const lazyplug_callback sizeless = {0};
  const lazyplug_value ownerless = {.kind = LAZYPLUG_CALLABLE, .as.callback = &sizeless};
  lazyplug_value result;
  options.settings = &setting;
  CHECK(failed(lazyplug_open(&options, &other, &result), &result, "bad_option", "must be int") && !other);
  options.size = 0;
  CHECK(failed(lazyplug_open(&options, &other, &result), &result, "bad_option", "lack their size"));
  CHECK(failed(lazyplug_list(NULL, NULL, &result), &result, "invalid_argument", "`registry` is NULL"));
  CHECK(failed(lazyplug_invoke(NULL, NULL, 0, &result), &result, "invalid_argument", "`function` is NULL"));
  CHECK(failed(lazyplug_invoke(bound(registry, "raw.area", 0), NULL, 0, &result), &result, "wrong_type",
               "'size' is missing"));
  CHECK(failed(lazyplug_new_callback(&sizeless, NULL, &result), &result, "invalid_argument", "its size"));
  CHECK(failed(lazyplug_invoke(bound(registry, "rich.keep", 0), &ownerless, 1, &result), &result,
               "invalid_argument", "its owner"));
  CHECK(lazyplug_list(registry, NULL, NULL) == LAZYPLUG_INVALID_ARGUMENT &&
        *lazyplug_error_of(NULL)->cause == 0);
  lazyplug_close(NULL);
}

static lazyplug_status halve(void* user, const lazyplug_value* args, size_t count, lazyplug_value* result) {
  (void)user;
  if (count != 1 || args[0].as.integer % 2 != 0)
    return lazyplug_fail(LAZYPLUG_INVALID_ARGUMENT, "it is odd", result);
  *result = integer(args[0].as.integer / 2);
  return LAZYPLUG_OK;
}

static void count(void* user) { ++*(int*)user; }

static void count_stops(void* user, int32_t level, const char* plugin, const char* message) {
  if (level == LAZYPLUG_LOG_INFO && strcmp(plugin, "rich") == 0 && strcmp(message, "stopped") == 0)
    count(user);
}

static void callables_end_with_the_registry(lazyplug_registry* registry) {
  int destroyed = 0;
  const lazyplug_callback callback = {.size = sizeof callback, .call = halve, .user = &destroyed};
  const lazyplug_value six = integer(6), seven = integer(7);
  lazyplug_value callable, scaler, result;
  CHECK(lazyplug_new_callback(&callback, count, &callable) == LAZYPLUG_OK);
  CHECK(lazyplug_invoke(bound(registry, "rich.keep", 0), &callable, 1, &result) == LAZYPLUG_OK);
  lazyplug_drop(&callable);
  CHECK(lazyplug_invoke(bound(registry, "rich.fire", 0), &six, 1, &result) == LAZYPLUG_OK &&
        result.as.integer == 3);
  CHECK(failed(lazyplug_invoke(bound(registry, "rich.fire", 0), &seven, 1, &result), &result,
               "invalid_argument", "it is odd"));

  CHECK(lazyplug_invoke(bound(registry, "raw.scaler", 0), NULL, 0, &scaler) == LAZYPLUG_OK);
  const lazyplug_callback* scale = scaler.as.callback;
  CHECK(scale->call(scale->user, &six, 1, &result) == LAZYPLUG_OK && result.as.integer == 60);
  CHECK(failed(scale->call(scale->user, NULL, 0, &result), &result, "wrong_type", "argument 1 is missing"));
  CHECK(destroyed == 0);
  lazyplug_close(registry);
  CHECK(destroyed == 1);
  CHECK(failed(scale->call(scale->user, &six, 1, &result), &result, "closed", "closed"));
  lazyplug_drop(&scaler);
}

/* The shared library finds the worker from its own place. */
static void a_plugin_crashes_and_is_reloaded(const char* folder) {
  const char* isolated[] = {"fragile"};
  const lazyplug_options options = {.size = sizeof options,
                                    .paths = &folder,
                                    .path_count = 1,
                                    .isolated = isolated,
                                    .isolated_count = 1,
                                    .timeout = 60};
  const lazyplug_value how = {.kind = LAZYPLUG_STR, .as.bytes = "exit", .size = 4};
  lazyplug_registry* registry;
  lazyplug_value result;
  CHECK(lazyplug_open(&options, &registry, &result) == LAZYPLUG_OK);
  const lazyplug_import* process = bound(registry, "fragile.process", 0);
  CHECK(failed(lazyplug_invoke(bound(registry, "fragile.misbehave", 0), &how, 1, &result), &result, "crashed",
               "exited with status 3"));
  CHECK(lazyplug_invoke(process, NULL, 0, &result) == LAZYPLUG_OK);
  const int64_t first = result.as.integer;
  CHECK(lazyplug_reload(registry, "fragile", &result) == LAZYPLUG_OK);
  CHECK(lazyplug_invoke(process, NULL, 0, &result) == LAZYPLUG_OK && result.as.integer != first);
  CHECK(failed(lazyplug_reload(registry, "absent", &result), &result, "not_found", "absent"));
  CHECK(lazyplug_rescan(registry, &result) == LAZYPLUG_OK && result.size == 8);
  for (size_t i = 1; i < result.size; i += 2)
    CHECK(result.as.items[i].kind == LAZYPLUG_LIST && result.as.items[i].size == 0);
  lazyplug_drop(&result);
  lazyplug_close(registry);
}

int main(int argc, char** argv) {
  CHECK(argc == 2);
  int stops = 0;
  const char *paths[] = {argv[1]}, *disabled[] = {"healthy"};
  const lazyplug_setting setting = {"raw", "factor", integer(10)};
  const lazyplug_options options = {sizeof options, 1, paths,       1,     disabled, 1,
                                    &setting,       1, count_stops, &stops};
  lazyplug_registry* registry;
  lazyplug_value result;
  CHECK(lazyplug_open(&options, &registry, &result) == LAZYPLUG_OK);
  looking_loads_nothing(registry);
  a_provider_is_its_table(registry);
  packed_results_are_a_choice(registry);
  an_error_has_fields(registry);
  misuse_is_an_error(registry, options);
  callables_end_with_the_registry(registry);
  CHECK(stops == 1);
  a_plugin_crashes_and_is_reloaded(argv[1]);
  return 0;
}
