#include "kernel/product.hpp"

#include <algorithm>
#include <cstring>

namespace bundled::kernel {
namespace {

constexpr size_t kBlockRows = 96;
// In multiplications. A product of few rows waits on memory, so they count as at least eight.
constexpr size_t kLeastTask = size_t{1} << 23;

// How much of b a thread takes at a time.
struct BlockShape {
  // Few rows spend much of their time packing, which from a row-major b is faster in longer stretches.
  BlockShape(const RightMatrix& b, size_t rows) {
    const size_t widening = rows <= 32 && b.row_major() ? 4 : 1;
    panels = std::min(kBlockPanels * widening, b.panels());
    words = std::min(kSlabWords / widening, b.words());
  }

  size_t panels;
  size_t words;
};

class BlockRunner {
 public:
  BlockRunner(const Multiplier& multiplier, const RightMatrix& b, const Destination& destination, size_t rows)
      : multiplier_(multiplier),
        b_(b),
        destination_(destination),
        shape_(b, rows),
        sums_(RoundUp(std::min(rows, kBlockRows), kRowMultiple) * shape_.panels * kPanel),
        slabs_(b.packed() ? 0 : shape_.words * shape_.panels * kPanel) {}

  void Run(size_t first_row, size_t rows, size_t first_panel) const {
    const size_t panels = std::min(shape_.panels, b_.panels() - first_panel);
    if (b_.words() == 0) {
      std::fill_n(sums_.data(), rows * kPanel, 0);
      for (size_t i = 0; i < panels; ++i) destination_.Store(first_row, rows, first_panel + i, sums_.data());
    }
    for (size_t word = 0; word < b_.words(); word += shape_.words) {
      const size_t words = std::min(shape_.words, b_.words() - word);
      if (!b_.packed()) b_.PackSlabs(first_panel, panels, word, words, slabs_.data(), words * kPanel);
      for (size_t i = 0; i < panels; ++i) {
        const Word* data =
            b_.packed() ? b_.panel(first_panel + i) + word * kPanel : slabs_.data() + i * words * kPanel;
        multiplier_.Run({.slab = {data, first_panel + i, word, words},
                         .first_row = first_row,
                         .rows = rows,
                         .sums = sums_.data() + i * RoundUp(rows, kRowMultiple) * kPanel,
                         .store = word + words == b_.words() ? &destination_ : nullptr});
      }
    }
  }

 private:
  const Multiplier& multiplier_;
  const RightMatrix& b_;
  const Destination& destination_;
  BlockShape shape_;
  Buffer<Word> sums_;
  Buffer<Word> slabs_;
};

}  // namespace

void Destination::Store(size_t first_row, size_t rows, size_t panel, const void* sums) const {
  const size_t column = panel * kPanel;
  const size_t width = std::min(kPanel, columns - column);
  const auto* from = static_cast<const float*>(sums);
  float* to = static_cast<float*>(data) + first_row * columns + column;
  const size_t step = columns;
  // The length is spelled out so that a whole panel needs no loop.
  const auto for_each_row = [&](const auto& store) INLINE_LAMBDA {
    for (size_t row = 0; row < rows; ++row, from += kPanel, to += step)
      width == kPanel ? store(row, std::integral_constant<size_t, kPanel>()) : store(row, width);
  };
  if (kind == Kind::kIntegers)
    return for_each_row([&](size_t, auto length)
                            INLINE_LAMBDA { std::memcpy(to, from, length * sizeof(Word)); });
  const bool convert = kind == Kind::kScaledIntegers;
  const float* by_row = row_scales.data() + first_row;
  const float* scales = column_scales.data() + column;
  const float* addends = bias.data() + column;
  for_each_row([&](size_t row, auto length) INLINE_LAMBDA {
    ForEachVector(length, [=, row_scale = by_row[row]](auto d, size_t i) {
      auto sum = hn::LoadU(d, from + i);
      if (convert) sum = hn::ConvertTo(d, hn::BitCast(IntsOf<decltype(d)>(), sum));
      const auto scaled = hn::Mul(hn::Mul(sum, hn::Set(d, row_scale)), hn::LoadU(d, scales + i));
      hn::StoreU(hn::Add(scaled, hn::LoadU(d, addends + i)), d, to + i);
    });
  });
}

void Multiply(Context context, const Tensor& a, const RightMatrix& b, Destination destination) {
  const size_t rows = RowCount(a.shape());
  if (rows == 0 || b.columns() == 0) return;
  // One block of rows packs b as it goes. Several share the work.
  if (rows > kBlockRows && !b.packed())
    return Multiply(context, a, b.Packed(context), std::move(destination));

  const auto multiplier = destination.kind == Destination::Kind::kScaledFloats
                              ? MakeFloatMultiplier(context, a, b)
                              : MakeIntMultiplier(context, a, b, destination.row_scales.data());
  const size_t row_blocks = DivideUp(rows, kBlockRows);
  const size_t panels = BlockShape(b, rows).panels;
  const size_t block_cost = std::clamp<size_t>(rows, 8, kBlockRows) * (b.depth() + 1) * panels * kPanel;
  context.ParallelFor(row_blocks * DivideUp(b.panels(), panels), DivideUp(kLeastTask, block_cost),
                      [&](size_t block, size_t end) {
                        const BlockRunner runner(*multiplier, b, destination, rows);
                        multiplier->Begin();
                        for (; block < end; ++block) {
                          const size_t row = block % row_blocks * kBlockRows;
                          runner.Run(row, std::min(kBlockRows, rows - row), block / row_blocks * panels);
                        }
                        multiplier->End();
                      });
}

}  // namespace bundled::kernel
