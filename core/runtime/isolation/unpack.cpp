#include <bit>
#include <lazyplug/detail/packed.hpp>

#include "catalog/index/bytes.hpp"
#include "runtime/calls/value_check.hpp"
#include "runtime/isolation/message.hpp"
#include "runtime/isolation/tensor_copy.hpp"
#include "runtime/reports/errors.hpp"
#include "runtime/services/tensor_memory.hpp"

namespace lazyplug::isolation {
namespace {

class Unpacker {
 public:
  Unpacker(std::string_view bytes, std::span<const Segment> segments, std::span<const lazyplug_value> asked,
           References& references)
      : in_(bytes), segments_(segments), asked_(asked), references_(references) {}

  Received Run() {
    Received received;
    received.message.subject = static_cast<Subject>(Number(static_cast<uint64_t>(Subject::kCounted)));
    received.message.number = in_.Number();
    received.message.text = in_.String();
    borrows_ = !IsReply(received.message.subject);
    unclaimed_ = in_.rest().size();
    received.values = ReadItems(LAZYPLUG_TUPLE, 0);
    Require(in_.ok() && in_.rest().empty());
    received.message.values = runtime::ItemsOf(received.values.raw());
    return received;
  }

 private:
  static void Require(bool sound) {
    if (!sound) ThrowDamaged();
  }

  uint64_t Number(uint64_t most) {
    const uint64_t number = in_.Number();
    Require(in_.ok() && number <= most);
    return number;
  }

  // Each item takes a byte at least, so nested lists cannot all claim the same ones.
  Value ReadItems(uint32_t kind, int depth) {
    const size_t size = Number(unclaimed_);
    unclaimed_ -= size;
    Require(depth <= detail::kMaxTypeDepth + 1);
    if (size == 0) return Value::Adopt({kind, 0, {}, 0, detail::StaticOwner()});
    lazyplug_value* items = nullptr;
    Value list = Value::Adopt(detail::NewList(kind, size, items));
    for (size_t i = 0; i < size; ++i) items[i] = Read(depth).Release();
    return list;
  }

  Value Read(int depth) {
    const auto kind = static_cast<uint32_t>(Number(LAZYPLUG_PACKED));
    switch (kind) {
      case LAZYPLUG_NONE:
        return {};
      case LAZYPLUG_BOOL:
        return Value::Adopt({kind, 0, {.integer = in_.Number() != 0 ? 1 : 0}, 0, nullptr});
      case LAZYPLUG_INT:
      case LAZYPLUG_FLOAT:
        return Value::Adopt({kind, 0, std::bit_cast<decltype(lazyplug_value::as)>(in_.Number()), 0, nullptr});
      case LAZYPLUG_TENSOR:
        return ReadTensor();
      case LAZYPLUG_LIST:
      case LAZYPLUG_TUPLE:
      case LAZYPLUG_DICT:
        return ReadItems(kind, depth + 1);
      case LAZYPLUG_HANDLE:
      case LAZYPLUG_CALLABLE: {
        const Reference reference{in_.Number(), Number(1) == 1, in_.String(), in_.String()};
        Require(in_.ok());
        return references_.Import(kind, reference);
      }
      default:
        return ReadRun(kind);
    }
  }

  // `size` bytes of the segment of that number, from the offset that comes next.
  char* Place(uint64_t segment, size_t size, size_t alignment) {
    Require(segment > 0 && size <= segments_[segment - 1]->size());
    const uint64_t offset = Number(segments_[segment - 1]->size() - size);
    Require(offset % alignment == 0);
    return segments_[segment - 1]->data() + offset;
  }

  Value ReadRun(uint32_t kind) {
    const auto elements = static_cast<uint32_t>(kind == LAZYPLUG_PACKED ? Number(UINT16_MAX) : 0);
    size_t element = 1;
    if (kind == LAZYPLUG_PACKED)
      Require(detail::VisitElements(elements, [&](auto zero) { element = sizeof zero; }));
    const size_t count = Number(SIZE_MAX / sizeof(double)), size = count * element;
    const uint64_t segment = Number(segments_.size());
    const std::string_view bytes =
        segment == 0 ? in_.String() : std::string_view(Place(segment, size, element), size);
    Require(bytes.size() == size);
    // Text is checked once, so it must not change afterwards.
    if (kind == LAZYPLUG_STR || kind == LAZYPLUG_FILE_PATH)
      return Value::Adopt(detail::NewBytes(kind, std::string(bytes)));
    if (segment > 0 && borrows_)  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage)
      return Value::Adopt({kind, elements, {.bytes = bytes.data()}, count, nullptr});
    const Value memory = Allocate(size);
    char* copy = FirstElement(*memory.raw().as.tensor);
    bytes.copy(copy, size);
    return Value::Adopt(lazyplug_retain({kind, elements, {.bytes = copy}, count, memory.raw().owner}));
  }

  static Value Allocate(size_t size) {
    const auto extent = static_cast<int64_t>(size);
    return runtime::AllocateTensor({LAZYPLUG_DTYPE_UINT, 8, 1}, 1, &extent).value();
  }

  Value ReadTensor() {
    if (const uint64_t argument = in_.Number(); argument > 0) {
      if (asked_tensors_.empty())
        runtime::ForEachOfKind(LAZYPLUG_TENSOR, asked_,
                               [&](const lazyplug_value& each) { asked_tensors_.push_back(&each); });
      Require(argument <= asked_tensors_.size());
      return Value::Adopt(lazyplug_retain(*asked_tensors_[argument - 1]));
    }
    const DType dtype{static_cast<uint8_t>(Number(UINT8_MAX)), static_cast<uint8_t>(Number(UINT8_MAX))};
    const uint64_t flags = Number(LAZYPLUG_TENSOR_READ_ONLY) | (borrows_ ? LAZYPLUG_TENSOR_BORROWED : 0);
    std::vector<int64_t> shape(Number(runtime::kMaxAxes)), strides(shape.size());
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      shape[axis] = static_cast<int64_t>(in_.Number());
      strides[axis] = static_cast<int64_t>(in_.Number());
      Require(std::abs(strides[axis] / 2) < int64_t{1} << 56);
    }
    auto* owner =
        new detail::Owned<detail::TensorLayout>(nullptr, dtype, std::move(shape), std::move(strides), flags);
    lazyplug_tensor& tensor = owner->payload.tensor;
    Value value = Value::Adopt({LAZYPLUG_TENSOR, 0, {.tensor = &tensor}, 0, owner});
    Require(dtype.bits > 0 && dtype.bits % 8 == 0 &&
            runtime::TensorBytes(tensor.dtype, tensor.ndim, tensor.shape));
    const std::optional<Reach> reach = ReachOf(tensor);
    if (!reach) return Require(false), value;

    char* shared =
        reach->size > 0 ? Place(Number(segments_.size()), reach->size, 1) + reach->before : nullptr;
    tensor.data = shared;
    if (borrows_ && shared != nullptr) return value;
    const auto memory = std::make_shared<Value>(Allocate(reach->size));
    owner->payload.keep_alive = memory;
    tensor.data = FirstElement(*memory->raw().as.tensor) + reach->before;
    CopyElements(tensor, shared, FirstElement(tensor), Gaps::kMayBeCopied);
    return value;
  }

  catalog::ByteReader in_;
  std::span<const Segment> segments_;
  std::span<const lazyplug_value> asked_;
  std::vector<const lazyplug_value*> asked_tensors_;
  References& references_;
  bool borrows_ = false;
  size_t unclaimed_ = 0;
};

}  // namespace

Received Unpack(std::string_view bytes, std::span<const Segment> segments,
                std::span<const lazyplug_value> asked, References& references) {
  return Unpacker(bytes, segments, asked, references).Run();
}

void ThrowDamaged() { detail::Throw(runtime::Describe({ErrorCode::kCrashed, "sent a damaged message"})); }

}  // namespace lazyplug::isolation
