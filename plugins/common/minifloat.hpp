// The float8 formats and MX's four-bit e2m1, with one branch-free encoder and one decoder for them all.
#pragma once

#include <bit>
#include <string_view>

#include "common/errors.hpp"
#include "common/simd.hpp"

namespace bundled {

struct Minifloat {
  int bits;
  int mantissa_bits;
  int bias;
  int top;  // the code of `max`; any above it is an infinity or NaN
  float max;
  bool unsigned_zero;  // the code that would be -0 is the only NaN
};

inline constexpr Minifloat kE4m3fn{8, 3, 7, 0x7e, 448, false};
inline constexpr Minifloat kE5m2{8, 2, 15, 0x7b, 57344, false};
inline constexpr Minifloat kE4m3fnuz{8, 3, 8, 0x7f, 240, true};
inline constexpr Minifloat kE5m2fnuz{8, 2, 16, 0x7f, 57344, true};
inline constexpr Minifloat kE2m1{4, 1, 1, 7, 6, false};

inline Minifloat ParseFloat8(std::string_view format, const char* name = "format") {
  constexpr Minifloat kFormats[] = {kE4m3fn, kE5m2, kE4m3fnuz, kE5m2fnuz};
  return kFormats[Choose(name, format, {"e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz"})];
}

// Rounds to nearest, ties to even. The code after `top` is what each format overflows to.
template <class D>
HWY_INLINE auto EncodeLanes(D d, hn::Vec<D> x, const Minifloat& format, bool saturate) {
  const IntsOf<D> di;
  const int dropped = 23 - format.mantissa_bits;
  const auto bits = hn::BitCast(di, x);
  const auto magnitude = hn::And(bits, hn::Set(di, kMagnitudeBits));
  const auto bounded = hn::Min(magnitude, hn::Set(di, std::bit_cast<int32_t>(0x1p17F)));
  const auto least_normal = hn::Set(di, (128 - format.bias) << 23);
  const auto binade = hn::Max(hn::And(bounded, hn::Set(di, kExponentBits)), least_normal);
  // Adding a power of two whose last place is the format's makes the hardware do the rounding.
  const auto rounder = hn::Add(binade, hn::Set(di, dropped << 23));
  const auto sum = hn::BitCast(di, hn::Add(hn::BitCast(d, bounded), hn::BitCast(d, rounder)));
  auto code = hn::Add(hn::Sub(sum, rounder), hn::ShiftRightSame(hn::Sub(binade, least_normal), dropped));
  code = hn::Min(code, hn::Set(di, format.top + (saturate ? 0 : 1)));

  const int sign_bit = 1 << (format.bits - 1);
  const auto is_nan = hn::Gt(magnitude, hn::Set(di, kExponentBits));
  code = hn::IfThenElse(is_nan, hn::Set(di, format.unsigned_zero ? sign_bit : sign_bit - 1), code);
  const auto keeps_sign = hn::Gt(code, hn::Set(di, format.unsigned_zero ? 0 : -1));
  const auto sign = hn::And(hn::BroadcastSignBit(bits), hn::Set(di, sign_bit));
  return hn::Or(code, hn::IfThenElseZero(keeps_sign, sign));
}

// Exact. No step takes a subnormal float, which some CPUs are very slow at.
template <class D>
HWY_INLINE auto DecodeLanes(D d, hn::Vec<IntsOf<D>> code, const Minifloat& format) {
  const IntsOf<D> di;
  const int sign_bit = 1 << (format.bits - 1);
  const auto magnitude = hn::And(code, hn::Set(di, sign_bit - 1));
  const auto shifted = hn::ShiftLeftSame(magnitude, 23 - format.mantissa_bits);
  const auto normal = hn::BitCast(d, hn::Add(shifted, hn::Set(di, (127 - format.bias) << 23)));
  // Read as if it were normal, a subnormal code is half-way from its value to the least normal one.
  const auto least_normal = hn::BitCast(d, hn::Set(di, (128 - format.bias) << 23));
  auto bits = hn::BitCast(di, hn::Min(normal, hn::MulSub(normal, hn::Set(d, 2), least_normal)));

  const auto past_top = hn::Gt(magnitude, hn::Set(di, format.top));
  bits = hn::IfThenElse(past_top, hn::Or(bits, hn::Set(di, kExponentBits)), bits);
  const auto is_nan = hn::Eq(code, hn::Set(di, format.unsigned_zero ? sign_bit : -1));
  bits = hn::IfThenElse(is_nan, hn::Set(di, 0x7fc00000), bits);
  return hn::BitCast(d, hn::Or(bits, hn::ShiftLeftSame(hn::Xor(code, magnitude), 32 - format.bits)));
}

}  // namespace bundled
