#include "runtime/isolation/segments.hpp"

#include <algorithm>
#include <bit>
#include <system_error>

namespace lazyplug::isolation {

using platform::Lock;

std::list<Segments::Idle> Segments::Keep(std::list<Idle>& idle, Idle fresh) {
  constexpr size_t kMostIdle = 8, kMostIdleBytes = size_t{512} << 20;
  idle.push_front(std::move(fresh));
  std::list<Idle> dropped;
  size_t count = 0, bytes = 0;
  const size_t most = closed_ ? 0 : kMostIdle;
  const auto surplus = std::ranges::find_if(idle, [&](const Idle& each) {
    bytes += each.memory->size();
    return ++count > most || bytes > kMostIdleBytes;
  });
  dropped.splice(dropped.end(), idle, surplus, idle.end());
  return dropped;
}

Segment Segments::Take(size_t size) {
  // Pages that are never touched cost nothing, so few sizes will do.
  constexpr size_t kSmallest = size_t{1} << 16;
  const size_t step = std::max(kSmallest, std::bit_floor(size) / 4);
  size = (size / step + 1) * step;
  Segment memory;
  {
    const Lock lock(mutex_);
    const auto found = std::ranges::find_if(own_, [&](const Idle& each) {
      return each.memory->size() >= size && each.memory->size() / 2 <= size;
    });
    if (found != own_.end()) memory = std::move(found->memory), own_.erase(found);
  }
  if (!memory) memory = std::make_shared<platform::SharedMemory>(size);
  return {memory.get(), [self = shared_from_this(), memory](platform::SharedMemory*) mutable {
            std::list<Idle> dropped;
            const Lock lock(self->mutex_);
            dropped = self->Keep(self->own_, {std::move(memory)});
          }};
}

Segment Segments::TakeForTensor(size_t size) try {
  constexpr size_t kMostTensors = platform::Socket::kMostDescriptors / 2;
  Segment memory = Take(size);
  const Lock lock(mutex_);
  std::erase_if(tensors_, [](const auto& each) { return each.expired(); });
  if (tensors_.size() == kMostTensors) return nullptr;
  tensors_.push_back(memory);
  return memory;
} catch (const std::system_error&) {
  return nullptr;
}

Segment Segments::Holding(const char* begin, const char* end) {
  std::vector<Segment> alive;  // a last release takes the lock
  const Lock lock(mutex_);
  for (const auto& each : tensors_) {
    const Segment& memory = alive.emplace_back(each.lock());
    if (memory && std::less_equal<>()(memory->data(), begin) &&
        std::less_equal<>()(end, memory->data() + memory->size()))
      return memory;
  }
  return nullptr;
}

Segment Segments::Map(const platform::Descriptor& received) {
  const uint64_t identity = platform::SharedMemory::IdentityOf(received);
  {
    const Lock lock(mutex_);
    if (const auto known = std::ranges::find(received_, identity, &Idle::identity);
        known != received_.end()) {
      received_.splice(received_.begin(), received_, known);
      return known->memory;
    }
  }
  Segment memory = std::make_shared<platform::SharedMemory>(received);
  std::list<Idle> dropped;
  const Lock lock(mutex_);
  dropped = Keep(received_, {memory, identity});
  return memory;
}

void Segments::Close() {
  std::list<Idle> dropped;
  const Lock lock(mutex_);
  closed_ = true;
  dropped.splice(dropped.end(), own_);
  dropped.splice(dropped.end(), received_);
}

}  // namespace lazyplug::isolation
