#include "kernel/elements.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "common/input.hpp"
#include "common/minifloat.hpp"
#include "common/simd.hpp"
#include "kernel/fused.hpp"

namespace bundled::kernel {
namespace {

template <class T>
Element ToElement(T value) {
  Element element{};
  std::memcpy(element.bytes, &value, sizeof(T));
  return element;
}

template <class T>
T FromBytes(const void* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  return value;
}

template <class T>
Element ConvertNative(const Number& number) {
  return std::visit([](auto value) { return ToElement(static_cast<T>(value)); }, number);
}

template <class T>
Number ReadNative(const void* element) {
  using Wide = std::conditional_t<std::is_floating_point_v<T>, double,
                                  std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>;
  return Wide{FromBytes<T>(element)};
}

template <class T>
T AddScaledOne(T x, T y, T alpha) {
  if constexpr (std::is_floating_point_v<T>) {
    return alpha == 1 ? x + y : Fused(alpha, y, x);  // the same, but some CPUs have to emulate the second
  } else {
    return static_cast<T>(x + uint64_t{alpha} * y);
  }
}

// T is a float or unsigned.
template <class T>
void AddScaledNative(void* targets, const void* addends, bool same_y, Element factor, size_t count) {
  T* x = static_cast<T*>(targets);
  const T* y = static_cast<const T*>(addends);
  const T alpha = FromBytes<T>(factor.bytes);
  size_t i = 0;
  if constexpr (kLanes > 1) {
    const hn::ScalableTag<T> d;
    const auto y_at = [&](size_t at) { return same_y ? hn::Set(d, *y) : hn::LoadU(d, y + at); };
    if (alpha == 1) {
      for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d))
        hn::StoreU(hn::Add(hn::LoadU(d, x + i), y_at(i)), d, x + i);
    } else if constexpr (std::is_floating_point_v<T> && HWY_NATIVE_FMA) {
      for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
        hn::StoreU(hn::MulAdd(hn::Set(d, alpha), y_at(i), hn::LoadU(d, x + i)), d, x + i);
      }
    }
  }
  for (; i < count; ++i) x[i] = AddScaledOne(x[i], y[same_y ? 0 : i], alpha);
}

// Of the two floats around nearest + rest, the odd one. Rounding that to 16 bits is as good as rounding once.
float RoundToOdd(float nearest, double rest) {
  auto bits = std::bit_cast<uint32_t>(nearest);
  if (rest == 0 || bits % 2 != 0 || !std::isfinite(nearest)) return nearest;
  bits += (rest < 0) == std::signbit(nearest) ? 1 : -1;
  return std::bit_cast<float>(bits);
}

struct Bfloat16 {
  static constexpr lazyplug::DType kDType = lazyplug::kBfloat16;
  static float Widen(uint16_t bits) { return WidenBfloat16(bits); }

  template <class D>
  static HWY_INLINE auto NarrowLanes(D d, hn::Vec<D> values) {
    const hn::Rebind<uint32_t, D> du;
    const auto bits = hn::BitCast(du, hn::IfThenElse(hn::Eq(values, values), values, hn::Set(d, NAN)));
    const auto nearly_half = hn::Add(hn::Set(du, 0x7fff), hn::And(hn::ShiftRight<16>(bits), hn::Set(du, 1)));
    return hn::BitCast(IntsOf<D>(), hn::ShiftRight<16>(hn::Add(bits, nearly_half)));
  }
};

struct Float16 {
  static constexpr lazyplug::DType kDType = lazyplug::kFloat16;
  static float Widen(uint16_t bits) { return WidenFloat16(bits); }

  template <class D>
  static HWY_INLINE auto NarrowLanes(D d, hn::Vec<D> values) {
    return EncodeLanes(d, values, {.bits = 16, .mantissa_bits = 10, .bias = 15, .top = 0x7bff}, false);
  }
};

template <class Half>
uint16_t Narrow(float value) {
  const hn::CappedTag<float, 1> d;
  return hn::GetLane(Half::NarrowLanes(d, hn::Set(d, value)));
}

// A sum in float32 has so many more bits that rounding it again does no harm.
template <class Half>
void AddHalves(uint16_t* x, const uint16_t* y, bool same_y, size_t count) {
  constexpr size_t kStretch = 256;
  float wide_x[kStretch];
  float wide_y[kStretch];
  if (same_y) std::fill_n(wide_y, std::min(kStretch, count), Half::Widen(*y));
  for (size_t done = 0; done < count; done += kStretch) {
    const size_t length = std::min(kStretch, count - done);
    Widen(Half::kDType, x + done, length, wide_x);
    if (!same_y) Widen(Half::kDType, y + done, length, wide_y);
    ForEachVector(length, [&](auto d, size_t i) {
      const hn::Rebind<uint16_t, decltype(d)> halves;
      const auto sum = hn::Add(hn::LoadU(d, wide_x + i), hn::LoadU(d, wide_y + i));
      hn::StoreU(hn::DemoteTo(halves, Half::NarrowLanes(d, sum)), halves, x + done + i);
    });
  }
}

template <class T>
float NarrowedToOdd(T value) {
  const auto nearest = static_cast<float>(value);
  if constexpr (std::is_floating_point_v<T>) {
    return RoundToOdd(nearest, value - nearest);
  } else {
    const T low = value & 0x7ff;  // a double holds the other 53 bits
    return RoundToOdd(nearest, (static_cast<double>(value - low) - nearest) + static_cast<double>(low));
  }
}

template <class Half>
Element ConvertHalf(const Number& number) {
  return ToElement(Narrow<Half>(std::visit([](auto value) { return NarrowedToOdd(value); }, number)));
}

template <class Half>
Number ReadHalf(const void* element) {
  return double{Half::Widen(FromBytes<uint16_t>(element))};
}

template <class Half>
void AddScaledHalf(void* targets, const void* addends, bool same_y, Element factor, size_t count) {
  auto* x = static_cast<uint16_t*>(targets);
  const auto* y = static_cast<const uint16_t*>(addends);
  const double alpha = Half::Widen(FromBytes<uint16_t>(factor.bytes));
  if (alpha == 1) return AddHalves<Half>(x, y, same_y, count);
  for (size_t i = 0; i < count; ++i) {
    const double product = alpha * Half::Widen(y[same_y ? 0 : i]);  // exact
    const double old = Half::Widen(x[i]);
    const double sum = product + old;
    const auto nearest = static_cast<float>(sum);
    x[i] = Narrow<Half>(RoundToOdd(nearest, (sum - nearest) + LostInSum(product, old, sum)));
  }
}

template <class T, class Arithmetic = T>
constexpr ElementType Native(lazyplug::DType dtype) {
  return {dtype, ConvertNative<Arithmetic>, ReadNative<T>, AddScaledNative<Arithmetic>};
}

constexpr ElementType kElementTypes[] = {
    Native<float>(lazyplug::kFloat32),
    Native<double>(lazyplug::kFloat64),
    Native<int64_t, uint64_t>(lazyplug::kInt64),
    Native<int32_t, uint32_t>(lazyplug::kInt32),
    {lazyplug::kBfloat16, ConvertHalf<Bfloat16>, ReadHalf<Bfloat16>, AddScaledHalf<Bfloat16>},
    {lazyplug::kFloat16, ConvertHalf<Float16>, ReadHalf<Float16>, AddScaledHalf<Float16>},
    Native<int16_t, uint16_t>(lazyplug::kInt16),
    Native<int8_t, uint8_t>(lazyplug::kInt8),
    Native<uint64_t>(lazyplug::kUint64),
    Native<uint32_t>(lazyplug::kUint32),
    Native<uint16_t>(lazyplug::kUint16),
    Native<uint8_t>(lazyplug::kUint8),
};

}  // namespace

const ElementType* FindElementType(lazyplug::DType dtype) {
  for (const ElementType& type : kElementTypes) {
    if (type.dtype == dtype) return &type;
  }
  return nullptr;
}

}  // namespace bundled::kernel
