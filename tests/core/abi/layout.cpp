// Compiling this is the test. No offset may ever change; a size only if its struct starts with `size`.
#include <dlpack/dlpack.h>
#include <lazyplug/host.h>
#include <lazyplug/plugin.h>

#include <cstddef>
#include <lazyplug/detail/class_abi.hpp>

#define AT(type, member, offset) static_assert(offsetof(type, member) == (offset))
#define LIKE_DLPACK(ours, theirs)                                               \
  static_assert(offsetof(lazyplug_tensor, ours) == offsetof(DLTensor, theirs)); \
  static_assert(sizeof(lazyplug_tensor{}.ours) == sizeof(DLTensor{}.theirs))

LIKE_DLPACK(data, data);
LIKE_DLPACK(device_type, device.device_type);
LIKE_DLPACK(device_id, device.device_id);
LIKE_DLPACK(ndim, ndim);
LIKE_DLPACK(dtype.code, dtype.code);
LIKE_DLPACK(dtype.bits, dtype.bits);
LIKE_DLPACK(dtype.lanes, dtype.lanes);
LIKE_DLPACK(shape, shape);
LIKE_DLPACK(strides, strides);
LIKE_DLPACK(byte_offset, byte_offset);
AT(lazyplug_tensor, flags, sizeof(DLTensor));
static_assert(int{LAZYPLUG_DEVICE_CPU} == kDLCPU && int{LAZYPLUG_DTYPE_INT} == kDLInt &&
              int{LAZYPLUG_DTYPE_UINT} == kDLUInt && int{LAZYPLUG_DTYPE_FLOAT} == kDLFloat &&
              int{LAZYPLUG_DTYPE_BFLOAT} == kDLBfloat && int{LAZYPLUG_DTYPE_COMPLEX} == kDLComplex);

static_assert(LAZYPLUG_DTYPE_BOOL == 6 && LAZYPLUG_TENSOR_READ_ONLY == 1 &&
              LAZYPLUG_TENSOR_BORROWED == 65536);
static_assert(sizeof(lazyplug_status) == 4 && LAZYPLUG_OK == 0 && LAZYPLUG_FAILED == 1 &&
              LAZYPLUG_INVALID_ARGUMENT == 2 && LAZYPLUG_WRONG_TYPE == 3 && LAZYPLUG_OUT_OF_MEMORY == 4);
static_assert(LAZYPLUG_NONE == 0 && LAZYPLUG_BOOL == 1 && LAZYPLUG_INT == 2 && LAZYPLUG_FLOAT == 3 &&
              LAZYPLUG_STR == 4 && LAZYPLUG_BYTES == 5 && LAZYPLUG_TENSOR == 6 && LAZYPLUG_HANDLE == 7 &&
              LAZYPLUG_LIST == 8 && LAZYPLUG_TUPLE == 9);
static_assert(LAZYPLUG_LOG_DEBUG == 0 && LAZYPLUG_LOG_INFO == 1 && LAZYPLUG_LOG_WARNING == 2 &&
              LAZYPLUG_LOG_ERROR == 3);

static_assert(sizeof(lazyplug_dtype) == 4);

static_assert(sizeof(lazyplug_tensor) == 56);

static_assert(sizeof(lazyplug_owner) == 16);
AT(lazyplug_owner, retain, 0);
AT(lazyplug_owner, release, 8);

static_assert(sizeof(lazyplug_handle) == 16);
AT(lazyplug_handle, type, 0);
AT(lazyplug_handle, object, 8);

static_assert(sizeof(lazyplug_value) == 32);
AT(lazyplug_value, kind, 0);
AT(lazyplug_value, reserved, 4);
AT(lazyplug_value, as, 8);
AT(lazyplug_value, size, 16);
AT(lazyplug_value, owner, 24);

static_assert(sizeof(lazyplug_provider) == 24);
AT(lazyplug_provider, table, 0);
AT(lazyplug_provider, state, 8);
AT(lazyplug_provider, name, 16);

static_assert(sizeof(lazyplug_handle_type) == 32);
AT(lazyplug_handle_type, size, 0);
AT(lazyplug_handle_type, name, 8);
AT(lazyplug_handle_type, destroy, 16);
AT(lazyplug_handle_type, call, 24);

static_assert(sizeof(lazyplug_context) == 32);
AT(lazyplug_context, size, 0);
AT(lazyplug_context, host, 8);
AT(lazyplug_context, state, 16);
AT(lazyplug_context, directory, 24);

static_assert(sizeof(lazyplug_function) == 32);
AT(lazyplug_function, size, 0);
AT(lazyplug_function, name, 8);
AT(lazyplug_function, signature, 16);
AT(lazyplug_function, call, 24);

static_assert(sizeof(lazyplug_interface) == 24);
AT(lazyplug_interface, size, 0);
AT(lazyplug_interface, id, 8);
AT(lazyplug_interface, table, 16);

static_assert(sizeof(lazyplug_plugin) == 80);
AT(lazyplug_plugin, size, 0);
AT(lazyplug_plugin, abi_version, 4);
AT(lazyplug_plugin, name, 8);
AT(lazyplug_plugin, version, 16);
AT(lazyplug_plugin, functions, 24);
AT(lazyplug_plugin, function_count, 32);
AT(lazyplug_plugin, interfaces, 40);
AT(lazyplug_plugin, interface_count, 48);
AT(lazyplug_plugin, init, 56);
AT(lazyplug_plugin, shutdown, 64);
AT(lazyplug_plugin, get_extension, 72);

static_assert(sizeof(lazyplug_host) == 128);
AT(lazyplug_host, size, 0);
AT(lazyplug_host, fail, 8);
AT(lazyplug_host, new_bytes, 16);
AT(lazyplug_host, new_list, 24);
AT(lazyplug_host, new_tensor, 32);
AT(lazyplug_host, new_handle, 40);
AT(lazyplug_host, available, 48);
AT(lazyplug_host, bind, 56);
AT(lazyplug_host, call, 64);
AT(lazyplug_host, provider_name, 72);
AT(lazyplug_host, load_provider, 80);
AT(lazyplug_host, config, 88);
AT(lazyplug_host, log, 96);
AT(lazyplug_host, parallel_for, 104);
AT(lazyplug_host, thread_count, 112);
AT(lazyplug_host, get_extension, 120);

static_assert(sizeof(lazyplug_error) == 64);
AT(lazyplug_error, message, 8);
AT(lazyplug_error, plugin, 16);
AT(lazyplug_error, file, 24);
AT(lazyplug_error, cause, 32);
AT(lazyplug_error, remedy, 40);
AT(lazyplug_error, chain, 48);
AT(lazyplug_error, chain_size, 56);

static_assert(sizeof(lazyplug_errors) == 24);
AT(lazyplug_errors, fail, 8);
AT(lazyplug_errors, fields, 16);

static_assert(sizeof(lazyplug_call) == 32);
AT(lazyplug_call, context, 8);
AT(lazyplug_call, user, 16);
AT(lazyplug_call, stream, 24);

using lazyplug::detail::ClassServices;
using lazyplug::detail::ClassShape;
using lazyplug::detail::ClassTable;
using lazyplug::detail::Creation;
using lazyplug::detail::Tether;

static_assert(sizeof(ClassShape) == 40);
AT(ClassShape, cxx_abi, 8);
AT(ClassShape, constructor, 16);
AT(ClassShape, parameter_count, 24);
AT(ClassShape, object_size, 28);
AT(ClassShape, virtual_slots, 32);
static_assert(ClassTable::kMark == 0x2b2b637a);
AT(ClassTable, mark, 4);
AT(ClassTable, shape, 8);
AT(ClassTable, construct, 48);
AT(ClassServices, create, 8);
AT(Tether, release, 16);
AT(Tether, exiting, 24);
AT(Creation, tether, 8);
AT(Creation, object, 40);

static_assert(sizeof(lazyplug_dispatch) == 24);
AT(lazyplug_dispatch, call, 8);
AT(lazyplug_dispatch, users, 16);

static_assert(LAZYPLUG_DICT == 10 && LAZYPLUG_FILE_PATH == 11 && LAZYPLUG_CALLABLE == 12 &&
              LAZYPLUG_PACKED == 13 && LAZYPLUG_OBJECT == 14);
static_assert(LAZYPLUG_ELEMENTS(LAZYPLUG_DTYPE_FLOAT, 64) == 0x4002 && LAZYPLUG_TAKES_PACKED_LISTS == 1);

static_assert(sizeof(lazyplug_callback) == 32);
AT(lazyplug_callback, flags, 4);
AT(lazyplug_callback, call, 8);
AT(lazyplug_callback, user, 16);
AT(lazyplug_callback, fields, 24);

static_assert(sizeof(lazyplug_callbacks) == 16);
AT(lazyplug_callbacks, new_callback, 8);

static_assert(sizeof(lazyplug_packed_lists) == 24);
AT(lazyplug_packed_lists, pack, 8);
AT(lazyplug_packed_lists, bind, 16);

static_assert(sizeof(lazyplug_setting) == 48);
AT(lazyplug_setting, key, 8);
AT(lazyplug_setting, value, 16);

static_assert(sizeof(lazyplug_devices) == 24);
AT(lazyplug_devices, stream, 8);
AT(lazyplug_devices, new_tensor, 16);

static_assert(sizeof(lazyplug_options) == 112);
AT(lazyplug_options, threads, 4);
AT(lazyplug_options, paths, 8);
AT(lazyplug_options, path_count, 16);
AT(lazyplug_options, disabled, 24);
AT(lazyplug_options, disabled_count, 32);
AT(lazyplug_options, settings, 40);
AT(lazyplug_options, setting_count, 48);
AT(lazyplug_options, log, 56);
AT(lazyplug_options, log_user, 64);
AT(lazyplug_options, cache_dir, 72);
AT(lazyplug_options, isolated, 80);
AT(lazyplug_options, isolated_count, 88);
AT(lazyplug_options, timeout, 96);
AT(lazyplug_options, worker, 104);
