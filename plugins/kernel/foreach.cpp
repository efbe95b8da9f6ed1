// Adding to a list of tensors in place. Whatever can fail is done before the first element changes.

#include <algorithm>
#include <cstring>
#include <vector>

#include "kernel/elements.hpp"
#include "kernel/functions.hpp"
#include "kernel/targets.hpp"

namespace bundled::kernel {
namespace {

Number NumberOf(const lazyplug::Scalar& scalar) {
  return std::visit([](auto value) { return Number(value); }, scalar);
}

Number NumberOf(const Tensor& tensor, const char* name) {
  CheckNumber(tensor, name);
  return FindElementType(tensor.dtype())->read(tensor.data());
}

bool IsReal(const Number& number) { return std::holds_alternative<double>(number); }

// Between a stretch of a tensor of any strides and adjacent elements.
enum class Direction { kGather, kScatter };

template <size_t kItem>
void CopyStretchOf(Direction direction, const Tensor& tensor, size_t begin, size_t count, char* adjacent) {
  ForEachStrip(tensor, begin, count, [&](int64_t offset, int64_t stride, size_t done, size_t length) {
    for (size_t i = 0; i < length; ++i, offset += stride) {
      char* spread = const_cast<char*>(tensor.data<char>()) + offset * static_cast<int64_t>(kItem);
      char* packed = adjacent + (done + i) * kItem;
      direction == Direction::kGather ? std::memcpy(packed, spread, kItem)
                                      : std::memcpy(spread, packed, kItem);
    }
  });
}

void CopyStretch(Direction direction, const Tensor& tensor, size_t begin, size_t count, void* adjacent) {
  constexpr decltype(&CopyStretchOf<1>) kBySize[] = {CopyStretchOf<1>, CopyStretchOf<2>, CopyStretchOf<4>,
                                                     CopyStretchOf<8>};
  kBySize[std::countr_zero(tensor.dtype().size())](direction, tensor, begin, count,
                                                   static_cast<char*>(adjacent));
}

// `y` is one element with `same_y`, and else as many adjacent ones as `x` has.
void AddScaled(Context context, const ElementType& type, const MutableTensor& x, const void* y, bool same_y,
               Element alpha) {
  const size_t size = x.size();
  const bool contiguous = x.contiguous();
  if (contiguous && size <= kTask) return type.add_scaled(x.data(), y, same_y, alpha, size);
  ForEachPiece(context, size, [&](size_t begin, size_t count) {
    const size_t offset = begin * type.dtype.size();
    const char* addends = static_cast<const char*>(y) + (same_y ? 0 : offset);
    if (contiguous) return type.add_scaled(x.data<char>() + offset, addends, same_y, alpha, count);
    Element buffer[kPiece];
    CopyStretch(Direction::kGather, x, begin, count, buffer);
    type.add_scaled(buffer, addends, same_y, alpha, count);
    CopyStretch(Direction::kScatter, x, begin, count, buffer);
  });
}

void AddNumber(Context context, const Targets& tensors, const Number& value, const Number& alpha) {
  CheckTargets(tensors, IsReal(value) || IsReal(alpha));
  const ElementType* type = nullptr;
  Element addend{};
  Element factor{};
  for (const MutableTensor& x : tensors) {
    if (type == nullptr || type->dtype != x.dtype()) {
      type = FindElementType(x.dtype());
      addend = type->convert(value);
      factor = type->convert(alpha);
    }
    AddScaled(context, *type, x, addend.bytes, true, factor);
  }
}

// The memory that the call writes to.
class WrittenMemory {
 public:
  explicit WrittenMemory(const Targets& tensors) {
    for (const Tensor& tensor : tensors) extents_.emplace_back(tensor);
    std::ranges::sort(extents_, {}, &Extent::begin);
    for (size_t i = 1; i < extents_.size(); ++i)
      extents_[i].end = std::max(extents_[i].end, extents_[i - 1].end);
  }

  bool Overlaps(const Extent& extent) const {
    const auto after = std::ranges::lower_bound(extents_, extent.end, {}, &Extent::begin);
    return after != extents_.begin() && std::prev(after)->end > extent.begin;
  }

 private:
  std::vector<Extent> extents_;  // by their beginnings; each ends where the furthest so far does
};

void AddLists(Context context, const Targets& tensors, std::vector<Tensor> addends, const Number& alpha) {
  if (addends.size() != tensors.size()) {
    Refuse({"the lists must be equally long, but tensors has ", tensors.size(), " items and addends ",
            addends.size()});
  }
  CheckTargets(tensors, IsReal(alpha));
  const WrittenMemory written(tensors);
  for (size_t i = 0; i < tensors.size(); ++i) {
    Tensor& y = addends[i];
    if (y.dtype() != tensors[i].dtype()) {
      RefuseType(
          {"addends[", i, "] must be ", tensors[i].dtype(), " like tensors[", i, "], not ", y.dtype()});
    }
    if (!SameShape(y.shape(), tensors[i].shape())) {
      Refuse({"addends[", i, "] must have shape ", tensors[i].shape(), " like tensors[", i, "], not ",
              y.shape()});
    }
    // Every addend counts as it was when the call began.
    if (!y.contiguous() || written.Overlaps(Extent(y))) {
      const MutableTensor copy = context.NewTensor(y.dtype(), y.shape());
      CopyStretch(Direction::kGather, y, 0, y.size(), copy.data());
      y = copy;
    }
  }
  for (size_t i = 0; i < tensors.size(); ++i) {
    const ElementType& type = *FindElementType(tensors[i].dtype());
    AddScaled(context, type, tensors[i], addends[i].data(), false, type.convert(alpha));
  }
}

}  // namespace

void ForeachAdd(Context context, const Targets& tensors,
                const std::variant<lazyplug::Scalar, Tensor>& value) {
  const auto* tensor = std::get_if<Tensor>(&value);
  const Number number =
      tensor != nullptr ? NumberOf(*tensor, "value") : NumberOf(std::get<lazyplug::Scalar>(value));
  AddNumber(context, tensors, number, int64_t{1});
}

void ForeachAddScaled(Context context, const Targets& tensors,
                      const std::variant<std::vector<Tensor>, Tensor>& addends,
                      const lazyplug::Scalar& alpha) {
  if (const auto* tensor = std::get_if<Tensor>(&addends)) {
    AddNumber(context, tensors, NumberOf(*tensor, "addends, unless it is a list,"), NumberOf(alpha));
  } else {
    AddLists(context, tensors, std::get<std::vector<Tensor>>(addends), NumberOf(alpha));
  }
}

}  // namespace bundled::kernel
