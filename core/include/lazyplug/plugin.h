/* The lazyplug plugin ABI. A plugin needs this header and no library. It compiles as C99 and as C++11.
 *
 * A struct that starts with `size` only ever grows at its end; every other struct is frozen.
 * No exception or longjmp may cross a function declared here.
 *
 * Whatever can fail returns a lazyplug_status and takes a last parameter `result`, which starts as None.
 * On success it holds the outcome; on failure, the message as a string. The caller owns it either way, so a
 * plugin passes on a failure by handing its own `result` to the service and returning the status. */
#ifndef LAZYPLUG_PLUGIN_H
#define LAZYPLUG_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A host loads plugins of its own ABI version and of every earlier one. New abilities are extensions and
 * leave it alone, so a plugin that is rebuilt, and needs none of them, still loads in an older host. */
#define LAZYPLUG_ABI_VERSION 1

/* A member that initialisers may leave out without a warning. */
#if defined(__cplusplus) && (__cplusplus >= 201402L || defined(_MSVC_LANG))
#define LAZYPLUG_DETAIL_OPTIONAL = nullptr
#else
#define LAZYPLUG_DETAIL_OPTIONAL
#endif

#ifdef _WIN32
#define LAZYPLUG_DETAIL_EXPORT __declspec(dllexport)
#else
#define LAZYPLUG_DETAIL_EXPORT __attribute__((visibility("default")))
#endif

/* A plugin raises one of these. Services also return the host's other codes, which may be passed on. */
typedef int32_t lazyplug_status;
enum {
  LAZYPLUG_OK = 0,
  LAZYPLUG_FAILED = 1,
  LAZYPLUG_INVALID_ARGUMENT = 2,
  LAZYPLUG_WRONG_TYPE = 3,
  LAZYPLUG_OUT_OF_MEMORY = 4
};

/* ---- Values ---- */

/* A reference count. Any thread may call either function. */
typedef struct lazyplug_owner {
  void (*retain)(struct lazyplug_owner* self);
  void (*release)(struct lazyplug_owner* self);
} lazyplug_owner;

/* The numbers are DLPack's. */
enum {
  LAZYPLUG_DTYPE_INT = 0,
  LAZYPLUG_DTYPE_UINT = 1,
  LAZYPLUG_DTYPE_FLOAT = 2,
  LAZYPLUG_DTYPE_BFLOAT = 4,
  LAZYPLUG_DTYPE_COMPLEX = 5,
  LAZYPLUG_DTYPE_BOOL = 6
};
enum { LAZYPLUG_DEVICE_CPU = 1, LAZYPLUG_DEVICE_CUDA = 2 };
enum {
  LAZYPLUG_TENSOR_READ_ONLY = 1,
  LAZYPLUG_TENSOR_BORROWED = 1 << 16 /* its owner does not keep `data` alive */
};

typedef struct lazyplug_dtype {
  uint8_t code;
  uint8_t bits;
  uint16_t lanes;
} lazyplug_dtype;

/* DLPack's DLTensor followed by flags. A tensor that reaches a plugin has one lane, has `strides` set and is
 * aligned to its element. It is on the CPU; in a library of [devices], all are on one device of that kind.
 * Write only to a parameter declared `mut tensor`. */
typedef struct lazyplug_tensor {
  void* data;
  int32_t device_type;
  int32_t device_id;
  int32_t ndim;
  lazyplug_dtype dtype;
  const int64_t* shape;
  const int64_t* strides; /* in elements; may be zero or negative */
  uint64_t byte_offset;   /* the first element is this far past `data` */
  uint64_t flags;
} lazyplug_tensor;

/* One static instance per kind of object. Its address is the type tag. */
typedef struct lazyplug_handle_type {
  uint32_t size;
  const char* name;
  /* Runs on any thread, at the last release. The host's references end just before the plugin's `shutdown`;
   * one that is still held after it is never destroyed. May be NULL. */
  void (*destroy)(void* object);
  /* The plugin's function that Python runs, with the handle first, when the handle is called. May be NULL. */
  const char* call;
} lazyplug_handle_type;

/* Made only by `new_handle`. Compare `type` with your own before touching `object`. */
typedef struct lazyplug_handle {
  const lazyplug_handle_type* type;
  void* object;
} lazyplug_handle;

enum {
  LAZYPLUG_NONE = 0,
  LAZYPLUG_BOOL = 1,
  LAZYPLUG_INT = 2,
  LAZYPLUG_FLOAT = 3,
  LAZYPLUG_STR = 4,
  LAZYPLUG_BYTES = 5,
  LAZYPLUG_TENSOR = 6,
  LAZYPLUG_HANDLE = 7,
  LAZYPLUG_LIST = 8,
  LAZYPLUG_TUPLE = 9,
  /* A dict or a record. Its items are a STR and its value, in turns, so `size` is twice the number of keys.
   * A record that comes from the host has all its fields, in the order of the manifest. */
  LAZYPLUG_DICT = 10,
  LAZYPLUG_FILE_PATH = 11, /* the system's bytes, or UTF-8 on Windows; from the host, a NUL follows them */
  LAZYPLUG_CALLABLE = 12,
  LAZYPLUG_PACKED = 13, /* a list of numbers as a C array, for those who ask: see LAZYPLUG_PACKED_LISTS */
  /* A value of Python's, to keep or pass on by its owner. The type `object` also allows the kinds up to
     BYTES. */
  LAZYPLUG_OBJECT = 14
};

/* All zero is None. Arguments are borrowed for the call; only a handle or a callable may be kept, by
 * retaining its owner.
 * A result carries one reference to its owner. A string or list with no owner is copied after the function
 * has returned, so it must not be on the stack, and its items are only borrowed. A tensor with no owner, or a
 * borrowed one, must be one of the arguments. */
typedef struct lazyplug_value {
  uint32_t kind;
  uint32_t reserved; /* zero; for PACKED, its LAZYPLUG_ELEMENTS */
  union {
    int64_t integer; /* INT; BOOL as 0 or 1 */
    double real;
    const char* bytes; /* STR (UTF-8), BYTES, FILE_PATH and PACKED; no terminating NUL is promised */
    const lazyplug_tensor* tensor;
    const lazyplug_handle* handle;
    const struct lazyplug_value* items; /* LIST, TUPLE and DICT */
    const struct lazyplug_callback* callback;
    void* object;
  } as;
  size_t size; /* the number of bytes, items or packed numbers */
  lazyplug_owner* owner;
} lazyplug_value;

/* Returns `value` with one more reference: for keeping a handle, or returning an argument. */
static inline lazyplug_value lazyplug_retain(lazyplug_value value) {
  if (value.owner) value.owner->retain(value.owner);
  return value;
}

/* Drops the reference that `value` carries, and leaves None. */
static inline void lazyplug_release(lazyplug_value* value) {
  if (value->owner) value->owner->release(value->owner);
  value->kind = LAZYPLUG_NONE;
  value->owner = NULL;
}

/* The value under `key` in a dict or a record; NULL if there is none. */
static inline const lazyplug_value* lazyplug_find(const lazyplug_value* dict, const char* key) {
  size_t i, same;
  for (i = 0; i < dict->size; i += 2) {
    const lazyplug_value* name = &dict->as.items[i];
    for (same = 0; same < name->size && key[same] && key[same] == name->as.bytes[same];) ++same;
    if (same == name->size && !key[same]) return name + 1;
  }
  return NULL;
}

/* ---- What the host offers ---- */

typedef struct lazyplug_host lazyplug_host;
typedef struct lazyplug_import lazyplug_import;

/* One per plugin and registry, valid from the start of `init` until `shutdown` returns. */
typedef struct lazyplug_context {
  uint32_t size;
  const lazyplug_host* host;
  void* state;           /* what `init` returned */
  const char* directory; /* the manifest's, for the plugin's own files, as a FILE_PATH; NULL if builtin */
} lazyplug_context;

/* A loaded provider of an interface. Valid as long as the context that asked for it. */
typedef struct lazyplug_provider {
  const void* table; /* starts with its size as a uint32_t */
  void* state;
  const char* name;
} lazyplug_provider;

enum { LAZYPLUG_LOG_DEBUG = 0, LAZYPLUG_LOG_INFO = 1, LAZYPLUG_LOG_WARNING = 2, LAZYPLUG_LOG_ERROR = 3 };

/* Any thread may call any service, but never from a static constructor or destructor. */
struct lazyplug_host {
  uint32_t size;

  /* Releases what `result` holds, puts a copy of `message` there, and returns `status`. */
  lazyplug_status (*fail)(const lazyplug_context* context, lazyplug_status status, const char* message,
                          lazyplug_value* result);

  /* Results. `kind` is STR, BYTES or FILE_PATH: `size` bytes to fill through `*data`, followed by a NUL. */
  lazyplug_status (*new_bytes)(const lazyplug_context* context, uint32_t kind, size_t size, char** data,
                               lazyplug_value* result);
  /* `kind` is LIST, TUPLE or DICT: `size` Nones to replace through `*items`. The list owns what is put there.
   */
  lazyplug_status (*new_list)(const lazyplug_context* context, uint32_t kind, size_t size,
                              lazyplug_value** items, lazyplug_value* result);
  /* Row-major, writable, uninitialised and aligned to 64 bytes. */
  lazyplug_status (*new_tensor)(const lazyplug_context* context, lazyplug_dtype dtype, int32_t ndim,
                                const int64_t* shape, lazyplug_value* result);
  /* Takes over `object`, even on failure. */
  lazyplug_status (*new_handle)(const lazyplug_context* context, const lazyplug_handle_type* type,
                                void* object, lazyplug_value* result);

  /* Dependencies. Only what the manifest declares can be reached, and during `init` only what it requires. */

  /* Whether this declared plugin or interface is installed in a fitting version. Loads nothing. */
  int (*available)(const lazyplug_context* context, const char* name);
  /* Finds "plugin.function" and checks it against the signature that the caller expects, such as
   * "(tensor, int) -> float". Loads nothing. `*import` is valid as long as the context. */
  lazyplug_status (*bind)(const lazyplug_context* context, const char* name, const char* signature,
                          const lazyplug_import** import, lazyplug_value* result);
  /* Loads the callee if need be, and calls it. Parameters past `count` take their defaults. */
  lazyplug_status (*call)(const lazyplug_context* context, const lazyplug_import* import,
                          const lazyplug_value* args, size_t count, lazyplug_value* result);
  /* The name of an interface's provider, best first; NULL past the last. Loads nothing. */
  const char* (*provider_name)(const lazyplug_context* context, const char* interface_id, size_t index);
  /* Loads the provider `name`, or with NULL the best that loads. Refuses a table under `min_size` bytes. */
  lazyplug_status (*load_provider)(const lazyplug_context* context, const char* interface_id,
                                   const char* name, uint32_t min_size, lazyplug_provider* provider,
                                   lazyplug_value* result);

  /* A key of the manifest's [config], with the host's override applied. */
  lazyplug_status (*config)(const lazyplug_context* context, const char* key, lazyplug_value* result);
  void (*log)(const lazyplug_context* context, int32_t level, const char* message);

  /* Runs `body` on disjoint ranges that cover [0, count), and returns when all are done. Ranges start at
   * multiples of `grain`; how long they are depends on the thread count. Nested use runs inline. */
  void (*parallel_for)(const lazyplug_context* context, size_t count, size_t grain,
                       void (*body)(void* user, size_t begin, size_t end), void* user);
  size_t (*thread_count)(const lazyplug_context* context);

  /* The first hosts lack this member, so ask through lazyplug_host_extension. */
  const void* (*get_extension)(const lazyplug_context* context, const char* id)LAZYPLUG_DETAIL_OPTIONAL;
};

/* The host's table for one of the extensions below, valid as long as the context; NULL if it has none. */
static inline const void* lazyplug_host_extension(const lazyplug_context* context, const char* id) {
  const lazyplug_host* host = context->host;
  if (host->size <= offsetof(lazyplug_host, get_extension) || !host->get_extension) return NULL;
  return host->get_extension(context, id);
}

/* ---- What a plugin offers ---- */

typedef struct lazyplug_function {
  uint32_t size;
  const char* name;
  /* As in the manifest. Names, defaults and dtypes may be left out: "(tensor, str) -> tensor". */
  const char* signature;
  /* `args` holds one value per parameter, already checked. Calls may overlap and re-enter.
   * NULL leaves the function to LAZYPLUG_DISPATCH. */
  lazyplug_status (*call)(const lazyplug_context* context, const lazyplug_value* args,
                          lazyplug_value* result);
} lazyplug_function;

typedef struct lazyplug_interface {
  uint32_t size;
  const char* id;
  const void* table; /* starts with its size as a uint32_t */
} lazyplug_interface;

/* It, and all that it points to, must last as long as the process. */
typedef struct lazyplug_plugin {
  uint32_t size;
  uint32_t abi_version; /* LAZYPLUG_ABI_VERSION */
  const char* name;
  const char* version;
  const lazyplug_function* functions;
  size_t function_count;
  const lazyplug_interface* interfaces;
  size_t interface_count;
  /* Runs once per registry, before anything else; again only after a failure. May be NULL. */
  lazyplug_status (*init)(const lazyplug_context* context, void** state, lazyplug_value* result);
  /* Runs after a successful `init`, when no call is running; never during process exit, nor in a child forked
   * after `init`. It may still call the plugins that this one requires. May be NULL. */
  void (*shutdown)(const lazyplug_context* context);
  /* The plugin's table for an extension, or NULL for an id that it does not know. The host may ask before
   * `init`, and an older host never does. May be NULL. */
  const void* (*get_extension)(const char* id)LAZYPLUG_DETAIL_OPTIONAL;
} lazyplug_plugin;

/* ---- Extensions ---- */

/* The host's: errors with fields. */
#define LAZYPLUG_ERRORS "lazyplug.errors/1"

/* lazyplug/result.hpp says what each means. A plugin may leave any of them NULL; the host never does. */
typedef struct lazyplug_error {
  uint32_t size;
  const char* message;
  const char* plugin;
  const char* file;
  const char* cause;
  const char* remedy;
  const char* const* chain;
  size_t chain_size;
} lazyplug_error;

typedef struct lazyplug_errors {
  uint32_t size;
  /* As the service `fail`. With no message, the host makes one of the cause and the remedy. */
  lazyplug_status (*fail)(const lazyplug_context* context, lazyplug_status status,
                          const lazyplug_error* error, lazyplug_value* result);
  /* Those behind the message that a failed service left in its result, valid as long as that; or NULL. */
  const lazyplug_error* (*fields)(const lazyplug_context* context, const lazyplug_value* failure);
} lazyplug_errors;

/* The host's: making a callable. To call or keep one, a plugin needs no extension. */
#define LAZYPLUG_CALLBACKS "lazyplug.callbacks/1"

enum { LAZYPLUG_TAKES_PACKED_LISTS = 1 };

/* What a CALLABLE points to. Call it as `callback->call(callback->user, args, count, result)`, from any
 * thread, for as long as you hold its owner. The host checks the arguments and the result on the way. */
typedef struct lazyplug_callback {
  uint32_t size;
  uint32_t flags;
  lazyplug_status (*call)(void* user, const lazyplug_value* args, size_t count, lazyplug_value* result);
  void* user;
  /* The fields behind a message that `call` left in its result, or NULL. May be NULL. */
  const lazyplug_error* (*fields)(const lazyplug_value* failure);
} lazyplug_callback;

typedef struct lazyplug_callbacks {
  uint32_t size;
  /* Copies `callback`. `destroy`, which may be NULL, gets its `user` on failure or at the last release. */
  lazyplug_status (*new_callback)(const lazyplug_context* context, const lazyplug_callback* callback,
                                  void (*destroy)(void* user), lazyplug_value* result);
} lazyplug_callbacks;

/* Both sides': lists of numbers with no cost for each element. A host that has it takes a PACKED wherever a
 * list may stand. A plugin that answers with any table is given them too, as well as LISTs; for any other the
 * host unpacks them. */
#define LAZYPLUG_PACKED_LISTS "lazyplug.packed_lists/1"

/* The type of a PACKED's numbers: an INT or UINT dtype of 8 to 64 bits, or a FLOAT of 32 or 64. They are
 * aligned to their size. In a list[float] that comes from the host, they are floats. */
#define LAZYPLUG_ELEMENTS(code, bits) ((uint32_t)(code) | (uint32_t)(bits) << 8)

typedef struct lazyplug_packed_lists {
  uint32_t size;
  /* A LIST or PACKED of numbers, as a PACKED of these elements. It copies nothing if it is one already, and
   * then lasts only as long as `list`. Fails if a number does not fit. */
  lazyplug_status (*pack)(const lazyplug_context* context, const lazyplug_value* list, uint32_t elements,
                          lazyplug_value* result);
  /* As the service `bind`, for a caller who takes PACKED results. */
  lazyplug_status (*bind)(const lazyplug_context* context, const char* name, const char* signature,
                          const lazyplug_import** import, lazyplug_value* result);
} lazyplug_packed_lists;

/* The host's, for a library of [devices]. Both are for the thread that runs a call, while it runs. */
#define LAZYPLUG_DEVICES "lazyplug.devices/1"

typedef struct lazyplug_devices {
  uint32_t size;
  /* The caller's stream, such as a cudaStream_t; NULL is the default one. Queue all work there. */
  void* (*stream)(const lazyplug_context* context);
  /* Row-major, writable and uninitialised, on the arguments' device, from the caller's allocator. */
  lazyplug_status (*new_tensor)(const lazyplug_context* context, lazyplug_dtype dtype, int32_t ndim,
                                const int64_t* shape, lazyplug_value* result);
} lazyplug_devices;

/* A plugin's: one piece of code for all its functions whose `call` is NULL. */
#define LAZYPLUG_DISPATCH "lazyplug.dispatch/1"

/* One call, valid until it returns. */
typedef struct lazyplug_call {
  uint32_t size;
  const lazyplug_context* context;
  void* user;   /* the function's own, from `users` */
  void* stream; /* the stream of the arguments' device; NULL on the CPU */
} lazyplug_call;

typedef struct lazyplug_dispatch {
  uint32_t size;
  lazyplug_status (*call)(const lazyplug_call* call, const lazyplug_value* args, lazyplug_value* result);
  void* const* users; /* one for each of the plugin's `functions`, in their order */
} lazyplug_dispatch;

#ifdef __cplusplus
}
#define LAZYPLUG_DETAIL_EXTERN extern "C"
#else
#define LAZYPLUG_DETAIL_EXTERN
#endif

/* Heads the plugin's one exported function, which only returns the descriptor:
 *   LAZYPLUG_ENTRY(my_plugin) { return &descriptor; }
 * With LAZYPLUG_STATIC its symbol carries the name, so that many plugins link into one program. */
#ifdef LAZYPLUG_STATIC
#define LAZYPLUG_ENTRY(name) LAZYPLUG_DETAIL_EXTERN const lazyplug_plugin* lazyplug_entry_##name(void)
#else
#define LAZYPLUG_ENTRY(name) \
  LAZYPLUG_DETAIL_EXTERN LAZYPLUG_DETAIL_EXPORT const lazyplug_plugin* lazyplug_entry(void)
#endif

#endif /* LAZYPLUG_PLUGIN_H */
