// The frame of every quantizer: measure each block, choose its parameters, and encode it while it is
// still in the cache.
#pragma once

#include <algorithm>
#include <bit>
#include <limits>
#include <vector>

#include "common/blocks.hpp"
#include "common/input.hpp"
#include "common/pieces.hpp"
#include "common/simd.hpp"

namespace bundled {

class BlockQuantizer {
 public:
  // Both may run on several threads at once, for different blocks.

  // Takes the least and greatest values of `count` blocks. A block's NaN shows in one of the two.
  virtual void Choose(size_t first_block, size_t count, const float* least, const float* greatest) const = 0;
  // Takes at most kPiece values, an even number if the tensor has that, whose blocks have been chosen for.
  virtual void Encode(const float* values, size_t begin, size_t count) const = 0;

 protected:
  ~BlockQuantizer() = default;
};

// kMagnitude costs half as much. It reports 0 as the least value, and the largest |x| as the greatest.
enum class Measure { kRange, kMagnitude };

namespace block_scan {

// Floats are compared as integers that sort alike, since a float maximum would lose NaNs.
inline int32_t FlipNegative(int32_t bits) { return bits ^ ((bits >> 31) & kMagnitudeBits); }
inline int32_t KeyOf(float value) { return FlipNegative(std::bit_cast<int32_t>(value)); }
inline float ValueOf(int32_t key) { return std::bit_cast<float>(FlipNegative(key)); }

template <Measure kMeasure>
void MeasureBlocks(const float* values, size_t size, size_t count, float* least, float* greatest) {
  const IntsOf<Floats> di;
  const auto magnitude = hn::Set(di, kMagnitudeBits);
  const auto key_at = [&](const float* at) {
    const auto bits = hn::BitCast(di, hn::LoadU(Floats(), at));
    if constexpr (kMeasure == Measure::kMagnitude) return hn::And(bits, magnitude);
    return hn::Xor(bits, hn::And(hn::BroadcastSignBit(bits), magnitude));
  };
  for (size_t block = 0; block < count; ++block, values += size) {
    int32_t low = std::numeric_limits<int32_t>::max();
    int32_t high = std::numeric_limits<int32_t>::min();
    if (size < kLanes) {
      for (size_t i = 0; i < size; ++i) {
        const int32_t key = KeyOf(kMeasure == Measure::kMagnitude ? std::abs(values[i]) : values[i]);
        low = std::min(low, key);
        high = std::max(high, key);
      }
    } else {
      auto lows = key_at(values + size - kLanes);  // this vector covers any ragged end
      auto highs = lows;
      for (size_t i = 0; i + kLanes < size; i += kLanes) {
        const auto keys = key_at(values + i);
        lows = hn::Min(lows, keys);
        highs = hn::Max(highs, keys);
      }
      low = hn::GetLane(hn::MinOfLanes(di, lows));
      high = hn::GetLane(hn::MaxOfLanes(di, highs));
    }
    least[block] = kMeasure == Measure::kMagnitude ? 0 : ValueOf(low);
    greatest[block] = kMeasure == Measure::kMagnitude ? std::bit_cast<float>(high) : ValueOf(high);
  }
}

inline auto MeasureFunction(Measure measure) {
  return measure == Measure::kRange ? MeasureBlocks<Measure::kRange> : MeasureBlocks<Measure::kMagnitude>;
}

// Each thread takes whole blocks, and reads them once.
inline void ScanSmall(Context context, const FloatInput& input, const Blocks& blocks, Measure measure,
                      const BlockQuantizer& quantizer) {
  const size_t batch = RoundUp(std::max<size_t>(kPiece / blocks.size, 1), 1 + blocks.size % 2);
  const size_t grain = batch * DivideUp(kTask, batch * blocks.size);
  context.ParallelFor(blocks.count, grain, [&](size_t first, size_t end) {
    const size_t room = std::min(batch, end - first);
    const Buffer<float> buffer(room * (blocks.size + 2));
    float* least = buffer.data() + room * blocks.size;
    float* greatest = least + room;
    for (; first < end; first += batch) {
      const size_t count = std::min(batch, end - first);
      const size_t length = count * blocks.size;
      const float* values = input.Read(first * blocks.size, length, buffer.data());
      MeasureFunction(measure)(values, blocks.size, count, least, greatest);
      quantizer.Choose(first, count, least, greatest);
      for (size_t done = 0; done < length; done += kPiece) {
        quantizer.Encode(values + done, first * blocks.size + done, std::min(kPiece, length - done));
      }
    }
  });
}

// Threads share each block. Also serves blocks with no elements, which count as all zero.
inline void ChooseForLarge(Context context, const FloatInput& input, const Blocks& blocks, Measure measure,
                           const BlockQuantizer& quantizer) {
  const size_t pieces = DivideUp(blocks.size, kPiece);
  std::vector<float> extremes(2 * pieces * blocks.count);
  context.ParallelFor(pieces * blocks.count, kTask / kPiece, [&](size_t piece, size_t end) {
    alignas(64) float buffer[kPiece];
    for (; piece < end; ++piece) {
      const size_t offset = piece % pieces * kPiece;
      const size_t length = std::min(kPiece, blocks.size - offset);
      const float* values = input.Read(piece / pieces * blocks.size + offset, length, buffer);
      MeasureFunction(measure)(values, length, 1, &extremes[2 * piece], &extremes[2 * piece + 1]);
    }
  });
  for (size_t block = 0; block < blocks.count; ++block) {
    float least = 0;
    float greatest = 0;
    if (pieces > 0) MeasureFunction(measure)(&extremes[2 * pieces * block], 2 * pieces, 1, &least, &greatest);
    quantizer.Choose(block, 1, &least, &greatest);
  }
}

}  // namespace block_scan

// For parameters that are known already.
inline void EncodeBlocks(Context context, const FloatInput& input, const BlockQuantizer& quantizer) {
  ForEachPiece(context, input.size(), [&](size_t begin, size_t count) {
    alignas(64) float buffer[kPiece];
    quantizer.Encode(input.Read(begin, count, buffer), begin, count);
  });
}

inline void QuantizeBlocks(Context context, const FloatInput& input, const Blocks& blocks, Measure measure,
                           const BlockQuantizer& quantizer) {
  if (blocks.size > 0 && blocks.size <= kTask) {
    block_scan::ScanSmall(context, input, blocks, measure, quantizer);
  } else {
    block_scan::ChooseForLarge(context, input, blocks, measure, quantizer);
    EncodeBlocks(context, input, quantizer);
  }
}

}  // namespace bundled
