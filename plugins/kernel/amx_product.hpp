// The int8 product on Intel's tile registers. It takes the instructions as a parameter, so that the tests can
// run it on an emulation of them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace bundled::kernel::amx {

// All eight tiles are 16 rows of 16 words.
inline constexpr size_t kSide = 16;
inline constexpr size_t kColumns = 4 * kSide;

// Tiles 0 to 3 hold sums, 4 and 5 hold a, and 6 and 7 hold b. Strides are in words.
template <class Tiles>
class Product {
 public:
  // Multiplies `rows` rows of a by `words` rows of kColumns words of b, into rows of kColumns sums. With
  // `fresh` those start at zero. `words` is a multiple of kSide, and so must be the rows that a and the sums
  // have room for. a is signed, and b unsigned.
  static void Run(const uint32_t* a, size_t stride, size_t rows, const uint32_t* b, size_t words, bool fresh,
                  uint32_t* sums) {
    for (size_t row = 0; row < rows;
         row += 2 * kSide, a += 2 * kSide * stride, sums += 2 * kSide * kColumns) {
      if (rows - row <= kSide) return OneByFour(a, stride, b, words, fresh, sums);
      TwoByTwo(a, stride, b, words, fresh, sums);
      TwoByTwo(a, stride, b + 2 * kSide, words, fresh, sums + 2 * kSide);
    }
  }

 private:
  // The four tiles of sums are at 0, kSide, `third` and `third + kSide`.
  static void Start(bool fresh, const uint32_t* sums, size_t third) {
    fresh ? Tiles::template Zero<0>() : Tiles::template Load<0>(sums, kColumns);
    fresh ? Tiles::template Zero<1>() : Tiles::template Load<1>(sums + kSide, kColumns);
    fresh ? Tiles::template Zero<2>() : Tiles::template Load<2>(sums + third, kColumns);
    fresh ? Tiles::template Zero<3>() : Tiles::template Load<3>(sums + third + kSide, kColumns);
  }

  static void Finish(uint32_t* sums, size_t third) {
    Tiles::template Store<0>(sums, kColumns);
    Tiles::template Store<1>(sums + kSide, kColumns);
    Tiles::template Store<2>(sums + third, kColumns);
    Tiles::template Store<3>(sums + third + kSide, kColumns);
  }

  static void TwoByTwo(const uint32_t* a, size_t stride, const uint32_t* b, size_t words, bool fresh,
                       uint32_t* sums) {
    Start(fresh, sums, kSide * kColumns);
    for (const uint32_t* end = a + words; a != end; a += kSide, b += kSide * kColumns) {
      Tiles::template Load<4>(a, stride);
      Tiles::template Stream<6>(b, kColumns);
      Tiles::template Dot<0, 4, 6>();
      Tiles::template Stream<7>(b + kSide, kColumns);
      Tiles::template Dot<1, 4, 7>();
      Tiles::template Load<5>(a + kSide * stride, stride);
      Tiles::template Dot<2, 5, 6>();
      Tiles::template Dot<3, 5, 7>();
    }
    Finish(sums, kSide * kColumns);
  }

  static void OneByFour(const uint32_t* a, size_t stride, const uint32_t* b, size_t words, bool fresh,
                        uint32_t* sums) {
    Start(fresh, sums, 2 * kSide);
    for (const uint32_t* end = a + words; a != end; a += kSide, b += kSide * kColumns) {
      Tiles::template Load<4>(a, stride);
      Tiles::template Stream<6>(b, kColumns);
      Tiles::template Dot<0, 4, 6>();
      Tiles::template Stream<7>(b + kSide, kColumns);
      Tiles::template Dot<1, 4, 7>();
      Tiles::template Stream<6>(b + 2 * kSide, kColumns);
      Tiles::template Dot<2, 4, 6>();
      Tiles::template Stream<7>(b + 3 * kSide, kColumns);
      Tiles::template Dot<3, 4, 7>();
    }
    Finish(sums, 2 * kSide);
  }
};

}  // namespace bundled::kernel::amx
