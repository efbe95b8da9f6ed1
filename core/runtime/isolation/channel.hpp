// Whole messages over one socket. One thread uses it at a time.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "platform/child.hpp"
#include "runtime/isolation/message.hpp"

namespace lazyplug::isolation {

// How long a thread waits for the other process.
class Patience {
 public:
  // Until it asks `Lasts` again; nothing for ever.
  virtual std::optional<std::chrono::milliseconds> NextWait() = 0;
  // After a wait in which nothing came.
  virtual bool Lasts() = 0;

 protected:
  ~Patience() = default;
};

struct Frame {
  std::string bytes;
  std::vector<platform::Descriptor> descriptors;
};

class Channel {
 public:
  explicit Channel(platform::Socket socket) : socket_(std::move(socket)) {}
  const platform::Socket& socket() const { return socket_; }

  // Both are false if the other end has gone or breaks the rules, or the patience has ended.
  bool Send(std::string_view bytes, std::span<const platform::Descriptor* const> attached,
            Patience& patience) const;
  bool Receive(Frame& frame, Patience& patience);

  // The last reply's, until the next message shows that it has been read.
  std::vector<Segment> lent;

 private:
  bool Await(platform::Socket::Direction direction, Patience& patience) const;

  platform::Socket socket_;
};

}  // namespace lazyplug::isolation
