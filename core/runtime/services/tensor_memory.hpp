#pragma once

#include <lazyplug/plugin.h>

#include <lazyplug/result.hpp>
#include <lazyplug/value.hpp>
#include <memory>

namespace lazyplug::runtime {

// A worker sets it, once. It returns memory that is aligned to a page, or null to leave the tensor to malloc.
inline std::shared_ptr<void> (*large_tensor_memory)(size_t size) = nullptr;

// It owns its memory and nothing else, so it outlives any registry.
Result<Value> AllocateTensor(lazyplug_dtype dtype, int32_t ndim, const int64_t* shape);

}  // namespace lazyplug::runtime
