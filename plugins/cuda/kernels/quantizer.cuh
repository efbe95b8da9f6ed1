// The kernels of both quantizers. Types, formats and layouts are told apart at run time, once for a pack,
// so that each kernel is compiled once for a scheme.
#pragma once

#include "cuda/kernels/grid.cuh"
#include "cuda/kernels/packs.cuh"

namespace bundled::cuda {

__device__ __forceinline__ BlockParameters LoadParameters(const Coding& coding, uint64_t block) {
  BlockParameters parameters;
  if (coding.scale.data != nullptr) parameters.scale = coding.scale.FloatAt(coding.scale.OffsetOf(block));
  if (const Operand& zeros = coding.zero_point; zeros.data != nullptr) {
    const int64_t offset = zeros.OffsetOf(block);
    if (zeros.is_float()) {
      parameters.offset = zeros.FloatAt(offset);
    } else {
      parameters.zero = static_cast<int32_t>(zeros.IntegerAt(offset));
    }
  }
  return parameters;
}

__device__ inline void StoreParameters(const Coding& coding, uint64_t block, BlockParameters parameters) {
  coding.scale.At<float>(block) = parameters.scale;
  if (const Operand& zeros = coding.zero_point; zeros.data != nullptr)
    zeros.At<uint32_t>(block) = zeros.is_float() ? BitsOf(parameters.offset) : parameters.zero;
}

// The block of the `count` values from `first` on, if they are all there and in one.
__device__ inline bool FindBlock(const Coding& coding, uint64_t first, int count, uint64_t& block) {
  block = coding.block_count == 1 ? 0 : first / coding.block_size;
  return first + count <= (block + 1) * coding.block_size;
}

// For any strides and sizes, and for float64.
template <class Scheme>
__device__ __noinline__ void EncodeOneByOne(const Scheme& scheme, const Coding& coding, uint64_t first) {
  const Operand& values = coding.values;
  uint32_t byte = 0;
#pragma unroll 1
  for (uint64_t index = first; index < Least(first + kPack, coding.size); ++index) {
    const BlockParameters parameters = LoadParameters(coding, index / coding.block_size);
    const int64_t offset = values.OffsetOf(index);
    const uint32_t code = values.type == Type::kFloat64
                              ? scheme.EncodeWide(values.At<double>(offset), parameters)
                              : scheme.Encode({values.FloatAt(offset)}, parameters);
    byte = scheme.bits == 8 ? code : byte >> 4 | (code & 15) << 4;
    if (scheme.bits == 8 || index % 2 != 0)
      coding.codes.At<uint8_t>(coding.codes.OffsetOf(index * scheme.bits / 8)) = byte;
  }
}

template <class Scheme>
__global__ void __launch_bounds__(kThreads, 6)
    EncodeKernel(const __grid_constant__ Scheme scheme, const __grid_constant__ Coding coding) {
  const uint64_t pack = ThreadIndex();
  if (pack * kPack >= coding.size) return;
  uint64_t block = 0;
  if (!FindBlock(coding, pack * kPack, kPack, block) || !HasPacks(coding.values) || !coding.codes.vectors)
    return EncodeOneByOne(scheme, coding, pack * kPack);
  const BlockParameters parameters = LoadParameters(coding, block);
  Pack values[1];
  LoadPacks(coding.values, pack, 0, pack + 1, values);
  StorePack(coding.codes, scheme.bits, pack, scheme.Encode(values[0], parameters));
}

template <class Scheme>
__device__ __noinline__ void DecodeOneByOne(const Scheme& scheme, const Coding& coding, uint64_t first) {
#pragma unroll 1
  for (uint64_t index = first; index < Least(first + kPack, coding.size); ++index) {
    const uint32_t byte = coding.codes.At<uint8_t>(coding.codes.OffsetOf(index * scheme.bits / 8));
    const uint32_t code = scheme.bits == 8 ? byte : byte >> index % 2 * 4 & 15;
    coding.values.At<float>(coding.values.OffsetOf(index)) =
        scheme.Decode(code, LoadParameters(coding, index / coding.block_size));
  }
}

template <class Scheme>
__global__ void __launch_bounds__(kThreads, 6)
    DecodeKernel(const __grid_constant__ Scheme scheme, const __grid_constant__ Coding coding) {
  const uint64_t pack = ThreadIndex();
  if (pack * kPack >= coding.size) return;
  uint64_t block = 0;
  if (!FindBlock(coding, pack * kPack, kPack, block) || !coding.values.vectors || !coding.codes.vectors)
    return DecodeOneByOne(scheme, coding, pack * kPack);
  const uint64_t codes = scheme.bits == 8 ? coding.codes.At<uint64_t>(pack) : coding.codes.At<uint32_t>(pack);
  const BlockParameters parameters = LoadParameters(coding, block);
  const auto value = [&](int i) {
    return scheme.Decode(codes >> scheme.bits * i & (1 << scheme.bits) - 1, parameters);
  };
  for (int i = 0; i < kPack; i += 4)
    coding.values.At<float4>(2 * pack + i / 4) = {value(i), value(i + 1), value(i + 2), value(i + 3)};
}

// In one pass, a team of threads holds a block in its registers while it finds the parameters.
inline constexpr int kHeldPacks = 4;
inline constexpr unsigned kLargestTeam = 1024;

// `team` is a power of two. Every thread of the group must call this.
__device__ inline Range RangeOfTeam(Range range, unsigned team) {
  for (unsigned distance = Least(team, kWarp) / 2; distance > 0; distance /= 2) {
    range.Include(__shfl_xor_sync(kWholeWarp, range.least, distance),
                  __shfl_xor_sync(kWholeWarp, range.greatest, distance));
  }
  if (team <= kWarp) return range;
  __shared__ float2 of_warp[kLargestTeam / kWarp];
  if (threadIdx.x % kWarp == 0) of_warp[threadIdx.x / kWarp] = {range.least, range.greatest};
  __syncthreads();
  const float2* others = of_warp + (threadIdx.x & ~(team - 1)) / kWarp;
  for (unsigned warp = 0; warp < team / kWarp; ++warp) range.Include(others[warp].x, others[warp].y);
  return range;
}

template <class Scheme>
__global__ void __launch_bounds__(kLargestTeam)
    OnePassKernel(const __grid_constant__ Scheme scheme, const __grid_constant__ Coding coding,
                  int team_bits) {
  const unsigned team = 1U << team_bits;
  const unsigned member = threadIdx.x & (team - 1);
  const uint64_t block = ThreadIndex() >> team_bits;
  const uint64_t first = block * (coding.block_size / kPack) + member;
  const uint64_t end = Least(block + 1, coding.block_count) * (coding.block_size / kPack);
  Pack packs[kHeldPacks];
  LoadPacks(coding.values, first, team, end, packs);
  Range range;
#pragma unroll
  for (int i = 0; i < kHeldPacks; ++i) {
    if (first + i * team < end) range.Include<Scheme::kNeedsRange>(packs[i]);
  }
  range = RangeOfTeam(range, team);
  if (first >= end) return;
  const BlockParameters parameters = scheme.Choose(range.least, range.greatest);
  if (member == 0) StoreParameters(coding, block, parameters);
  if (coding.codes.data == nullptr) return;
#pragma unroll
  for (int i = 0; i < kHeldPacks; ++i) {
    if (first + i * team < end)
      StorePack(coding.codes, scheme.bits, first + i * team, scheme.Encode(packs[i], parameters));
  }
}

// Otherwise each warp measures a share of a block, and raises the block's two keys: those of its greatest
// value and of its negated least one. Keys sort as their numbers do, with NaN last; 0 is for no number.
inline constexpr uint64_t kShare = 4096;
inline constexpr uint64_t kKeySign = uint64_t{1} << 63;

__device__ inline uint64_t KeyOf(double value) {
  if (isnan(value)) return ~uint64_t{0};
  return BitsOf(value) & kKeySign ? ~BitsOf(value) : BitsOf(value) | kKeySign;
}

__device__ inline double NumberOfKey(uint64_t key) {
  return key == 0 ? 0 : BitCast<double>(key & kKeySign ? key & ~kKeySign : ~key);
}

static __global__ void __launch_bounds__(kThreads)
    MeasureKernel(const __grid_constant__ Coding coding, uint64_t shares, uint64_t* keys) {
  const Operand& values = coding.values;
  const unsigned lane = threadIdx.x % kWarp;
  const uint64_t block = ThreadIndex() / kWarp / shares;
  if (block >= coding.block_count) return;
  const uint64_t begin = block * coding.block_size + ThreadIndex() / kWarp % shares * kShare;
  const uint64_t end = Least(begin + kShare, (block + 1) * coding.block_size);

  // Whole packs where there are any, and then the values before and after them.
  const uint64_t first_pack = PartsOf(begin, kPack);
  const uint64_t packed = HasPacks(values) ? Greatest(end / kPack, first_pack) - first_pack : 0;
  Range range;
#pragma unroll 1
  for (uint64_t pack = first_pack + lane; pack < first_pack + packed; pack += 2 * kWarp) {
    Pack packs[2];
    LoadPacks(values, pack, kWarp, first_pack + packed, packs);
    range.Include<true>(packs[0]);
    if (pack + kWarp < first_pack + packed) range.Include<true>(packs[1]);
  }
  uint64_t found[] = {KeyOf(range.greatest), KeyOf(-range.least)};
#pragma unroll 1
  for (uint64_t index = begin + lane; index < end - packed * kPack; index += kWarp) {
    const double value =
        values.DoubleAt(values.OffsetOf(index < first_pack * kPack ? index : index + packed * kPack));
    found[0] = Greatest(found[0], KeyOf(value));
    found[1] = Greatest(found[1], KeyOf(-value));
  }

  for (int side = 0; side < 2; ++side) {
    unsigned long long key = found[side];
    for (unsigned distance = kWarp / 2; distance > 0; distance /= 2)
      key = Greatest(key, __shfl_xor_sync(kWholeWarp, key, distance));
    if (lane == 0) atomicMax(reinterpret_cast<unsigned long long*>(keys) + 2 * block + side, key);
  }
}

template <class Scheme>
__global__ void ChooseKernel(const __grid_constant__ Scheme scheme, const __grid_constant__ Coding coding,
                             const uint64_t* keys) {
  const uint64_t block = ThreadIndex();
  if (block >= coding.block_count) return;
  const double greatest = NumberOfKey(keys[2 * block]);
  const double least = -NumberOfKey(keys[2 * block + 1]);
  StoreParameters(coding, block,
                  coding.values.type == Type::kFloat64
                      ? scheme.Choose(least, greatest)
                      : scheme.Choose(static_cast<float>(least), static_cast<float>(greatest)));
}

template <class Scheme>
void Quantizer<Scheme>::Encode(void* stream, const Scheme& scheme, const Coding& coding) {
  Launch(EncodeKernel<Scheme>, stream, PartsOf(coding.size, kPack), kThreads, scheme, coding);
}

template <class Scheme>
void Quantizer<Scheme>::Decode(void* stream, const Scheme& scheme, const Coding& coding) {
  Launch(DecodeKernel<Scheme>, stream, PartsOf(coding.size, kPack), kThreads, scheme, coding);
}

template <class Scheme>
bool Quantizer<Scheme>::ChooseInOnePass(void* stream, const Scheme& scheme, const Coding& coding) {
  const uint64_t packs = coding.block_size / kPack;
  if (!HasPacks(coding.values) || (coding.codes.data != nullptr && !coding.codes.vectors)) return false;
  if (packs == 0 || coding.block_size % kPack != 0 || packs > kHeldPacks * kLargestTeam) return false;
  int team_bits = packs > 1 ? 1 : 0;  // two threads read a whole sector of 32 bytes
  while (uint64_t{kHeldPacks} << team_bits < packs) ++team_bits;
  Launch(OnePassKernel<Scheme>, stream, coding.block_count << team_bits, Greatest(1U << team_bits, 128U),
         scheme, coding, team_bits);
  return true;
}

template <class Scheme>
void Quantizer<Scheme>::Choose(void* stream, const Scheme& scheme, const Coding& coding, uint64_t* scratch) {
  if (coding.block_count == 0) return;
  cudaMemsetAsync(scratch, 0, 2 * coding.block_count * sizeof *scratch, static_cast<cudaStream_t>(stream));
  const uint64_t shares = PartsOf(coding.block_size, kShare);
  Launch(MeasureKernel, stream, coding.block_count * shares * kWarp, kThreads, coding, shares, scratch);
  Launch(ChooseKernel<Scheme>, stream, coding.block_count, kThreads, scheme, coding, scratch);
  if (coding.codes.data != nullptr) Encode(stream, scheme, coding);
}

}  // namespace bundled::cuda
