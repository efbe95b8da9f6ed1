#include "runtime/services/tensor_memory.hpp"

#include <cstdlib>
#include <lazyplug/detail/convert.hpp>
#include <memory>

#include "base/text.hpp"
#include "platform/memory.hpp"
#include "runtime/calls/value_check.hpp"

namespace lazyplug::runtime {
namespace {

constexpr size_t kTensorAlignment = 64;
using platform::kHugePage;

struct FreeMemory {
  void operator()(void* memory) const { std::free(memory); }
};
using Memory = std::unique_ptr<void, FreeMemory>;

struct TensorStorage {
  TensorStorage(Memory&& block, void* data, DType dtype, std::vector<int64_t> shape)
      : memory(std::move(block)), layout(data, dtype, std::move(shape), {}, 0) {}

  Memory memory;
  detail::TensorLayout layout;
};

}  // namespace

Result<Value> AllocateTensor(lazyplug_dtype dtype, int32_t ndim, const int64_t* shape) {
  const std::optional<size_t> bytes = TensorBytes(dtype, ndim, shape);
  if (!bytes || dtype.lanes != 1 || dtype.bits == 0 || dtype.bits % 8 != 0) {
    return Error{ErrorCode::kInvalidArgument, "cannot make a tensor of that shape and dtype"};
  }
  constexpr size_t kLeastLarge = size_t{256} << 10;
  if (large_tensor_memory != nullptr && *bytes >= kLeastLarge) {
    if (const std::shared_ptr<void> memory = large_tensor_memory(*bytes)) {
      const Tensor tensor =
          Tensor::Share(memory, memory.get(), {dtype.code, dtype.bits}, {shape, shape + ndim});
      return Value::Adopt(detail::Convert<Tensor>::Own(tensor));
    }
  }
  // Faulting in a large result page by page costs more than most kernels. Aligned by hand, because malloc
  // reuses a freed block where aligned_alloc maps a fresh one.
  const size_t alignment = *bytes >= 2 * kHugePage ? kHugePage : kTensorAlignment;
  size_t space = *bytes + alignment;
  Memory memory(std::malloc(space));
  void* data = memory.get();
  if (data == nullptr)
    return Error{ErrorCode::kOutOfMemory, base::Cat("cannot allocate a tensor of ", *bytes, " bytes")};
  std::align(alignment, *bytes, data, space);
  if (alignment == kHugePage) platform::PreferHugePages(data, *bytes / kHugePage * kHugePage);

  auto* owner = new detail::Owned<TensorStorage>(std::move(memory), data, DType{dtype.code, dtype.bits},
                                                 std::vector(shape, shape + ndim));
  return Value::Adopt({LAZYPLUG_TENSOR, 0, {.tensor = &owner->payload.layout.tensor}, 0, owner});
}

}  // namespace lazyplug::runtime
