// An exact int8 product for AVX2, in little over half the instructions, for rows whose codes are mostly
// small. Those of activations are, since a row's largest value sets its scale.
//
// pmaddubsw multiplies bytes without widening them, but adds each pair of products with saturation, and
// leaves 16-bit sums. So the few codes that could overflow either are taken out of the rows beforehand, and
// are multiplied one word at a time afterwards. What is left meets two bounds, whatever b holds:
//   - A pair of codes adds up to at most 128 in magnitude. Times the unsigned b + 128, it cannot saturate.
//   - The magnitudes that meet in one 16-bit lane during a chunk of words add up to at most 255. Times b,
//   they fit. The
//     lane starts at minus what the 128 will add, and may wrap on the way.
#pragma once

#include <immintrin.h>

#include <array>
#include <bit>
#include <span>

#include "common/pieces.hpp"
#include "kernel/int8_dot.hpp"
#include "kernel/right_matrix.hpp"

namespace bundled::kernel {

class ShortSums {
 public:
  static_assert(kInt8WordMultiple == kWordLanes && kPanel == 2 * kWordLanes && kIntTileRows == 4);

  ShortSums(size_t rows, size_t words)
      : words_(words),
        most_outliers_(kIntTileRows * words / 4),
        room_(most_outliers_ + 2 * kIntTileRows * kWordLanes),
        outliers_(DivideUp(rows, kIntTileRows) * room_),
        tiles_(DivideUp(rows, kIntTileRows)) {}

  // Takes one tile's rows of codes, `stride` words apart, and writes at most 6 * words to `to`. Says no if
  // the codes are so large that widening them all is faster.
  bool Prepare(size_t tile, const Word* codes, size_t stride, size_t rows, Word* to, Word* starts) const {
    Outlier* const first = outliers_.data() + tile * room_;
    Outlier* end = first;
    Tile& own = tiles_.data()[tile] = {ChunkFor(codes, stride, rows), 0};
    for (size_t word = 0; word < words_ && own.chunk != 0;
         word += kWordLanes, to += StretchWords(own.chunk)) {
      for (size_t row = 0; row < rows; ++row) {
        const __m256i given = Load(codes + row * stride + word);
        end = own.chunk == 4 ? Tame<4>(given, row, word, to, end) : Tame<2>(given, row, word, to, end);
      }
      own.outliers = end - first;
      if (own.outliers > most_outliers_) own.chunk = 0;
    }
    std::fill_n(starts, rows, 0);
    for (const Outlier& each : std::span(first, end)) {
      for (const int8_t code : std::bit_cast<std::array<int8_t, 4>>(each.codes))
        starts[each.row] -= 128 * code;
    }
    return own.chunk != 0;
  }

  bool Took(size_t tile) const { return tiles_.data()[tile].chunk != 0; }

  // As IntTile, with what Prepare wrote.
  void Multiply(size_t tile, const Word* a, size_t rows, const Slab& slab, const Word* starts,
                Word* sums) const {
    static constexpr std::array kByFours = {AddChunks<4, 1>, AddChunks<4, 2>, AddChunks<4, 3>,
                                            AddChunks<4, 4>};
    static constexpr std::array kByTwos = {AddChunks<2, 1>, AddChunks<2, 2>, AddChunks<2, 3>,
                                           AddChunks<2, 4>};
    const auto [chunk, outliers] = tiles_.data()[tile];
    for (size_t row = 0; starts != nullptr && row < rows; ++row) {
      StoreWords(Words{} + starts[row], sums + row * kPanel);
      StoreWords(Words{} + starts[row], sums + row * kPanel + kWordLanes);
    }
    a += slab.first_word / kWordLanes * StretchWords(chunk);
    (chunk == 4 ? kByFours : kByTwos)[rows - 1](a, slab.data, slab.words, sums);

    // They are in order by stretch, and a slab is whole stretches.
    const size_t first_word = slab.first_word;
    const Word* const b = slab.data;
    const Outlier* each = outliers_.data() + tile * room_;
    const Outlier* end = each + outliers;
    if (slab.words < words_) {
      each = std::partition_point(each, end, [&](Outlier it) { return it.word < first_word; });
      end = std::partition_point(each, end, [&](Outlier it) { return it.word < first_word + slab.words; });
    }
    for (; each != end; ++each) {
      const __m256i codes = Broadcast(each->codes);
      const Word* right = b + (each->word - first_word) * kPanel;
      Word* to = sums + each->row * kPanel;
      AddLanes(_mm256_maddubs_epi16(Load(right), codes), to);
      AddLanes(_mm256_maddubs_epi16(Load(right + kWordLanes), codes), to + kWordLanes);
    }
  }

 private:
  // Some of a word's codes, of which no pair can saturate.
  struct Outlier {
    Word codes;
    uint16_t word;
    uint16_t row;
  };

  struct Tile {
    size_t chunk;  // in words; 0 if the tile was refused
    size_t outliers;
  };

  // A stretch has one vector of codes for each row, and then each chunk's starts for the lanes of each row.
  static constexpr size_t kStarts = kIntTileRows * kWordLanes;
  static constexpr size_t StretchWords(size_t chunk) { return kStarts + (chunk == 4 ? 2 : 4) * kIntTileRows; }

  static HWY_INLINE __m256i Load(const Word* from) { return __m256i(LoadWords(from)); }
  static HWY_INLINE __m256i Broadcast(Word word) { return __m256i(Words{} + word); }

  // A longer chunk takes fewer instructions, but makes more outliers.
  size_t ChunkFor(const Word* codes, size_t stride, size_t rows) const {
    __m256i sums{};
    for (size_t row = 0; row < rows; ++row) {
      for (size_t word = 0; word < words_; word += kWordLanes)
        sums += _mm256_sad_epu8(_mm256_abs_epi8(Load(codes + row * stride + word)), __m256i{});
    }
    const size_t magnitudes = sums[0] + sums[1] + sums[2] + sums[3];
    const size_t count = rows * words_ * sizeof(Word);
    return magnitudes <= 21 * count ? 4 : magnitudes <= 38 * count ? 2 : 0;
  }

  static HWY_INLINE void AddLanes(__m256i lanes, Word* sums) {
    StoreWords(LoadWords(sums) + Words(_mm256_madd_epi16(lanes, _mm256_set1_epi16(1))), sums);
  }

  // Gives each word the combination of all in its chunk.
  template <size_t kChunk, class Combine>
  static HWY_INLINE __m256i OverChunk(__m256i words, const Combine& combine) {
    if constexpr (kChunk == 4) words = combine(words, _mm256_shuffle_epi32(words, 0b01'00'11'10));
    return combine(words, _mm256_shuffle_epi32(words, 0b10'11'00'01));
  }

  // Writes one row's part of a stretch, and appends at most two outliers for each word.
  template <size_t kChunk>
  static HWY_INLINE Outlier* Tame(__m256i codes, size_t row, size_t word, Word* stretch, Outlier* end) {
    const auto add = [](__m256i a, __m256i b) { return _mm256_add_epi16(a, b); };
    const auto max = [](__m256i a, __m256i b) { return _mm256_max_epi16(a, b); };
    const auto take_out = [&](__m256i lanes, Word bytes) {
      const auto words = Words(Words(lanes) != 0);
      const Words taken = Words(codes) & words & bytes;
      codes = __m256i(Words(codes) ^ taken);
      for (unsigned bits = _mm256_movemask_ps(__m256(words)); bits != 0; bits &= bits - 1) {
        const int lane = std::countr_zero(bits);
        *end++ = {taken[lane], static_cast<uint16_t>(word + lane), static_cast<uint16_t>(row)};
      }
    };
    const __m256i ones = _mm256_set1_epi8(1);
    const __m256i pairs = _mm256_abs_epi16(_mm256_maddubs_epi16(ones, codes));
    take_out(_mm256_cmpgt_epi16(pairs, _mm256_set1_epi16(128)), 0xff00ff00);
    while (true) {
      const __m256i sizes = _mm256_maddubs_epi16(_mm256_abs_epi8(codes), ones);
      const __m256i too_much = _mm256_cmpgt_epi16(OverChunk<kChunk>(sizes, add), _mm256_set1_epi16(255));
      if (_mm256_testz_si256(too_much, too_much) != 0) break;
      take_out(too_much & _mm256_cmpeq_epi16(sizes, OverChunk<kChunk>(sizes, max)), 0xffffffff);
    }
    StoreWords(Words(codes), stretch + row * kWordLanes);
    const __m256i total = OverChunk<kChunk>(_mm256_maddubs_epi16(ones, codes), add);
    const auto starts = Words(_mm256_mullo_epi16(total, _mm256_set1_epi16(-128)));
    Unrolled<kWordLanes / kChunk>(
        [&](auto i) { stretch[kStarts + i * kIntTileRows + row] = starts[i * kChunk]; });
    return end;
  }

  template <size_t kChunk, size_t kRows>
  static void AddChunks(const Word* a, const Word* b, size_t words, Word* sums) {
    for (const Word* end = b + words * kPanel; b != end; a += StretchWords(kChunk)) {
#pragma GCC unroll 4
      for (size_t chunk = 0; chunk < kWordLanes / kChunk; ++chunk) {
        __m256i lanes[2 * kRows];
#pragma GCC unroll 8
        for (size_t i = 0; i < 2 * kRows; ++i)
          lanes[i] = Broadcast(a[kStarts + chunk * kIntTileRows + i / 2]);
#pragma GCC unroll 4
        for (size_t word = chunk * kChunk; word < (chunk + 1) * kChunk; ++word, b += kPanel) {
          const __m256i right[] = {Load(b), Load(b + kWordLanes)};
#pragma GCC unroll 8
          for (size_t i = 0; i < 2 * kRows; ++i) {
            const __m256i left = Broadcast(a[i / 2 * kWordLanes + word]);
            lanes[i] = _mm256_add_epi16(lanes[i], _mm256_maddubs_epi16(right[i % 2], left));
            asm("" : "+x"(lanes[i]));  // or GCC reorders the additions, and runs out of registers
          }
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < 2 * kRows; ++i) AddLanes(lanes[i], sums + i * kWordLanes);
        asm("" : : : "memory");  // there are no registers for the sums either
      }
    }
  }

  size_t words_;
  size_t most_outliers_;  // in one tile
  size_t room_;
  Buffer<Outlier> outliers_;
  Buffer<Tile> tiles_;
};

}  // namespace bundled::kernel
