// Reading tensors of any strides, a stretch at a time.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <lazyplug/tensor.hpp>
#include <vector>

#include "common/errors.hpp"
#include "common/layout.hpp"
#include "common/simd.hpp"
#include "common/transpose.hpp"

namespace bundled {

// T has the size of the tensor's elements. With a context, it may read from a copy: see Untransposed.
template <class T>
class Input {
 public:
  explicit Input(Tensor tensor) : tensor_(std::move(tensor)), contiguous_(tensor_.contiguous()) {}
  Input(Context context, const Tensor& tensor) : Input(Untransposed(context, tensor)) {}

  // Returns the elements where they lie if they are adjacent, and else gathers them in `buffer`.
  const T* Read(size_t begin, size_t count, T* buffer) const {
    return contiguous_ ? tensor_.data<T>() + begin : Gather(begin, count, buffer);
  }

 private:
  [[gnu::noinline]] const T* Gather(size_t begin, size_t count, T* buffer) const {
    ForEachStrip(tensor_, begin, count, [&](int64_t offset, int64_t stride, size_t done, size_t length) {
      const T* from = tensor_.data<T>() + offset;
      T* to = buffer + done;
      if (stride == 1) {
        std::memcpy(to, from, length * sizeof(T));
      } else {
        for (size_t i = 0; i < length; ++i) to[i] = from[static_cast<int64_t>(i) * stride];
      }
    });
    return buffer;
  }

  Tensor tensor_;
  bool contiguous_;
};

inline float WidenBfloat16(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

inline float WidenFloat16(uint16_t bits) {
  const uint32_t magnitude = bits & 0x7fffU;
  uint32_t wide = (magnitude << 13) + ((127 - 15) << 23);
  if (magnitude >= 0x7c00) wide |= kExponentBits;
  if (magnitude < 0x0400) wide = std::bit_cast<uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
  return std::bit_cast<float>(wide | (bits & 0x8000U) << 16);
}

// `dtype` is float16 or bfloat16.
inline void Widen(lazyplug::DType dtype, const uint16_t* from, size_t count, float* to) {
  if (dtype == lazyplug::kBfloat16) {
    ForEachVector(count, [=](auto d, size_t i) {
      const auto halves = hn::LoadU(hn::Rebind<uint16_t, decltype(d)>(), from + i);
      hn::StoreU(hn::BitCast(d, hn::ShiftLeft<16>(hn::PromoteTo(IntsOf<decltype(d)>(), halves))), d, to + i);
    });
    return;
  }
  size_t i = 0;
#if defined(__AVX2__) || defined(__aarch64__)  // elsewhere Highway's conversion knows no infinity or NaN
  const hn::Rebind<hwy::float16_t, Floats> halves;
  for (; i + kLanes <= count; i += kLanes) {
    const auto* first = reinterpret_cast<const hwy::float16_t*>(from + i);
    hn::StoreU(hn::PromoteTo(Floats(), hn::LoadU(halves, first)), Floats(), to + i);
  }
#endif
  for (; i < count; ++i) to[i] = WidenFloat16(from[i]);
}

inline bool IsFloat(lazyplug::DType dtype) {
  return dtype == lazyplug::kFloat32 || dtype == lazyplug::kFloat16 || dtype == lazyplug::kBfloat16 ||
         dtype == lazyplug::kFloat64;
}

// Integers are likely to be codes or parameters of another scheme, which converting would misread.
inline void RequireFloats(const Tensor& tensor, const char* name) {
  if (!IsFloat(tensor.dtype()))
    RefuseType({name, " must be float64, float32, float16 or bfloat16, not ", tensor.dtype()});
}

// Values at hand, and where those that are needed next lie. Loading the one prefetches the other, so that
// memory is kept busy during the arithmetic.
struct Stream {
  static Stream AtHand(const float* values) { return {values, reinterpret_cast<uintptr_t>(values)}; }
  Stream operator+(size_t count) const { return {values + count, upcoming + count * sizeof(float)}; }

  template <class D>
  HWY_INLINE auto Load(D d, size_t index) const {
    if constexpr (hn::MaxLanes(D()) > 1)
      __builtin_prefetch(reinterpret_cast<const float*>(upcoming + index * sizeof(float)));
    return hn::LoadU(d, values + index);
  }

  const float* values;
  uintptr_t upcoming;  // only a hint: it may be past the end
};

// Reads floats as float32. That rounds a float64, so the quantizers ask for doubles() instead.
class FloatInput {
 public:
  [[gnu::noinline]] FloatInput(const Tensor& tensor, const char* name)
      : tensor_(tensor), floats_(tensor), halves_(tensor), doubles_(tensor) {
    RequireFloats(tensor, name);
  }
  FloatInput(Context context, const Tensor& tensor, const char* name)
      : FloatInput(Untransposed(context, tensor), name) {}

  size_t size() const { return tensor_.size(); }
  // Null for the narrower types.
  const Input<double>* doubles() const { return tensor_.dtype() == lazyplug::kFloat64 ? &doubles_ : nullptr; }

  [[gnu::noinline]] const float* Read(size_t begin, size_t count, float* buffer) const {
    if (tensor_.dtype() == lazyplug::kFloat32) return floats_.Read(begin, count, buffer);
    constexpr size_t kStretch = 1024;
    for (size_t done = 0; done < count; done += kStretch) {
      const size_t length = std::min(kStretch, count - done);
      if (doubles() != nullptr) {
        double gathered[kStretch];
        std::copy_n(doubles_.Read(begin + done, length, gathered), length, buffer + done);
      } else {
        uint16_t gathered[kStretch];
        Widen(tensor_.dtype(), halves_.Read(begin + done, length, gathered), length, buffer + done);
      }
    }
    return buffer;
  }

  // As a hint for a Stream.
  uintptr_t AddressOf(size_t index) const {
    return reinterpret_cast<uintptr_t>(tensor_.data()) + index * tensor_.dtype().size();
  }

  Stream ReadAhead(size_t begin, size_t count, float* buffer) const {
    return {Read(begin, count, buffer), AddressOf(begin + count)};
  }

  void CopyTo(size_t begin, size_t count, float* to) const {
    const float* values = Read(begin, count, to);
    if (values != to) std::copy_n(values, count, to);
  }

  std::vector<float> ToVector() const {
    std::vector<float> values(size());
    CopyTo(0, values.size(), values.data());
    return values;
  }

 private:
  Tensor tensor_;
  Input<float> floats_;
  Input<uint16_t> halves_;
  Input<double> doubles_;
};

}  // namespace bundled
