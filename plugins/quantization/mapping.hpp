#pragma once

namespace bundled::quantization {

// How a block's range becomes its scale and zero point.
enum class Mapping { kSymmetric, kNoClipping, kAsymmetric };

}  // namespace bundled::quantization
