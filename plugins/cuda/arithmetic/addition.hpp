// The arithmetic of foreach_add. Each kind of element converts a number to its own type, and adds that.
#pragma once

#include "cuda/arithmetic/floats.hpp"

namespace bundled::cuda {

// Holds any integer or float of up to 64 bits exactly.
struct Number {
  static ANYWHERE Number Of(double real) { return {true, false, 0, real}; }
  static ANYWHERE Number Of(uint64_t natural) { return {false, false, natural, 0}; }
  static ANYWHERE Number Of(int64_t integer) {
    return {false, integer < 0, static_cast<uint64_t>(integer), 0};
  }

  template <class Real>
  ANYWHERE Real Nearest() const {
    if (is_float) return static_cast<Real>(real);
    return negative ? static_cast<Real>(static_cast<int64_t>(integer)) : static_cast<Real>(integer);
  }

  // For the 16-bit floats, which then round it as if at once.
  ANYWHERE float Odd() const {
    if (is_float) return NarrowToOdd(real);
    uint64_t magnitude = negative ? 0 - integer : integer;
    if (magnitude >> 53 != 0) magnitude = (magnitude | ((magnitude & 0x7ff) + 0x7ff)) & ~uint64_t{0x7ff};
    return NarrowToOdd(negative ? -static_cast<double>(magnitude) : static_cast<double>(magnitude));
  }

  bool is_float;
  bool negative;
  uint64_t integer;  // in two's complement
  double real;
};

// Serves the signed type too.
template <class Unsigned>
struct IntegerAddition {
  using Element = Unsigned;
  ANYWHERE explicit IntegerAddition(const Number& number) : addend(static_cast<Element>(number.integer)) {}
  ANYWHERE Element operator()(Element x) const { return x + addend; }

  Element addend;
};

template <class Real>
struct FloatAddition {
  using Element = Real;
  ANYWHERE explicit FloatAddition(const Number& number) : addend(number.Nearest<Real>()) {}
  ANYWHERE Real operator()(Real x) const { return WithNanOfCpu(x + addend, x, addend); }

  Real addend;
};

struct Bfloat16 {
  static ANYWHERE float Widen(uint16_t bits) { return WidenBfloat16(bits); }
  static ANYWHERE uint16_t Narrow(float value) {
    const uint32_t bits = std::isnan(value) ? kQuietNan : BitsOf(value);
    return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  }
};

struct Float16 {
  static ANYWHERE float Widen(uint16_t bits) { return WidenFloat16(bits); }
  static ANYWHERE uint16_t Narrow(float value) {
    const uint32_t magnitude = std::isnan(value) ? 0x7fff : Least(RoundMagnitude(value, 10, 15), 0x7c00U);
    return magnitude | (BitsOf(value) & kSign) >> 16;
  }
};

// A sum in float32 has so many more bits that rounding it again does no harm.
template <class Half>
struct HalfAddition {
  using Element = uint16_t;
  ANYWHERE explicit HalfAddition(const Number& number) : addend(Half::Widen(Half::Narrow(number.Odd()))) {}
  ANYWHERE Element operator()(Element x) const {
    const float wide = Half::Widen(x);
    return Half::Narrow(WithNanOfCpu(wide + addend, wide, addend));
  }

  float addend;
};

}  // namespace bundled::cuda
