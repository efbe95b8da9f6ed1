#include "quantization/parameters.hpp"

#include <cmath>
#include <utility>

#include "common/input.hpp"
#include "common/rounding.hpp"
#include "quantization/arguments.hpp"

namespace bundled::quantization {
namespace {

template <class T>
void CopyZeroPoints(const Tensor& given, CodeType type, int32_t* to) {
  ForEachStrip(given, 0, given.size(), [&](int64_t offset, int64_t stride, size_t done, size_t length) {
    for (size_t i = 0; i < length; ++i, offset += stride) {
      const int64_t zero = given.data<T>()[offset];  // NOLINT(bugprone-signed-char-misuse): a number
      if (zero < type.min || zero > type.max) {
        Refuse({"zero_point holds ", zero, ", but this dtype's range is ", type.min, " to ", type.max,
                "; pass the dtype that it was chosen for"});
      }
      to[done + i] = static_cast<int32_t>(zero);
    }
  });
}

// False for a NaN too.
template <class D>
HWY_INLINE bool AllFinite(D d, hn::Vec<D> x) {
  return hn::AllTrue(d, hn::Eq(hn::Sub(x, x), hn::Zero(d)));
}

}  // namespace

Parameters::Parameters(Context context, CodeType code_type, Blocks of)
    : type(code_type),
      blocks(std::move(of)),
      scale(context.NewTensor(lazyplug::kFloat32, blocks.shape)),
      zero_point(context.NewTensor(type.zero_dtype(), blocks.shape)) {}

Parameters Parameters::Given(Context context, CodeType type, Shape values, const Tensor& scale,
                             const Tensor& zero_point) {
  Parameters given(context, type, BlocksOfParameters(type, values, scale, zero_point));
  FloatInput(scale, "scale").CopyTo(0, given.blocks.count, given.scale.data<float>());
  const lazyplug::DType dtype = zero_point.dtype();
  auto* zeros = given.zero_point.data<int32_t>();
  if (type.float_offset) {
    FloatInput(zero_point, "zero_point").CopyTo(0, given.blocks.count, given.zero_point.data<float>());
  } else if (dtype == lazyplug::kInt32) {
    CopyZeroPoints<int32_t>(zero_point, type, zeros);
  } else if (dtype == lazyplug::kInt64) {
    CopyZeroPoints<int64_t>(zero_point, type, zeros);
  } else if (dtype == lazyplug::kInt8) {
    CopyZeroPoints<int8_t>(zero_point, type, zeros);
  } else {
    CopyZeroPoints<uint8_t>(zero_point, type, zeros);
  }
  return given;
}

void ChooseParameters(const Parameters& parameters, Mapping mapping, float eps, const char* name,
                      size_t first_block, size_t count, const float* least, const float* greatest) {
  const CodeType type = parameters.type;
  float* scales = parameters.scale.data<float>() + first_block;
  void* zeros = parameters.zero_point.data<int32_t>() + first_block;
  bool finite = true;
  ForEachVector(count, [&](auto d, size_t i) {
    const IntsOf<decltype(d)> di;
    const auto min = hn::Set(d, static_cast<float>(type.min));
    const auto max = hn::Set(d, static_cast<float>(type.max));
    auto low = hn::LoadU(d, least + i);
    auto high = hn::LoadU(d, greatest + i);
    finite = finite && AllFinite(d, low) && AllFinite(d, high);
    if (!type.float_offset) {
      low = hn::Min(low, hn::Zero(d));
      high = hn::Max(high, hn::Zero(d));
    }

    auto scale = hn::Div(hn::Sub(high, low), hn::Sub(max, min));
    if (mapping == Mapping::kSymmetric) {
      scale = hn::Div(hn::Max(hn::Neg(low), high), hn::Mul(hn::Sub(max, min), hn::Set(d, 0.5F)));
    } else if (mapping == Mapping::kNoClipping) {
      scale = hn::Max(hn::Div(low, min), hn::Div(high, max));
    }
    scale = hn::Max(scale, hn::Set(d, eps));
    finite = finite && AllFinite(d, scale);
    hn::StoreU(scale, d, scales + i);

    if (type.float_offset) {
      hn::StoreU(hn::Add(low, hn::Mul(hn::Set(d, 8), scale)), d, static_cast<float*>(zeros) + i);
    } else if (mapping == Mapping::kAsymmetric) {
      const auto zero = hn::Sub(hn::Set(di, type.min), RoundToInt(d, hn::Div(low, scale)));
      hn::StoreU(hn::Min(zero, hn::Set(di, type.max)), di, static_cast<int32_t*>(zeros) + i);
    } else {
      hn::StoreU(hn::Set(di, (type.max + type.min + 1) / 2), di, static_cast<int32_t*>(zeros) + i);
    }
  });
  for (size_t i = 0; !finite && i < count; ++i) {
    if (!std::isfinite(least[i]) || !std::isfinite(greatest[i])) {
      RefuseBlock(parameters.blocks, first_block + i, name, kNotFinite);
    }
    if (!std::isfinite(scales[i])) {
      RefuseBlock(parameters.blocks, first_block + i, name,
                  "spans a range too wide for float32, so it has no scale");
    }
  }
}

void ChooseParameters(const Parameters& parameters, Mapping mapping, float eps, const char* name,
                      size_t block, const DoubleRange& range) {
  range.RequireFloat32(parameters.blocks, block, name);
  const CodeType type = parameters.type;
  const double low = type.float_offset ? range.least : std::min(range.least, 0.0);
  const double high = type.float_offset ? range.greatest : std::max(range.greatest, 0.0);
  const double exact = mapping == Mapping::kSymmetric    ? range.magnitude() / ((type.max - type.min) * 0.5)
                       : mapping == Mapping::kNoClipping ? std::max(low / type.min, high / type.max)
                                                         : (high - low) / (type.max - type.min);
  const double scale = parameters.scale.data<float>()[block] = std::max(static_cast<float>(exact), eps);
  if (type.float_offset) {
    parameters.zero_point.data<float>()[block] = static_cast<float>(low + 8 * scale);
  } else {
    parameters.zero_point.data<int32_t>()[block] =
        mapping == Mapping::kAsymmetric
            ? std::min(type.min - static_cast<int>(std::lrint(low / scale)), type.max)
            : (type.max + type.min + 1) / 2;
  }
}

}  // namespace bundled::quantization
