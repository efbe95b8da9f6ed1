// Casts with no scale.

#include "common/input.hpp"
#include "common/pieces.hpp"
#include "float8/functions.hpp"
#include "float8/runs.hpp"

namespace bundled::float8 {

Tensor Encode(Context context, const Tensor& x, std::string_view format, bool saturate, const Out& out) {
  const Minifloat target = ParseFloat8(format);
  const FloatInput input(context, x, "x");
  const Output<uint8_t> codes(context, lazyplug::kUint8, x.shape(), out, {{"x", x}});
  ForEachPiece(context, x.size(), [&](size_t begin, size_t count) {
    uint8_t* to = codes.data() + begin;
    if (const Input<double>* doubles = input.doubles()) {
      double buffer[kPiece];
      EncodeRun<Scaling::kNone>(doubles->Read(begin, count, buffer), count, 1, target, saturate, to);
    } else {
      alignas(64) float buffer[kPiece];
      EncodeRun<Scaling::kNone>(input.ReadAhead(begin, count, buffer), count, 1, target, saturate, to);
    }
  });
  return codes.Finish();
}

Tensor Decode(Context context, const Tensor& codes, std::string_view format, const Out& out) {
  const Minifloat source = ParseFloat8(format);
  RequireDType(codes, "codes", lazyplug::kUint8);
  const Input<uint8_t> input(context, codes);
  const Output<float> values(context, lazyplug::kFloat32, codes.shape(), out, {{"codes", codes}});
  ForEachPiece(context, codes.size(), [&](size_t begin, size_t count) {
    uint8_t buffer[kPiece];
    DecodeRun<Scaling::kNone>(input.Read(begin, count, buffer), count, 1, source, values.data() + begin);
  });
  return values.Finish();
}

}  // namespace bundled::float8
