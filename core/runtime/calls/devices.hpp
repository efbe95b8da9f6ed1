// What a call on a device has of its caller: the stream and the allocator of this thread's DeviceScope.
#pragma once

#include <lazyplug/plugin.h>

#include <lazyplug/result.hpp>
#include <lazyplug/tensor.hpp>
#include <lazyplug/value.hpp>
#include <string>

namespace lazyplug::runtime {

// "the CPU", "cuda:0".
std::string Spell(Device device);
// Whether one library can use both: CUDA's managed memory has a type of its own.
bool SameMemory(Device a, Device b);

// Marks this thread as running a call on that device.
class DeviceCall {
 public:
  explicit DeviceCall(Device device);
  DeviceCall(const DeviceCall&) = delete;
  ~DeviceCall();

 private:
  Device outer_;
};

// As the services of LAZYPLUG_DEVICES.
void* CurrentStream();
Result<Value> AllocateOnDevice(lazyplug_dtype dtype, int32_t ndim, const int64_t* shape);

}  // namespace lazyplug::runtime
