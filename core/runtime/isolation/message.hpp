// What host and worker say to each other. Either may send a request, and the other replies on the same
// channel; before it does, it may send requests of its own there.
//
// A message is four bytes of size, then its subject, number and text, then its values. Each value begins with
// its kind. Tensors, and long runs of bytes, lie in shared memory whose descriptors travel with the message.
#pragma once

#include <lazyplug/plugin.h>

#include <lazyplug/result.hpp>
#include <lazyplug/signature.hpp>
#include <lazyplug/value.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/isolation/segments.hpp"

namespace lazyplug::isolation {

// Both programs must have been built with the same one, and the same edition of the index's records.
inline constexpr uint64_t kProtocol = 1;
// Of a message without its shared memory.
inline constexpr size_t kMostMessageBytes = size_t{1} << 30;

enum class Subject : uint8_t {
  kResult,  // the value
  kError,   // see briefing.hpp
  // From either side.
  kCallback,  // the callable's id; the arguments
  kRelease,   // the id of a handle or a callable; how often it was received, and how often sent back
  // From the host.
  kStart,  // see briefing.hpp
  kCall,   // the Measure; "plugin.function"; the arguments
  kEnter,  // the working directory
  kStop,
  // From the worker.
  kLog,      // the level; the plugin; the message
  kLoaded,   // see briefing.hpp
  kCounted,  // the calls; "plugin.function"; self and total time
};
inline bool IsReply(Subject subject) { return subject <= Subject::kError; }

// How a handle or a callable crosses.
struct Reference {
  uint64_t id = 0;
  bool coming_home = false;  // it is the receiver's own
  // Of a handle's type.
  std::string_view name{};
  std::string_view call{};
};

// Both throw an Exception for what cannot cross.
class References {
 public:
  virtual Reference Export(const lazyplug_value& value) = 0;
  virtual Value Import(uint32_t kind, const Reference& reference) = 0;

 protected:
  ~References() = default;
};

struct Message {
  Subject subject;
  uint64_t number = 0;
  std::string_view text{};
  std::span<const lazyplug_value> values{};
};

// A message that is ready to go. Keep it until the other side has spoken again: so long it may read the
// memory.
struct Packet {
  // For a request, after its reply: what the other side wrote to the tensors that it was allowed to.
  void CopyBack() const;

  std::string bytes;
  std::vector<Segment> segments;
  std::vector<std::pair<const lazyplug_tensor*, const char*>> written;  // and the first element of its copy
};

// `asked` is the request's values, for a reply: a tensor that is one of those crosses as its place among
// them. For a request, `signature` says which tensors may be written. Throws an Exception, or
// std::system_error.
Packet Pack(const Message& message, std::span<const lazyplug_value> asked, const Signature* signature,
            Segments& segments, References& references);

// A message that has arrived. A reply's values own their memory; a request's tensors are the sender's.
struct Received {
  Message message{};
  Value values{};  // a tuple
};

// It believes nothing: whatever the bytes and the memory hold, or come to hold, it returns well-formed values
// or throws an Exception. The text points into `bytes`, which are without the size.
Received Unpack(std::string_view bytes, std::span<const Segment> segments,
                std::span<const lazyplug_value> asked, References& references);

// For whatever the other side should not have sent. It ends the link.
[[noreturn]] void ThrowDamaged();

}  // namespace lazyplug::isolation
