#include "runtime/isolation/channel.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace lazyplug::isolation {

using platform::Socket;

bool Channel::Await(Socket::Direction direction, Patience& patience) const {
  while (!socket_.Wait(direction, patience.NextWait())) {
    if (!patience.Lasts()) return false;
  }
  return true;
}

bool Channel::Send(std::string_view bytes, std::span<const platform::Descriptor* const> attached,
                   Patience& patience) const {
  while (!bytes.empty()) {
    const std::optional<size_t> sent = socket_.Send(bytes, attached);
    if (!sent || (*sent == 0 && !(patience.Lasts() && Await(Socket::kToSend, patience)))) return false;
    if (*sent > 0) attached = {};
    bytes.remove_prefix(*sent);
  }
  return true;
}

// The two sides take turns, so nothing follows a message. Memory grows with what has come, not with what is
// promised.
bool Channel::Receive(Frame& frame, Patience& patience) {
  std::array<char, Socket::kEnoughRoom> chunk;  // on the stack of each nested call
  uint32_t size = 0;
  while (frame.bytes.size() < sizeof size + size) {
    if (!Await(Socket::kToReceive, patience)) return false;
    const std::optional<size_t> count = socket_.Receive(chunk, frame.descriptors);
    if (!count || frame.descriptors.size() > Socket::kMostDescriptors) return false;
    frame.bytes.append(chunk.data(), *count);
    if (frame.bytes.size() >= sizeof size) std::memcpy(&size, frame.bytes.data(), sizeof size);
    if (size > kMostMessageBytes) return false;
  }
  lent.clear();
  frame.bytes.erase(0, sizeof size);
  return frame.bytes.size() == size;
}

}  // namespace lazyplug::isolation
