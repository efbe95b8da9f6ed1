// Between 4-bit codes one to a byte and two to a byte.

#include "common/nibbles.hpp"
#include "quantization/functions.hpp"

namespace bundled::quantization {

Tensor Pack(Context context, const Tensor& codes) {
  const bool is_signed = codes.dtype() == lazyplug::kInt8;
  if (!is_signed && codes.dtype() != lazyplug::kUint8)
    RefuseType({"codes must be int8 or uint8, not ", codes.dtype()});
  const int least = is_signed ? -8 : 0;
  const Input<uint8_t> input(context, codes);
  MutableTensor packed = context.NewTensor(lazyplug::kUint8, PackedShape(codes.shape(), 4));
  ForEachPiece(context, codes.size(), [&](size_t begin, size_t count) {
    uint8_t buffer[kPiece];
    const uint8_t* piece = input.Read(begin, count, buffer);
    uint8_t* to = packed.data<uint8_t>() + begin / 2;
    PackNibbles(piece, count, to);
    // A code that is out of range does not come back.
    uint8_t restored[kPiece];
    UnpackNibbles(to, count, is_signed, restored);
    if (std::memcmp(piece, restored, count) == 0) return;
    const uint8_t* lost = std::mismatch(piece, piece + count, restored).first;
    Refuse({"4-bit codes in ", codes.dtype(), " run from ", least, " to ", least + 15, ", but element ",
            begin + (lost - piece), " is ", is_signed ? int{static_cast<int8_t>(*lost)} : int{*lost}});
  });
  return packed;
}

Tensor Unpack(Context context, const Tensor& packed, std::string_view dtype) {
  const bool is_signed = Choose("dtype", dtype, {"int4", "uint4", "offset_uint4"}) == 0;
  RequireDType(packed, "packed", lazyplug::kUint8);
  const Input<uint8_t> input(context, packed);
  MutableTensor codes =
      context.NewTensor(is_signed ? lazyplug::kInt8 : lazyplug::kUint8, UnpackedShape(packed.shape(), 4));
  ForEachPiece(context, packed.size(), [&](size_t begin, size_t count) {
    uint8_t buffer[kPiece];
    UnpackNibbles(input.Read(begin, count, buffer), 2 * count, is_signed, codes.data<uint8_t>() + 2 * begin);
  });
  return codes;
}

}  // namespace bundled::quantization
