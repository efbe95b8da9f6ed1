#include "cuda/kernels/quantizer.cuh"

template struct bundled::cuda::Quantizer<bundled::cuda::AffineScheme>;
