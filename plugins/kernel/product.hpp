// A matrix product is cut into blocks, which threads take whole. A Multiplier does the arithmetic, and a
// Destination scales and stores it. Each sum has one order, whatever the number of threads.
#pragma once

#include <memory>
#include <vector>

#include "common/output.hpp"
#include "kernel/right_matrix.hpp"

namespace bundled::kernel {

// The result, row-major.
struct Destination {
  // Takes `rows` rows of kPanel finished sums.
  void Store(size_t first_row, size_t rows, size_t panel, const void* sums) const;
  // Before the arithmetic: the rows lie too far apart for the CPU to fetch them by itself.
  void Prefetch(size_t first_row, size_t rows, size_t panel) const {
    const Word* first = static_cast<const Word*>(data) + first_row * columns + panel * kPanel;
    for (size_t row = 0; row < rows; ++row) {
      for (size_t byte = 0; byte < kPanel * sizeof(Word); byte += 64)
        bundled::Prefetch(first + row * columns, byte);
    }
  }

  enum class Kind { kIntegers, kScaledIntegers, kScaledFloats } kind;
  void* data;
  size_t columns;
  // For the scaled kinds: one per row, one per column and one per column.
  std::vector<float> row_scales{};
  std::vector<float> column_scales{};
  std::vector<float> bias{};
};

// The sums of a step have room for a multiple of this many rows, since a tile register is stored whole.
inline constexpr size_t kRowMultiple = 16;

// Some rows of a, times a slab of b.
struct Step {
  Slab slab;
  size_t first_row;
  size_t rows;
  void* sums;                // rows of kPanel; to be started by the slab whose first_word is 0
  const Destination* store;  // set when this is the panel's last slab
};

// Holds the matrix a in the form that its tiles read.
class Multiplier {
 public:
  virtual ~Multiplier() = default;
  virtual void Run(const Step& step) const = 0;
  // Around each stretch of steps on one thread.
  virtual void Begin() const {}
  virtual void End() const {}
};

// `a` is [..., K], and b must outlive the multiplier. The integer one quantizes an `a` of floats by row, and
// then writes `row_scales`.
std::unique_ptr<Multiplier> MakeIntMultiplier(Context context, const Tensor& a, const RightMatrix& b,
                                              float* row_scales);
std::unique_ptr<Multiplier> MakeFloatMultiplier(Context context, const Tensor& a, const RightMatrix& b);

// Long enough for `words`, and such that rows do not compete for the same cache sets.
constexpr size_t PaddedRow(size_t words) { return RoundUp(words, 32) + 16; }

// Shapes and types have been checked. The destination's kind says whether the sums are integers.
void Multiply(Context context, const Tensor& a, const RightMatrix& b, Destination destination);

}  // namespace bundled::kernel
