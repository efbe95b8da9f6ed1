// The connection between a host and one worker. It is the same on both sides.
//
// Each thread that asks has a channel to itself, and a thread on the other side that answers it. A thread
// that is answering asks on the channel that it answers, so a callback runs on the thread that made the call.
// New channels are handed over on the first socket, which carries nothing else.
//
// Once anything goes wrong, the link has ended for good, and every request gets the reason.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "platform/mutex.hpp"
#include "runtime/isolation/channel.hpp"
#include "runtime/isolation/proxies.hpp"
#include "runtime/lifecycle/gate.hpp"

namespace lazyplug::isolation {

class Link : public std::enable_shared_from_this<Link> {
 public:
  virtual ~Link() = default;

  // Any thread may ask. `signature` is that of the function, if the values are its arguments.
  Result<Value> Ask(const Message& request, const Signature* signature = nullptr);
  // Takes new channels until the link ends. It needs a thread to itself.
  void Listen();
  // Returns the reason, which is another's if that came first. With none, it is how the other process ended.
  Error End(std::optional<Error> reason);

  // False also in the child of a fork, which must keep away from its parent's sockets.
  bool usable() const { return !ending_ && forks_ == runtime::ForkGeneration(); }
  Proxies& proxies() { return proxies_; }
  Segments& segments() { return *segments_; }

 protected:
  // Stand-ins for the other side's handles are made in `home`.
  Link(platform::Socket first, std::shared_ptr<runtime::Handles> home);

  // For what only this side is asked. It throws an Exception if the request is malformed.
  virtual Result<Value> Serve(const Message& request) = 0;
  virtual void StartThread(std::function<void()> work) = 0;
  // Ends the other process, or this one. Returns how that had ended by itself, if it had.
  virtual std::string Finish() = 0;

  // What a thread that waits looks out for.
  struct Limits {
    std::chrono::duration<double> timeout{};
    const std::function<bool()>* interrupted = nullptr;
    bool listener_polls = false;
  };
  virtual Limits limits() const = 0;
  // Its socket may not show it: a process that it has forked can keep that open.
  virtual bool OtherHasEnded() const = 0;

 private:
  class Wait;
  class Lease;

  Result<Value> Converse(Channel& channel, const Packet& packet, const Message& request, Wait& wait);
  bool Send(Channel& channel, const Packet& packet, Wait& wait);
  std::vector<Segment> MapAll(Frame& frame);
  bool Answer(Channel& channel, Received request, Wait& wait);
  void AnswerAll(const std::shared_ptr<Channel>& channel);
  // Null if the link has ended.
  std::shared_ptr<Channel> Register(platform::Socket socket);
  // For a catch block: the conversation cannot go on.
  Error EndForException();

  const uint64_t forks_ = runtime::ForkGeneration();
  const std::shared_ptr<Segments> segments_ = std::make_shared<Segments>();
  Proxies proxies_;
  std::atomic<bool> ending_{false};
  platform::Mutex mutex_;
  platform::Signal ended_;
  std::optional<Error> reason_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::shared_ptr<Channel>> channels_ ABSL_GUARDED_BY(mutex_);  // the first socket's first
  std::vector<std::shared_ptr<Channel>> idle_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace lazyplug::isolation
