#include "runtime/calls/devices.hpp"

#include <algorithm>
#include <lazyplug/detail/convert.hpp>
#include <lazyplug/device.hpp>

#include "backends/failure.hpp"
#include "base/text.hpp"
#include "manifest/devices.hpp"
#include "runtime/calls/value_check.hpp"
#include "runtime/reports/errors.hpp"

namespace lazyplug {
namespace {

constinit thread_local const DeviceScope* innermost_scope = nullptr;
constinit thread_local Device device_of_call;

}  // namespace

DeviceScope::DeviceScope(void* stream, Allocator allocate) noexcept
    : stream_(stream), allocate_(std::move(allocate)), outer_(std::exchange(innermost_scope, this)) {}

DeviceScope::~DeviceScope() { innermost_scope = outer_; }

namespace runtime {

std::string Spell(Device device) {
  if (device.type == LAZYPLUG_DEVICE_CPU) return "the CPU";
  const std::string_view name = manifest::DeviceName(device.type);
  return name.empty() ? base::Cat("DLPack device type ", device.type) : base::Cat(name, ":", device.id);
}

bool SameMemory(Device a, Device b) { return Spell(a) == Spell(b); }

DeviceCall::DeviceCall(Device device) : outer_(std::exchange(device_of_call, device)) {}

DeviceCall::~DeviceCall() { device_of_call = outer_; }

void* CurrentStream() { return innermost_scope != nullptr ? innermost_scope->stream() : nullptr; }

Result<Value> AllocateOnDevice(lazyplug_dtype dtype, int32_t ndim, const int64_t* shape) try {
  const Device device = device_of_call;
  if (device.type == LAZYPLUG_DEVICE_CPU)
    return Error{ErrorCode::kFailed,
                 "it asked for a device's memory, and this thread runs no call on a device"};
  if (!TensorBytes(dtype, ndim, shape) || dtype.lanes != 1 || dtype.bits == 0 || dtype.bits % 8 != 0)
    return Error{ErrorCode::kInvalidArgument, "cannot make a tensor of that shape and dtype"};
  if (innermost_scope == nullptr || !innermost_scope->allocator()) {
    return Describe({ErrorCode::kInvalidArgument,
                     base::Cat("it needs memory on ", Spell(device), ", and its caller gave no allocator"),
                     "make the call inside a lazyplug::DeviceScope that has one"});
  }
  const DType wanted{dtype.code, dtype.bits};
  const std::span extents(shape, static_cast<size_t>(ndim));
  const Tensor made = innermost_scope->allocator()(device, wanted, extents);
  if (made && SameMemory(made.device(), device) && made.dtype() == wanted &&
      std::ranges::equal(made.shape(), extents) && made.contiguous() &&
      (made.raw().data != nullptr || made.size() == 0) &&
      (made.raw().flags & (LAZYPLUG_TENSOR_READ_ONLY | LAZYPLUG_TENSOR_BORROWED)) == 0)
    return Value::Adopt(detail::Convert<Tensor>::Own(made));
  std::string sizes;
  for (const int64_t extent : extents) sizes += base::Cat(sizes.empty() ? "" : ", ", extent);
  return Describe({ErrorCode::kInvalidArgument,
                   base::Cat("the caller's allocator was asked for ", wanted.name(), " of shape [", sizes,
                             "] on ", Spell(device), ", and returned something else"),
                   "make just that, writable and row-major; in C++, with Tensor::Share(...).On(device)"});
} catch (const Exception& refusal) {
  return refusal.error();
} catch (const std::bad_alloc&) {
  throw;
} catch (...) {
  return Error{ErrorCode::kFailed, "the caller's allocator failed: " + backends::DescribeCurrentException()};
}

}  // namespace runtime
}  // namespace lazyplug
