// The tile instructions. They are written out, because GCC's intrinsics do not say that they touch memory.
#pragma once

#include <array>

#include "kernel/amx_product.hpp"

namespace bundled::kernel::amx {

struct Tiles {
  static void Configure() {
    struct alignas(64) Layout {
      std::array<uint8_t, 16> palette{1};
      std::array<uint16_t, 16> row_bytes{64, 64, 64, 64, 64, 64, 64, 64};
      std::array<uint8_t, 16> rows{16, 16, 16, 16, 16, 16, 16, 16};
    };
    static constexpr Layout kLayout;
    asm volatile("ldtilecfg %0" : : "m"(kLayout));
  }
  static void Release() { asm volatile("tilerelease"); }

  template <int kTile>
  static void Zero() {
    asm volatile("tilezero %%tmm%c0" : : "i"(kTile));
  }
  template <int kTile>
  static void Load(const uint32_t* from, size_t stride) {
    asm volatile("tileloadd (%1,%2,4), %%tmm%c0" : : "i"(kTile), "r"(from), "r"(stride) : "memory");
  }
  // For what will not be read again soon.
  template <int kTile>
  static void Stream(const uint32_t* from, size_t stride) {
    asm volatile("tileloaddt1 (%1,%2,4), %%tmm%c0" : : "i"(kTile), "r"(from), "r"(stride) : "memory");
  }
  template <int kTile>
  static void Store(void* to, size_t stride) {
    asm volatile("tilestored %%tmm%c0, (%1,%2,4)" : : "i"(kTile), "r"(to), "r"(stride) : "memory");
  }
  template <int kSums, int kSigned, int kUnsigned>
  static void Dot() {
    asm volatile("tdpbsud %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(kSums), "i"(kSigned), "i"(kUnsigned));
  }
};

}  // namespace bundled::kernel::amx
