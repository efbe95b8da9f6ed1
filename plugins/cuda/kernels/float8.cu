#include "cuda/kernels/quantizer.cuh"

namespace bundled::cuda {
namespace {

__global__ void CopyScalesKernel(const __grid_constant__ Operand given, uint64_t count, float* scales) {
  const uint64_t index = ThreadIndex();
  if (index >= count) return;
  const float scale = given.FloatAt(given.OffsetOf(index));
  scales[index] = scale > 0 && FitsFloat32(scale) ? scale : FloatOf(kQuietNan);
}

__global__ void ScalesOfAmaxKernel(Float8Scheme scheme, const __grid_constant__ Operand amax, uint64_t count,
                                   float* scales) {
  const uint64_t index = ThreadIndex();
  if (index >= count) return;
  const double value = amax.DoubleAt(amax.OffsetOf(index));
  scales[index] = value < 0 ? FloatOf(kQuietNan) : scheme.TrainingScale(value);
}

}  // namespace

template struct Quantizer<Float8Scheme>;

void CopyScales(void* stream, const Operand& given, uint64_t count, float* scales) {
  Launch(CopyScalesKernel, stream, count, kThreads, given, count, scales);
}

void ScalesOfAmax(void* stream, const Float8Scheme& scheme, const Operand& amax, uint64_t count,
                  float* scales) {
  Launch(ScalesOfAmaxKernel, stream, count, kThreads, scheme, amax, count, scales);
}

}  // namespace bundled::cuda
