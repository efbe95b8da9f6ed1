// What nvcc compiles, for the rest to call. Each function queues work on `stream`, and waits for nothing.
#pragma once

#include <cstddef>
#include <stdexcept>

#include "cuda/arithmetic/affine_scheme.hpp"
#include "cuda/arithmetic/float8_scheme.hpp"
#include "cuda/kernels/operand.hpp"

namespace bundled::cuda {

// The driver or the GPU cannot run this library.
struct Unsupported : std::runtime_error {
  using runtime_error::runtime_error;
};

// Makes a GPU the thread's current one, for as long as it lives. Its methods throw.
class CurrentDevice {
 public:
  explicit CurrentDevice(int id);
  CurrentDevice(const CurrentDevice&) = delete;
  ~CurrentDevice();

  void CheckLaunches() const;

 private:
  int id_;
  void* outer_context_ = nullptr;
};

// Values and their codes. A block is a run of `block_size` values that share their parameters.
struct Coding {
  Operand values;
  Operand codes;
  Operand scale;
  Operand zero_point;
  uint64_t size = 0;
  uint64_t block_size = 0;
  uint64_t block_count = 0;
};

template <class Scheme>
struct Quantizer {
  static void Encode(void* stream, const Scheme& scheme, const Coding& coding);
  static void Decode(void* stream, const Scheme& scheme, const Coding& coding);

  // Both fill in the parameters, and the codes if there are any. The first reads the values once, but
  // returns false, with nothing done, unless their blocks fit in registers.
  static bool ChooseInOnePass(void* stream, const Scheme& scheme, const Coding& coding);
  // `scratch` has two words for each block.
  static void Choose(void* stream, const Scheme& scheme, const Coding& coding, uint64_t* scratch);
};

// What the CPU refuses becomes NaN in these two: a scale that is not positive and finite, a negative amax.
void CopyScales(void* stream, const Operand& given, uint64_t count, float* scales);
void ScalesOfAmax(void* stream, const Float8Scheme& scheme, const Operand& amax, uint64_t count,
                  float* scales);

struct Addend {
  Number number{};
  const void* element = nullptr;  // on the device; it stands in place of `number`
  Type type{};
};

// Adjacent elements.
struct Stretch {
  static constexpr uint32_t kMaxSize = 1U << 28;

  void* data;
  uint32_t size;
  Type type;
};

// No two of the stretches may overlap.
void AddToStretches(void* stream, const Stretch* stretches, size_t count, const Addend& addend);
void AddToStrided(void* stream, const Operand& target, uint64_t size, const Addend& addend);
void CopyBytes(void* stream, const void* from, size_t count, void* to);

}  // namespace bundled::cuda
