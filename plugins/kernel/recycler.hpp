// Memory for a product's result and scratch. A model asks for the same few sizes again and again. malloc
// gives blocks this large back to the system in between, and faulting them in again costs a fifth of a
// model's time.
#pragma once

#include <array>
#include <atomic>
#include <memory>

#include "common/pieces.hpp"

namespace bundled::kernel {

// Has no lock, so a fork finds it in order.
class Recycler {
 public:
  static constexpr size_t kLeastBytes = size_t{1} << 17;
  static constexpr size_t kMostBytes = size_t{1} << 24;

  static bool Keeps(size_t bytes) { return bytes >= kLeastBytes && bytes <= kMostBytes; }

  // Uninitialised, and aligned to a cache line.
  static std::shared_ptr<void> Take(size_t bytes) {
    Block* block = Keeps(bytes) ? Find(bytes) : nullptr;
    if (block == nullptr) block = new Block{bytes, Buffer<char>(bytes)};
    return {block->memory.data(), [block](void*) { GiveBack(block); }};
  }

 private:
  static constexpr size_t kMostKeptBytes = 2 * kMostBytes;

  struct Block {
    size_t bytes;
    Buffer<char> memory;
  };

  static Block* Swap(std::atomic<Block*>& slot, Block* block) {
    if (block != nullptr) kept_bytes += block->bytes;
    Block* before = slot.exchange(block);
    if (before != nullptr) kept_bytes -= before->bytes;
    return before;
  }

  static Block* Find(size_t bytes) {
    for (auto& slot : slots) {
      Block* block = Swap(slot, nullptr);
      if (block != nullptr && block->bytes >= bytes && block->bytes <= 2 * bytes) return block;
      delete Swap(slot, block);
    }
    return nullptr;
  }

  // The slots are in order of age, and the oldest blocks make room.
  static void GiveBack(Block* block) {
    if (Keeps(block->bytes)) {
      for (size_t i = 0; i < slots.size() && block != nullptr; ++i) block = Swap(slots[i], block);
    }
    delete block;
    for (size_t i = slots.size(); i-- > 0 && kept_bytes > kMostKeptBytes;) delete Swap(slots[i], nullptr);
  }

  static inline std::array<std::atomic<Block*>, 8> slots{};
  static inline std::atomic<size_t> kept_bytes{0};
};

}  // namespace bundled::kernel
