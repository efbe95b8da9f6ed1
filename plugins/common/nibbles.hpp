// Four-bit codes, two to a byte along the last axis, the earlier one in the low half.
#pragma once

#include <vector>

#include "common/errors.hpp"
#include "common/input.hpp"
#include "common/layout.hpp"
#include "common/pieces.hpp"
#include "common/simd.hpp"

namespace bundled {

// The shape of the codes of `bits` bits for values of this shape.
inline std::vector<int64_t> PackedShape(Shape values, int bits) {
  if (bits == 4 && ColumnCount(values) % 2 != 0) {
    Refuse({"4-bit codes come two to a byte, so the last axis must be even, but the shape is ", values});
  }
  return WithColumns(values, ColumnCount(values) / (8 / bits));
}

inline std::vector<int64_t> UnpackedShape(Shape codes, int bits) {
  if (bits == 4 && codes.empty()) Refuse({"4-bit codes need an axis to be unpacked along, but have none"});
  return WithColumns(codes, ColumnCount(codes) * (8 / bits));
}

// The other 4-bit types have codes and scales that look the same, so only this tells them apart.
inline void RequireFloatOffsets(const Tensor& offsets, const char* name) {
  if (offsets.dtype().code != LAZYPLUG_DTYPE_INT && offsets.dtype().code != LAZYPLUG_DTYPE_UINT) return;
  RefuseType({name, " is ", offsets.dtype(),
              ", but offset_uint4 has float offsets: ", "these codes were quantized to another dtype"});
}

// `count` is the even number of codes. Only their low halves are read.
inline void PackNibbles(const uint8_t* codes, size_t count, uint8_t* packed) {
  const hn::ScalableTag<uint8_t> d;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count / 2; i += hn::Lanes(d)) {
    hn::Vec<decltype(d)> low;
    hn::Vec<decltype(d)> high;
    hn::LoadInterleaved2(d, codes + 2 * i, low, high);
    hn::StoreU(hn::Or(hn::And(low, hn::Set(d, 15)), hn::ShiftLeft<4>(high)), d, packed + i);
  }
  for (; i < count / 2; ++i) packed[i] = (codes[2 * i] & 15) | codes[2 * i + 1] << 4;
}

inline void UnpackNibbles(const uint8_t* packed, size_t count, bool is_signed, uint8_t* codes) {
  const hn::ScalableTag<uint8_t> d;
  const uint8_t sign = is_signed ? 8 : 0;
  const auto extend = [&](auto half) { return hn::Sub(hn::Xor(half, hn::Set(d, sign)), hn::Set(d, sign)); };
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count / 2; i += hn::Lanes(d)) {
    const auto both = hn::LoadU(d, packed + i);
    hn::StoreInterleaved2(extend(hn::And(both, hn::Set(d, 15))), extend(hn::ShiftRight<4>(both)), d,
                          codes + 2 * i);
  }
  for (i *= 2; i < count; ++i) codes[i] = (((packed[i / 2] >> (i % 2 * 4)) & 15) ^ sign) - sign;
}

// Reads a piece of codes of 4 or 8 bits, one to a byte. `begin` and `count` count codes.
inline const uint8_t* ReadCodes(const Input<uint8_t>& input, int bits, bool is_signed, size_t begin,
                                size_t count, uint8_t (&buffer)[kPiece]) {
  if (bits == 8) return input.Read(begin, count, buffer);
  uint8_t packed[kPiece / 2];
  UnpackNibbles(input.Read(begin / 2, count / 2, packed), count, is_signed, buffer);
  return buffer;
}

// Stores a piece of codes, which fill(bytes) writes one to a byte.
template <class Fill>
void WriteCodes(uint8_t* codes, int bits, size_t begin, size_t count, const Fill& fill) {
  alignas(64) uint8_t unpacked[kPiece];
  fill(bits == 8 ? codes + begin : unpacked);
  if (bits == 4) PackNibbles(unpacked, count, codes + begin / 2);
}

}  // namespace bundled
