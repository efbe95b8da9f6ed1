// Floats by a matrix in any encoding, summed in float32. Many rows share a slice of b that is decoded once;
// one or two rows decode it in registers.

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "common/input.hpp"
#include "kernel/decoders.hpp"
#include "kernel/product.hpp"

namespace bundled::kernel {
namespace {

constexpr size_t kPanelVectors = kPanel / kLanes;
constexpr size_t kFloatTileRows = kLanes == 1 ? 3 : 6;
constexpr size_t kFewRows = 2;
// The rows of a decoded slice, which has to stay in the first-level cache.
constexpr size_t kSliceDepth = kPanel > 16 ? 128 : 256;

// Adds a product to `sums`. Summing each slice apart also keeps the rounding error low.
template <size_t kRows>
void FloatTile(const float* a, size_t stride, const float* b, size_t depth, float* sums) {
  const Floats d;
  FloatVector tile[kRows][kPanelVectors];
#pragma GCC unroll 32
  for (size_t i = 0; i < kRows * kPanelVectors; ++i) tile[i / kPanelVectors][i % kPanelVectors] = hn::Zero(d);
  for (const float* end = a + depth; a != end; ++a, b += kPanel) {
    FloatVector right[kPanelVectors];
#pragma GCC unroll 4
    for (size_t v = 0; v < kPanelVectors; ++v) right[v] = hn::LoadU(d, b + v * kLanes);
#pragma GCC unroll 8
    for (size_t row = 0; row < kRows; ++row) {
      const FloatVector left = hn::Set(d, a[row * stride]);
#pragma GCC unroll 4
      for (size_t v = 0; v < kPanelVectors; ++v) tile[row][v] = hn::MulAdd(left, right[v], tile[row][v]);
    }
  }
#pragma GCC unroll 32
  for (size_t i = 0; i < kRows * kPanelVectors; ++i) {
    float* at = sums + i * kLanes;
    hn::StoreU(hn::Add(hn::LoadU(d, at), tile[i / kPanelVectors][i % kPanelVectors]), d, at);
  }
}

constexpr auto kFloatTiles = []<size_t... kIndex>(std::index_sequence<kIndex...>) {
  return std::array{FloatTile<kIndex + 1>...};
}(std::make_index_sequence<kFloatTileRows>());

// With few rows, a product does little but wait for its weights.
HWY_INLINE void PrefetchRow(const void* row) {
  constexpr ptrdiff_t kBytesAhead = 4096;
#pragma GCC unroll 4
  for (size_t byte = 0; byte < kPanel * sizeof(Word); byte += 64) Prefetch(row, kBytesAhead + byte);
}

// One row times `words` rows of a panel. Hands each vector of products to finish(its first column, vector).
template <class Decoder, class Finish>
HWY_INLINE void RowTimesWords(Decoder decoder, const float* a, const Word* b, size_t words,
                              const Finish& finish) {
  const Floats d;
  FloatVector chains[2][kPanelVectors];  // two, to hide the latency of an addition
#pragma GCC unroll 4
  for (size_t v = 0; v < kPanelVectors; ++v) chains[0][v] = chains[1][v] = hn::Zero(d);
  for (size_t word = 0; word < words; ++word, a += Decoder::kPerWord, b += kPanel) {
    PrefetchRow(b);
    Unrolled<Decoder::kPerWord>([&](auto i) INLINE_LAMBDA {
      const FloatVector left = hn::Set(d, a[i]);
#pragma GCC unroll 4
      for (size_t v = 0; v < kPanelVectors; ++v) {
        const FloatVector right = decoder.template Element<i>(LoadIntVector(b + v * kLanes));
        chains[i % 2][v] = hn::MulAdd(left, right, chains[i % 2][v]);
      }
    });
  }
#pragma GCC unroll 4
  for (size_t v = 0; v < kPanelVectors; ++v) finish(v * kLanes, hn::Add(chains[0][v], chains[1][v]));
}

// Writes adjust(first column, vector) for `words` rows of a panel.
template <class Decoder, class Adjust>
HWY_INLINE void DecodeWords(Decoder decoder, const Word* b, size_t words, float* to, const Adjust& adjust) {
  for (size_t word = 0; word < words; ++word, b += kPanel, to += Decoder::kPerWord * kPanel) {
    for (size_t column = 0; column < kPanel; column += kLanes) {
      const IntVector packed = LoadIntVector(b + column);
      Unrolled<Decoder::kPerWord>([&](auto i) INLINE_LAMBDA {
        hn::StoreU(adjust(column, decoder.template Element<i>(packed)), Floats(), to + i * kPanel + column);
      });
    }
  }
}

class FloatMultiplier final : public Multiplier {
 public:
  FloatMultiplier(Context context, const Tensor& a, const RightMatrix& b)
      : b_(b),
        few_rows_(RowCount(a.shape()) <= kFewRows && b.encoding() != Encoding::kFloat32),
        stride_(PaddedRow(b.words() * b.elements_per_word())),
        rows_(RowCount(a.shape()) * stride_) {
    const FloatInput input(context, a, "a");
    context.ParallelFor(RowCount(a.shape()), DivideUp(kTask, stride_), [&](size_t row, size_t end) {
      for (; row < end; ++row) {
        input.CopyTo(row * b.depth(), b.depth(), Row(row));
        std::fill(Row(row) + b.depth(), Row(row + 1), 0.0F);
      }
    });
    if (few_rows_ && b.encoding() == Encoding::kInt4) SumByWord(RowCount(a.shape()));
  }

  void Run(const Step& step) const override {
    auto* sums = static_cast<float*>(step.sums);
    if (step.slab.first_word == 0) std::fill_n(sums, step.rows * kPanel, 0.0F);
    if (few_rows_) {
      for (size_t row = 0; row < step.rows; ++row)
        AddRow(step.first_row + row, step.slab, sums + row * kPanel);
    } else {
      AddTiles(step, sums);
    }
    if (step.store != nullptr) step.store->Store(step.first_row, step.rows, step.slab.panel, sums);
  }

 private:
  float* Row(size_t row) const { return rows_.data() + row * stride_; }

  void SumByWord(size_t rows) {
    word_sums_.resize(rows * b_.words());
    for (size_t row = 0; row < rows; ++row) {
      for (size_t word = 0; word < b_.words(); ++word) {
        const float* first = Row(row) + word * Int4Decoder::kPerWord;
        word_sums_[row * b_.words() + word] = std::accumulate(first, first + Int4Decoder::kPerWord, 0.0F);
      }
    }
  }

  void AddRow(size_t row, const Slab& slab, float* sums) const {
    const Floats d;
    const float* a = Row(row) + slab.first_word * b_.elements_per_word();
    const auto add = [&](size_t column, FloatVector products) {
      hn::StoreU(hn::Add(hn::LoadU(d, sums + column), products), d, sums + column);
    };
    if (b_.encoding() == Encoding::kInt8) return RowTimesWords(Int8Decoder(), a, slab.data, slab.words, add);
    if (b_.encoding() == Encoding::kFloat8) {
      return RowTimesWords(Float8Decoder{b_.float8()}, a, slab.data, slab.words, add);
    }
    // Over a group, sum(a * ((q - 8) * s + o)) is s * sum(a * (q - 8)) + o * sum(a).
    const float* word_sums = word_sums_.data() + row * b_.words() + slab.first_word;
    const float* parameters = b_.group_parameters(slab.panel, 0);
    ForEachRun(
        slab.first_word, slab.words, b_.words_per_group(), [&](size_t group, size_t done, size_t words) {
          const float* scales = parameters + group * 2 * kPanel;
          PrefetchRow(scales);
          PrefetchRow(scales + kPanel);
          const FloatVector total =
              hn::Set(d, std::accumulate(word_sums + done, word_sums + done + words, 0.0F));
          RowTimesWords(Int4Decoder(), a + done * Int4Decoder::kPerWord, slab.data + done * kPanel, words,
                        [&](size_t column, FloatVector products) {
                          const FloatVector shift = hn::Mul(total, hn::LoadU(d, scales + kPanel + column));
                          add(column, hn::MulAdd(products, hn::LoadU(d, scales + column), shift));
                        });
        });
  }

  void AddTiles(const Step& step, float* sums) const {
    alignas(64) float buffer[kSliceDepth * kPanel];
    const Slab& slab = step.slab;
    const size_t per_word = b_.elements_per_word();
    for (size_t word = 0; word < slab.words; word += kSliceDepth / per_word) {
      const Slab slice{slab.data + word * kPanel, slab.panel, slab.first_word + word,
                       std::min(kSliceDepth / per_word, slab.words - word)};
      const float* b = Decode(slice, buffer);
      for (size_t done = 0; done < step.rows; done += kFloatTileRows) {
        const float* a = Row(step.first_row + done) + slice.first_word * per_word;
        const auto tile = kFloatTiles[std::min(kFloatTileRows, step.rows - done) - 1];
        tile(a, stride_, b, slice.words * per_word, sums + done * kPanel);
      }
    }
  }

  const float* Decode(const Slab& slice, float* buffer) const {
    const auto unchanged = [](size_t, FloatVector values) { return values; };
    switch (b_.encoding()) {
      case Encoding::kFloat32:
        return reinterpret_cast<const float*>(slice.data);
      case Encoding::kInt8:
        DecodeWords(Int8Decoder(), slice.data, slice.words, buffer, unchanged);
        break;
      case Encoding::kFloat8:
        DecodeWords(Float8Decoder{b_.float8()}, slice.data, slice.words, buffer, unchanged);
        break;
      case Encoding::kInt4:
        ForEachRun(slice.first_word, slice.words, b_.words_per_group(),
                   [&](size_t group, size_t done, size_t words) {
                     const float* scales = b_.group_parameters(slice.panel, group);
                     DecodeWords(Int4Decoder(), slice.data + done * kPanel, words,
                                 buffer + done * Int4Decoder::kPerWord * kPanel,
                                 [scales](size_t column, FloatVector values) {
                                   return hn::MulAdd(values, hn::LoadU(Floats(), scales + column),
                                                     hn::LoadU(Floats(), scales + kPanel + column));
                                 });
                   });
        break;
    }
    return buffer;
  }

  const RightMatrix& b_;
  bool few_rows_;
  size_t stride_;
  Buffer<float> rows_;
  std::vector<float> word_sums_;  // for few rows and int4: the sum of the elements that meet each word
};

}  // namespace

std::unique_ptr<Multiplier> MakeFloatMultiplier(Context context, const Tensor& a, const RightMatrix& b) {
  return std::make_unique<FloatMultiplier>(context, a, b);
}

}  // namespace bundled::kernel
