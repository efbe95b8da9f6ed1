// int8 by int8, summed exactly.

#include <algorithm>
#include <array>
#include <cstring>

#include "kernel/int8_dot.hpp"
#include "kernel/int8_rows.hpp"
#include "kernel/product.hpp"

namespace bundled::kernel {
namespace {

constexpr size_t kPanelWordVectors = kPanel / kWordLanes;

// Each row of `a` is kOperandParts lines, `stride` apart. `starts` has a first value for each row's sums;
// without it they go on from what they hold.
template <size_t kRows>
void IntTile(const Word* a, size_t stride, const Word* b, size_t words, const Word* starts, Word* sums) {
  Words tile[kRows][kPanelWordVectors];
#pragma GCC unroll 8
  for (size_t row = 0; row < kRows; ++row) {
#pragma GCC unroll 4
    for (size_t v = 0; v < kPanelWordVectors; ++v) {
      tile[row][v] =
          starts != nullptr ? Words{} + starts[row] : LoadWords(sums + row * kPanel + v * kWordLanes);
    }
  }
  for (const Word* end = a + words; a != end; ++a, b += kPanel) {
    Operand right[kPanelWordVectors];
#pragma GCC unroll 4
    for (size_t v = 0; v < kPanelWordVectors; ++v) right[v] = ToOperand(LoadWords(b + v * kWordLanes));
#pragma GCC unroll 8
    for (size_t row = 0; row < kRows; ++row) {
      Operand left;
#pragma GCC unroll 2
      for (size_t part = 0; part < kOperandParts; ++part)
        left[part] = Words{} + a[(row * kOperandParts + part) * stride];
#pragma GCC unroll 4
      for (size_t v = 0; v < kPanelWordVectors; ++v) tile[row][v] = Dot(tile[row][v], right[v], left);
    }
  }
#pragma GCC unroll 8
  for (size_t row = 0; row < kRows; ++row) {
#pragma GCC unroll 4
    for (size_t v = 0; v < kPanelWordVectors; ++v)
      StoreWords(tile[row][v], sums + row * kPanel + v * kWordLanes);
  }
}

constexpr auto kIntTiles = []<size_t... kIndex>(std::index_sequence<kIndex...>) {
  return std::array{IntTile<kIndex + 1>...};
}(std::make_index_sequence<kIntTileRows>());

class IntMultiplier final : public Multiplier {
 public:
  IntMultiplier(Context context, const Tensor& a, const RightMatrix& b, float* row_scales)
      : stride_(PaddedRow(b.words())),
        lines_(RowCount(a.shape()) * kOperandParts * stride_),
        starts_(RowCount(a.shape())) {
    ReadInt8Rows(context, a, row_scales, [&](size_t row, const auto& write) {
      auto* bytes = reinterpret_cast<uint8_t*>(Line(row));
      write(bytes);
      std::fill(bytes + b.depth(), bytes + stride_ * sizeof(Word), 0);
      PrepareRow(row);
    });
  }

  void Run(const Step& step) const override {
    const Slab& slab = step.slab;
    for (size_t done = 0; done < step.rows; done += kIntTileRows) {
      const size_t rows = std::min(kIntTileRows, step.rows - done);
      const size_t row = step.first_row + done;
      Word* sums = static_cast<Word*>(step.sums) + done * kPanel;
      const Word* starts = slab.first_word == 0 ? starts_.data() + row : nullptr;
      kIntTiles[rows - 1](Line(row) + slab.first_word, stride_, slab.data, slab.words, starts, sums);
      if (step.store != nullptr) step.store->Store(row, rows, slab.panel, sums);
    }
  }

 private:
  Word* Line(size_t row) const { return lines_.data() + row * kOperandParts * stride_; }

  // Spreads the row's first line over its parts, and finds what kInt8Flip will add to its sums.
  void PrepareRow(size_t row) const {
    Word* line = Line(row);
    Words excess{};
    for (size_t word = 0; word < stride_; word += kWordLanes) {
      const Operand operand = ToOperand(LoadWords(line + word));
      if constexpr (kInt8Flip != 0) excess = Dot(excess, ToOperand(Words{} + kInt8Flip), operand);
      if constexpr (kOperandParts > 1) {
        for (size_t part = 0; part < kOperandParts; ++part)
          StoreWords(operand[part], line + part * stride_ + word);
      }
    }
    Word start = 0;
    for (size_t lane = 0; lane < kWordLanes; ++lane) start -= excess[lane];
    starts_.data()[row] = start;
  }

  size_t stride_;
  Buffer<Word> lines_;
  Buffer<Word> starts_;
};

}  // namespace

std::unique_ptr<Multiplier> MakeIntMultiplier(Context context, const Tensor& a, const RightMatrix& b,
                                              float* row_scales) {
  return std::make_unique<IntMultiplier>(context, a, b, row_scales);
}

}  // namespace bundled::kernel
