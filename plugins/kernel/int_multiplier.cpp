// int8 by int8, summed exactly.

#include <algorithm>
#include <array>
#include <cstring>

#include "kernel/int8_dot.hpp"
#include "kernel/int8_rows.hpp"
#include "kernel/product.hpp"
#include "kernel/recycler.hpp"

#if defined(__AMX_INT8__)
#include "amx_permission.hpp"  // from the folder for this system
#include "kernel/amx_tiles.hpp"
#elif defined(__AVX2__) && !defined(__AVX512F__)
#include "kernel/short_sums.hpp"
#define BUNDLED_SHORT_SUMS
#endif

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
    for (size_t v = 0; v < kPanelWordVectors; ++v) right[v] = ToRight(LoadWords(b + v * kWordLanes));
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

// Its constructor leaves the rows to Fill, so that a subclass can prepare them in its own way.
class IntMultiplier : public Multiplier {
 public:
  IntMultiplier(size_t rows, const RightMatrix& b)
      : stride_(PaddedRow(b.words())),
        lines_(Recycler::Take(RoundUp(rows, kRowMultiple) * kOperandParts * stride_ * sizeof(Word))),
        starts_(rows) {}

  void Fill(Context context, const Tensor& a, float* row_scales) const {
    const Int8Rows source(context, a, row_scales);
    const size_t depth = ColumnCount(a.shape());
    const size_t grain = RoundUp(DivideUp(kTask / 4, depth + 1), kIntTileRows);
    context.ParallelFor(RowCount(a.shape()), grain, [&](size_t first, size_t end) {
      const Buffer<float> scratch = source.NewScratch();
      const Buffer<Word> codes(kIntTileRows * stride_);
      std::fill_n(codes.data(), kIntTileRows * stride_, 0);
      for (; first < end; first += kIntTileRows) {
        const size_t rows = std::min(kIntTileRows, end - first);
        for (size_t row = 0; row < rows; ++row)
          source.Read(first + row, scratch, reinterpret_cast<uint8_t*>(codes.data() + row * stride_));
        PrepareTile(codes.data(), first, rows);
      }
    });
  }

  void Run(const Step& step) const override {
    for (size_t done = 0; done < step.rows; done += kIntTileRows) {
      const size_t rows = std::min(kIntTileRows, step.rows - done);
      const size_t row = step.first_row + done;
      Word* sums = static_cast<Word*>(step.sums) + done * kPanel;
      if (step.store != nullptr) step.store->Prefetch(row, rows, step.slab.panel);
      MultiplyTile(row, rows, step.slab, step.slab.first_word == 0 ? Start(row) : nullptr, sums);
      if (step.store != nullptr) step.store->Store(row, rows, step.slab.panel, sums);
    }
  }

 protected:
  size_t stride() const { return stride_; }
  Word* Line(size_t row) const { return static_cast<Word*>(lines_.get()) + row * kOperandParts * stride_; }
  Word* Start(size_t row) const { return starts_.data() + row; }

  // The rows of `codes` are stride() apart, and padded with zeros.
  virtual void PrepareTile(const Word* codes, size_t first_row, size_t rows) const {
    for (size_t row = 0; row < rows; ++row) PrepareRow(codes + row * stride_, first_row + row);
  }

  virtual void MultiplyTile(size_t row, size_t rows, const Slab& slab, const Word* starts, Word* sums) const {
    kIntTiles[rows - 1](Line(row) + slab.first_word, stride_, slab.data, slab.words, starts, sums);
  }

 private:
  // Spreads the row's codes over its lines, and finds what kInt8Flip will add to its sums.
  void PrepareRow(const Word* codes, size_t row) const {
    Word* line = Line(row);
    Words excess{};
    for (size_t word = 0; word < stride_; word += kWordLanes) {
      const Operand operand = ToLeft(LoadWords(codes + word));
      if constexpr (kInt8Flip != 0) excess = Dot(excess, ToRight(Words{} + kInt8Flip), operand);
      for (size_t part = 0; part < kOperandParts; ++part)
        StoreWords(operand[part], line + part * stride_ + word);
    }
    Word start = 0;
    for (size_t lane = 0; lane < kWordLanes; ++lane) start -= excess[lane];
    *Start(row) = start;
  }

  size_t stride_;
  std::shared_ptr<void> lines_;
  Buffer<Word> starts_;
};

#if defined(__AMX_INT8__)

class AmxMultiplier final : public IntMultiplier {
 public:
  static_assert(kPanel == amx::kColumns && kRowMultiple == amx::kSide && kInt8WordMultiple == amx::kSide);
  static constexpr size_t kLeastRows = 5;  // fewer are as fast on the vector registers

  AmxMultiplier(size_t rows, const RightMatrix& b) : IntMultiplier(rows, b) {
    std::fill(Line(rows), Line(RoundUp(rows, kRowMultiple)), 0);
  }

  void Begin() const override { amx::Tiles::Configure(); }
  void End() const override { amx::Tiles::Release(); }

  void Run(const Step& step) const override {
    const Slab& slab = step.slab;
    for (size_t done = 0; done < step.rows; done += 2 * amx::kSide) {
      const size_t rows = std::min(2 * amx::kSide, step.rows - done);
      const size_t row = step.first_row + done;
      Word* sums = static_cast<Word*>(step.sums) + done * kPanel;
      if (step.store != nullptr) step.store->Prefetch(row, rows, slab.panel);
      amx::Product<amx::Tiles>::Run(Line(row) + slab.first_word, stride(), rows, slab.data, slab.words,
                                    slab.first_word == 0, sums);
      if (step.store == nullptr) continue;
      for (size_t i = 0; i < rows * kPanel; i += kWordLanes)
        StoreWords(LoadWords(sums + i) + *Start(row + i / kPanel), sums + i);
      step.store->Store(row, rows, slab.panel, sums);
    }
  }
};

std::unique_ptr<IntMultiplier> NewBest(Context context, size_t rows, const RightMatrix& b) {
  if (rows >= AmxMultiplier::kLeastRows && context.Config<bool>("amx") && amx::TilesGranted())
    return std::make_unique<AmxMultiplier>(rows, b);
  return std::make_unique<IntMultiplier>(rows, b);
}

#elif defined(BUNDLED_SHORT_SUMS)

class ShortSumMultiplier final : public IntMultiplier {
 public:
  ShortSumMultiplier(size_t rows, const RightMatrix& b) : IntMultiplier(rows, b), short_(rows, b.words()) {}

 private:
  void PrepareTile(const Word* codes, size_t row, size_t rows) const override {
    if (!short_.Prepare(row / kIntTileRows, codes, stride(), rows, Line(row), Start(row)))
      IntMultiplier::PrepareTile(codes, row, rows);
  }

  void MultiplyTile(size_t row, size_t rows, const Slab& slab, const Word* starts,
                    Word* sums) const override {
    if (!short_.Took(row / kIntTileRows)) return IntMultiplier::MultiplyTile(row, rows, slab, starts, sums);
    short_.Multiply(row / kIntTileRows, Line(row), rows, slab, starts, sums);
  }

  ShortSums short_;
};

std::unique_ptr<IntMultiplier> NewBest(Context, size_t rows, const RightMatrix& b) {
  return std::make_unique<ShortSumMultiplier>(rows, b);
}

#else

std::unique_ptr<IntMultiplier> NewBest(Context, size_t rows, const RightMatrix& b) {
  return std::make_unique<IntMultiplier>(rows, b);
}

#endif

}  // namespace

std::unique_ptr<Multiplier> MakeIntMultiplier(Context context, const Tensor& a, const RightMatrix& b,
                                              float* row_scales) {
  auto multiplier = NewBest(context, RowCount(a.shape()), b);
  multiplier->Fill(context, a, row_scales);
  return multiplier;
}

}  // namespace bundled::kernel
