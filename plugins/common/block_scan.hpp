// The frame of every quantizer: measure each block, choose its parameters, and encode it while it is
// still in the cache.
#pragma once

#include <algorithm>
#include <bit>
#include <limits>
#include <vector>

#include "common/blocks.hpp"
#include "common/doubles.hpp"
#include "common/input.hpp"
#include "common/pieces.hpp"
#include "common/simd.hpp"

namespace bundled {

class BlockQuantizer {
 public:
  // All may run on several threads at once, for different blocks.

  // Takes the least and greatest values of `count` blocks. A block's NaN shows in one of the two.
  virtual void Choose(size_t first_block, size_t count, const float* least, const float* greatest) const = 0;
  // Takes at most kPiece values, an even number if the tensor has that, whose blocks have been chosen for.
  virtual void Encode(Stream values, size_t begin, size_t count) const = 0;
  // The same for float64.
  virtual void ChooseWide(size_t block, const DoubleRange& range) const = 0;
  virtual void EncodeWide(const double* values, size_t begin, size_t count) const = 0;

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

using Keys = hn::Vec<IntsOf<Floats>>;

HWY_INLINE Keys FlipNegative(Keys bits) {
  return hn::Xor(bits, hn::And(hn::BroadcastSignBit(bits), hn::Set(IntsOf<Floats>(), kMagnitudeBits)));
}

struct KeyRange {
  Keys low;
  Keys high;
};

// Lane by lane, over a block of at least one vector.
template <Measure kMeasure>
HWY_INLINE KeyRange RangeOfBlock(const float* values, size_t size) {
  const IntsOf<Floats> di;
  const auto keys_at = [&](size_t index) {
    const Keys bits = hn::BitCast(di, hn::LoadU(Floats(), values + index));
    return kMeasure == Measure::kRange ? FlipNegative(bits) : hn::And(bits, hn::Set(di, kMagnitudeBits));
  };
  Keys low = keys_at(size - kLanes);  // covers any ragged end
  Keys high = low;
  size_t i = 0;
  for (; i + 2 * kLanes < size; i += 2 * kLanes) {
    const Keys first = keys_at(i);
    const Keys second = keys_at(i + kLanes);
    low = hn::Min(low, hn::Min(first, second));
    high = hn::Max(high, hn::Max(first, second));
  }
  if (i + kLanes < size) return {hn::Min(low, keys_at(i)), hn::Max(high, keys_at(i))};
  return {low, high};
}

// Each of kCount groups gets kLanes / kCount lanes. Folding neighbours into one vector takes far fewer
// shuffles than reducing every group by itself.
template <Measure kMeasure, size_t kCount>
HWY_INLINE KeyRange RangesOfGroups(const float* values) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (kCount > 1) {
    const IntsOf<Floats> di;
    const KeyRange a = RangesOfGroups<kMeasure, kCount / 2>(values);
    const KeyRange b = RangesOfGroups<kMeasure, kCount / 2>(values + kCount / 2 * kUsualGroup);
    return {hn::Min(hn::ConcatEven(di, b.low, a.low), hn::ConcatOdd(di, b.low, a.low)),
            hn::Max(hn::ConcatEven(di, b.high, a.high), hn::ConcatOdd(di, b.high, a.high))};
  }
#endif
  return RangeOfBlock<kMeasure>(values, kUsualGroup);
}

template <Measure kMeasure>
void MeasureBlocks(const float* values, size_t size, size_t count, float* least, float* greatest) {
  constexpr bool kSigned = kMeasure == Measure::kRange;
  const Floats d;
  size_t block = 0;
  for (; size == kUsualGroup && block + kLanes <= count; block += kLanes, values += kLanes * size) {
    const KeyRange ranges = RangesOfGroups<kMeasure, kLanes>(values);
    hn::StoreU(kSigned ? hn::BitCast(d, FlipNegative(ranges.low)) : hn::Zero(d), d, least + block);
    hn::StoreU(hn::BitCast(d, FlipNegative(ranges.high)), d, greatest + block);
  }
  for (; block < count; ++block, values += size) {
    int32_t low = std::numeric_limits<int32_t>::max();
    int32_t high = std::numeric_limits<int32_t>::min();
    if (size < kLanes) {
      for (size_t i = 0; i < size; ++i) {
        const int32_t key = KeyOf(kSigned ? values[i] : std::abs(values[i]));
        low = std::min(low, key);
        high = std::max(high, key);
      }
    } else {
      const KeyRange range = RangeOfBlock<kMeasure>(values, size);
      low = hn::GetLane(hn::MinOfLanes(IntsOf<Floats>(), range.low));
      high = hn::GetLane(hn::MaxOfLanes(IntsOf<Floats>(), range.high));
    }
    least[block] = kSigned ? ValueOf(low) : 0;
    greatest[block] = ValueOf(high);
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
        const size_t begin = first * blocks.size + done;
        quantizer.Encode({values + done, input.AddressOf(begin + length)}, begin,
                         std::min(kPiece, length - done));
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

inline void ChooseForDoubles(Context context, const Input<double>& input, const Blocks& blocks,
                             const BlockQuantizer& quantizer) {
  context.ParallelFor(blocks.count, DivideUp(kTask, blocks.size), [&](size_t block, size_t end) {
    double buffer[kPiece];
    for (; block < end; ++block) {
      DoubleRange range;
      for (size_t done = 0; done < blocks.size; done += kPiece) {
        const size_t length = std::min(kPiece, blocks.size - done);
        range.Include(input.Read(block * blocks.size + done, length, buffer), length);
      }
      quantizer.ChooseWide(block, range);
    }
  });
}

}  // namespace block_scan

// For parameters that are known already.
inline void EncodeBlocks(Context context, const FloatInput& input, const BlockQuantizer& quantizer) {
  ForEachPiece(context, input.size(), [&](size_t begin, size_t count) {
    if (const Input<double>* doubles = input.doubles()) {
      double buffer[kPiece];
      quantizer.EncodeWide(doubles->Read(begin, count, buffer), begin, count);
    } else {
      alignas(64) float buffer[kPiece];
      quantizer.Encode(input.ReadAhead(begin, count, buffer), begin, count);
    }
  });
}

inline void QuantizeBlocks(Context context, const FloatInput& input, const Blocks& blocks, Measure measure,
                           const BlockQuantizer& quantizer) {
  if (blocks.size > 0 && input.doubles() != nullptr) {
    block_scan::ChooseForDoubles(context, *input.doubles(), blocks, quantizer);
    EncodeBlocks(context, input, quantizer);
  } else if (blocks.size > 0 && blocks.size <= kTask) {
    block_scan::ScanSmall(context, input, blocks, measure, quantizer);
  } else {
    block_scan::ChooseForLarge(context, input, blocks, measure, quantizer);
    EncodeBlocks(context, input, quantizer);
  }
}

}  // namespace bundled
