/* The host API in C99, for C programs and for other languages' foreign-function interfaces. Link lazyplug_c.
 *
 * Ownership. Arguments are borrowed for the call. Whatever takes a last parameter `result` overwrites it, so
 * it need not be initialised: on success it holds the outcome, or None, and on failure the message. Either
 * way it is yours, with all that it points to, until you pass it to lazyplug_drop. It may outlive the
 * registry.
 *
 * Threads. Any thread may call any function, and several at once; lazyplug_close is the exception. The log
 * and your callbacks run on whichever thread the plugin uses, with no lock held. They must not longjmp or
 * throw.
 *
 * Paths are the system's bytes, or UTF-8 on Windows.
 *
 * A status is LAZYPLUG_OK, or the number of an ErrorCode in lazyplug/result.hpp. */
#ifndef LAZYPLUG_HOST_H
#define LAZYPLUG_HOST_H

#include <lazyplug/plugin.h>

/* On Windows the attribute would export these from whichever DLL includes this. */
#ifdef _WIN32
#define LAZYPLUG_DETAIL_API LAZYPLUG_DETAIL_EXTERN
#else
#define LAZYPLUG_DETAIL_API LAZYPLUG_DETAIL_EXTERN LAZYPLUG_DETAIL_EXPORT
#endif

typedef struct lazyplug_registry lazyplug_registry;

/* Replaces the default of a key in a plugin's [config]. */
typedef struct lazyplug_setting {
  const char* plugin;
  const char* key;
  lazyplug_value value;
} lazyplug_setting;

/* Set `size`, and zero what you do not need. lazyplug/options.hpp says what each means. */
typedef struct lazyplug_options {
  uint32_t size;
  uint32_t threads;
  const char* const* paths;
  size_t path_count;
  const char* const* disabled;
  size_t disabled_count;
  const lazyplug_setting* settings;
  size_t setting_count;
  /* Its strings last until it returns. It is not called after lazyplug_close has stopped the plugins. */
  void (*log)(void* user, int32_t level, const char* plugin, const char* message);
  void* log_user;
  const char* cache_dir;
  const char* const* isolated;
  size_t isolated_count;
  double timeout; /* in seconds */
  const char* worker;
} lazyplug_options;

/* Reads manifests, and touches no library. `options` may be NULL. On failure, `*registry` is NULL. */
LAZYPLUG_DETAIL_API lazyplug_status lazyplug_open(const lazyplug_options* options,
                                                  lazyplug_registry** registry, lazyplug_value* result);

/* Waits for running calls, stops the plugins, and frees the registry with its functions and providers.
 * Another thread may be running a plugin's function, but must use nothing else of the registry, nor start to.
 * Called from inside a callback or the log, it leaves the plugins running. NULL is allowed. */
LAZYPLUG_DETAIL_API void lazyplug_close(lazyplug_registry* registry);

/* ---- Looking. None of these loads a plugin. ---- */

/* A LIST of names: the providers of an interface, best first; or with NULL, all plugins, sorted. */
LAZYPLUG_DETAIL_API lazyplug_status lazyplug_list(lazyplug_registry* registry, const char* interface_id,
                                                  lazyplug_value* result);

/* A DICT with the keys "name", "version", "description", "file", "functions" (names to signatures), "records"
 * (names to fields to types), "provides" (ids to priorities), "config", "metadata" and "loaded". Later
 * versions may add keys. In it and in the names of lazyplug_list, a NUL follows each string. */
LAZYPLUG_DETAIL_API lazyplug_status lazyplug_describe(lazyplug_registry* registry, const char* plugin,
                                                      lazyplug_value* result);

/* A LIST of messages, one for each fault in the manifests. */
LAZYPLUG_DETAIL_API lazyplug_status lazyplug_problems(lazyplug_registry* registry, lazyplug_value* result);

/* Reads the directories again. A DICT with LISTs of names under "added", "removed" and "changed", and under
 * "problems" a message for each change that was not taken. A running plugin stays as it is. */
LAZYPLUG_DETAIL_API lazyplug_status lazyplug_rescan(lazyplug_registry* registry, lazyplug_value* result);

/* Finds "plugin.function"; `*function` is the registry's. `signature` is what you expect, such as
 * "(list[float]) -> float", and is checked now; with NULL, look at the kind of each result. `flags` is zero,
 * or LAZYPLUG_TAKES_PACKED_LISTS if you read PACKED results. */
LAZYPLUG_DETAIL_API lazyplug_status lazyplug_bind(lazyplug_registry* registry, const char* name,
                                                  const char* signature, uint32_t flags,
                                                  const lazyplug_import** function, lazyplug_value* result);

/* ---- Running. These load the plugin if need be. ---- */

/* Checks the arguments and calls. Parameters past `count` take their defaults. */
LAZYPLUG_DETAIL_API lazyplug_status lazyplug_invoke(const lazyplug_import* function,
                                                    const lazyplug_value* args, size_t count,
                                                    lazyplug_value* result);

/* Loads the provider `name`, or with NULL the best that loads. Refuses a table under `min_size` bytes. What
 * `*provider` points to is the registry's. */
LAZYPLUG_DETAIL_API lazyplug_status lazyplug_load_provider(lazyplug_registry* registry,
                                                           const char* interface_id, const char* name,
                                                           uint32_t min_size, lazyplug_provider* provider,
                                                           lazyplug_value* result);

/* Starts the plugin's new code beside the old, and moves its functions to it. After a failure the old code
 * goes on serving. A provider that lazyplug_load_provider has given keeps its old plugin running until
 * lazyplug_close. */
LAZYPLUG_DETAIL_API lazyplug_status lazyplug_reload(lazyplug_registry* registry, const char* plugin,
                                                    lazyplug_value* result);

/* ---- Values and errors ---- */

/* As lazyplug_retain and lazyplug_release, which are inline and so out of another language's reach. Keeping
 * adds a reference to a value that has an owner, so that a copy of the struct can be dropped too. */
LAZYPLUG_DETAIL_API void lazyplug_keep(const lazyplug_value* value);
LAZYPLUG_DETAIL_API void lazyplug_drop(lazyplug_value* value);

/* A CALLABLE to pass to plugins, from a copy of `callback`. A plugin may keep it after you drop it.
 * `destroy`, which may be NULL, gets its `user` on failure, or on the thread of the last release. */
LAZYPLUG_DETAIL_API lazyplug_status lazyplug_new_callback(const lazyplug_callback* callback,
                                                          void (*destroy)(void* user),
                                                          lazyplug_value* result);

/* For a callback that fails: puts a copy of `message` in `result`, and returns `status`. */
LAZYPLUG_DETAIL_API lazyplug_status lazyplug_fail(lazyplug_status status, const char* message,
                                                  lazyplug_value* result);

/* The fields behind the result of a failure, valid as long as that. Neither they nor their strings are NULL.
 */
LAZYPLUG_DETAIL_API const lazyplug_error* lazyplug_error_of(const lazyplug_value* failure);

/* Both are static strings: "library_missing", and "1.2.3". */
LAZYPLUG_DETAIL_API const char* lazyplug_status_name(lazyplug_status status);
LAZYPLUG_DETAIL_API const char* lazyplug_version(void);

#endif /* LAZYPLUG_HOST_H */
