// The AMX product's logic, on any CPU. The emulation follows the pseudo-code in Intel's manual.

#include <gtest/gtest.h>

#include <array>
#include <cstring>
#include <random>
#include <vector>

#include "kernel/amx_product.hpp"

namespace {

using bundled::kernel::amx::kColumns;
using bundled::kernel::amx::kSide;

struct EmulatedTiles {
  static inline std::array<std::array<std::array<uint32_t, kSide>, kSide>, 8> tiles;

  template <int kTile>
  static void Zero() {
    tiles[kTile] = {};
  }
  template <int kTile>
  static void Load(const uint32_t* from, size_t stride) {
    for (size_t row = 0; row < kSide; ++row) std::memcpy(&tiles[kTile][row], from + row * stride, 64);
  }
  template <int kTile>
  static void Stream(const uint32_t* from, size_t stride) {
    Load<kTile>(from, stride);
  }
  template <int kTile>
  static void Store(uint32_t* to, size_t stride) {
    for (size_t row = 0; row < kSide; ++row) std::memcpy(to + row * stride, &tiles[kTile][row], 64);
  }
  template <int kSums, int kSigned, int kUnsigned>
  static void Dot() {
    for (size_t i = 0; i < kSide * kSide * kSide; ++i) {
      const size_t row = i / kSide / kSide, word = i / kSide % kSide, column = i % kSide;
      for (int shift = 0; shift < 32; shift += 8) {
        tiles[kSums][row][column] += static_cast<int8_t>(tiles[kSigned][row][word] >> shift) *
                                     static_cast<uint8_t>(tiles[kUnsigned][word][column] >> shift);
      }
    }
  }
};

TEST(Amx, TheProductIsExactOnEmulatedTiles) {
  using Product = bundled::kernel::amx::Product<EmulatedTiles>;
  constexpr size_t kWords = 3 * kSide, kStride = kWords + 5;
  std::mt19937 random(7);
  for (const size_t rows : {1, 16, 17, 32, 33, 64, 75}) {
    const size_t room = (rows + kSide - 1) / kSide * kSide;
    std::vector<uint32_t> a(room * kStride), b(kWords * kColumns), sums((room + 1) * kColumns, 99);
    for (auto* words : {&a, &b}) {
      for (uint32_t& word : *words) word = random();
    }
    // In two slabs, of which the second goes on from the first.
    Product::Run(a.data(), kStride, rows, b.data(), kSide, true, sums.data());
    Product::Run(a.data() + kSide, kStride, rows, b.data() + kSide * kColumns, 2 * kSide, false, sums.data());

    for (size_t i = 0; i < rows * kColumns; ++i) {
      const auto* left = reinterpret_cast<const int8_t*>(&a[i / kColumns * kStride]);
      const auto* right = reinterpret_cast<const uint8_t*>(&b[i % kColumns]);
      int32_t expected = 0;
      for (size_t k = 0; k < 4 * kWords; ++k) expected += left[k] * right[k / 4 * 4 * kColumns + k % 4];
      ASSERT_EQ(static_cast<int32_t>(sums[i]), expected) << "sum " << i << " of " << rows << " rows";
    }
    EXPECT_EQ(sums[room * kColumns], 99U) << "it wrote past its room";
  }
}

}  // namespace
