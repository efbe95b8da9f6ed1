#include "runtime/isolation/link.hpp"

#include <algorithm>
#include <system_error>

#include "backends/failure.hpp"
#include "base/text.hpp"
#include "runtime/calls/value_check.hpp"
#include "runtime/isolation/briefing.hpp"
#include "runtime/reports/errors.hpp"

namespace lazyplug::isolation {
namespace {

using platform::Lock;
using std::chrono::milliseconds;

constexpr const char* kFreshWorker =
    "call again, which starts a fresh worker; the old one's handles are lost";

// The channels that this thread is answering, the innermost first.
struct Answering {
  Answering(const Link* of, Channel& on) : link(of), channel(on), outer(std::exchange(innermost, this)) {}
  Answering(const Answering&) = delete;
  ~Answering() { innermost = outer; }

  static inline constinit thread_local const Answering* innermost = nullptr;
  const Link* link;
  Channel& channel;
  const Answering* outer;
};

Error Ended(ErrorCode code, std::string_view how) {
  return runtime::Describe({code, base::Cat("its worker process ", how), kFreshWorker});
}

}  // namespace

// The patience of one request, or with none that of a thread that waits for requests.
class Link::Wait final : public Patience {
 public:
  Wait(const Link& link, const Message* request, bool polls) : link_(link), request_(request), polls_(polls) {
    if (request == nullptr) return;
    limits_ = link.limits();
    // A release comes from a destructor, which could not pass an interruption on.
    if (request->subject == Subject::kRelease) limits_.interrupted = nullptr;
    if (limits_.timeout.count() > 0) start_ = runtime::Clock::now();
  }

  std::optional<milliseconds> NextWait() override {
    constexpr std::chrono::duration<double> kTick = milliseconds(100);
    if (!polls_) return std::nullopt;
    return std::chrono::ceil<milliseconds>(limits_.timeout.count() > 0 ? std::clamp(Left(), {}, kTick)
                                                                       : kTick);
  }

  bool Lasts() override { return !link_.OtherHasEnded() && MayGoOn(); }

  bool MayGoOn() {
    if (limits_.timeout.count() > 0 && Left().count() <= 0) {
      const auto ms = std::chrono::ceil<milliseconds>(limits_.timeout).count();
      reason_ = Ended(ErrorCode::kTimedOut, base::Cat("was killed, because ", Work(),
                                                      " took longer than the timeout of ", ms, " ms"));
    } else if (limits_.interrupted != nullptr && *limits_.interrupted && (*limits_.interrupted)()) {
      reason_ = Ended(ErrorCode::kCrashed, base::Cat("was killed, because ", Work(), " was interrupted"));
    }
    return !reason_;
  }

  // What this thread's request fails with, once the conversation has broken off.
  Error Conclude(Link& link) const {
    Error error = link.End(reason_);
    if (request_ == nullptr || (reason_ && reason_->cause == error.cause)) return error;
    // Only the call that was too slow has timed out.
    const ErrorCode code = error.code == ErrorCode::kTimedOut ? ErrorCode::kCrashed : error.code;
    return runtime::Describe({code, base::Cat(error.cause, ", during ", Work()), error.remedy});
  }

 private:
  std::chrono::duration<double> Left() const { return limits_.timeout - (runtime::Clock::now() - start_); }

  std::string Work() const {
    if (request_->subject == Subject::kCall) return base::Cat("a call to ", request_->text);
    return request_->subject == Subject::kStart      ? "its start"
           : request_->subject == Subject::kStop     ? "its shutdown"
           : request_->subject == Subject::kCallback ? "a call to one of its callables"
           : request_->subject == Subject::kRelease  ? "the release of a handle"
                                                     : "a change of directory";
  }

  const Link& link_;
  const Message* request_;
  bool polls_;
  Limits limits_;
  runtime::Clock::time_point start_;
  std::optional<Error> reason_;
};

// A channel for one request. There is none if the link has ended.
class Link::Lease {
 public:
  Lease(Link& link, Wait& wait) : link_(link) {
    for (const Answering* each = Answering::innermost; each != nullptr && channel_ == nullptr;
         each = each->outer) {
      if (each->link == &link) channel_ = &each->channel;
    }
    if (channel_ != nullptr) return;
    std::shared_ptr<Channel> first;
    {
      const Lock lock(link.mutex_);
      if (link.channels_.empty()) return;
      if (link.idle_.empty()) first = link.channels_.front();
      if (!first) own_ = std::move(link.idle_.back()), link.idle_.pop_back();
    }
    if (first) {
      auto [ours, theirs] = platform::Socket::Pair();
      const platform::Descriptor* attached = &theirs_.emplace(std::move(theirs)).descriptor();
      if (first->Send("+", {&attached, 1}, wait)) own_ = link.Register(std::move(ours));
    }
    channel_ = own_.get();
  }
  Lease(const Lease&) = delete;
  ~Lease() {
    if (!own_) return;
    const Lock lock(link_.mutex_);
    if (!link_.channels_.empty()) link_.idle_.push_back(std::move(own_));
  }

  Channel* channel() const { return channel_; }

 private:
  Link& link_;
  Channel* channel_ = nullptr;
  std::shared_ptr<Channel> own_;
  // macOS may shut a socket that only a message on its way refers to.
  std::optional<platform::Socket> theirs_;
};

Link::Link(platform::Socket first, std::shared_ptr<runtime::Handles> home)
    : proxies_(*this, std::move(home)), channels_{std::make_shared<Channel>(std::move(first))} {}

std::shared_ptr<Channel> Link::Register(platform::Socket socket) {
  constexpr size_t kMostChannels = 4096;
  const Lock lock(mutex_);
  if (channels_.empty()) return nullptr;
  if (channels_.size() > kMostChannels)
    throw std::system_error(std::make_error_code(std::errc::too_many_files_open),
                            "over 4,096 threads are calling");
  socket.LeadsWhere(channels_.front()->socket());
  idle_.reserve(channels_.size());  // so that a Lease can always go back
  return channels_.emplace_back(std::make_shared<Channel>(std::move(socket)));
}

Result<Value> Link::Ask(const Message& request, const Signature* signature) try {
  if (forks_ != runtime::ForkGeneration()) {
    return runtime::Describe({ErrorCode::kCrashed,
                              "its worker belongs to the process that this one was forked from",
                              "get it again in this process"});
  }
  Wait wait(*this, &request, /*polls=*/true);
  const Lease lease(*this, wait);
  if (lease.channel() == nullptr) return wait.Conclude(*this);
  return Converse(*lease.channel(), Pack(request, {}, signature, *segments_, proxies_), request, wait);
} catch (const Exception& cannot_cross) {
  return cannot_cross.error();
} catch (const std::system_error& shortage) {
  return runtime::Describe(base::Shortage(shortage.what()));
}

Result<Value> Link::Converse(Channel& channel, const Packet& packet, const Message& request, Wait& wait) try {
  for (bool going = Send(channel, packet, wait); going;) {
    Frame frame;
    if (!channel.Receive(frame, wait)) break;
    const std::vector<Segment> segments = MapAll(frame);
    Received received = Unpack(frame.bytes, segments, request.values, proxies_);
    const Message& message = received.message;
    if (!IsReply(message.subject)) {
      going = Answer(channel, std::move(received), wait) && wait.MayGoOn();
      continue;
    }
    packet.CopyBack();
    if (message.subject == Subject::kError) return ErrorFrom(message);
    return Value::Adopt(lazyplug_retain(Fields(message, {kAnyKind})[0]));
  }
  return wait.Conclude(*this);
} catch (const std::exception&) {
  EndForException();
  return wait.Conclude(*this);
}

bool Link::Send(Channel& channel, const Packet& packet, Wait& wait) {
  std::vector<const platform::Descriptor*> attached;
  attached.reserve(packet.segments.size());
  for (const Segment& segment : packet.segments) attached.push_back(&segment->descriptor());
  return usable() && channel.Send(packet.bytes, attached, wait);
}

std::vector<Segment> Link::MapAll(Frame& frame) {
  std::vector<Segment> segments;
  segments.reserve(frame.descriptors.size());
  for (const platform::Descriptor& descriptor : frame.descriptors)
    segments.push_back(segments_->Map(descriptor));
  frame.descriptors.clear();
  return segments;
}

bool Link::Answer(Channel& channel, Received request, Wait& wait) {
  Packet reply;
  {
    // The values go before the reply does, so whatever they release is released when the request returns.
    const Answering answering(this, channel);
    const Received held = std::move(request);
    const Message& message = held.message;
    Result<Value> outcome = message.subject == Subject::kCallback  ? proxies_.Call(message)
                            : message.subject == Subject::kRelease ? proxies_.Release(message)
                                                                   : Serve(message);
    try {
      if (outcome)
        reply = Pack({Subject::kResult, 0, "", {&outcome->raw(), 1}}, message.values, nullptr, *segments_,
                     proxies_);
    } catch (const Exception& cannot_cross) {
      outcome = cannot_cross.error();
    } catch (const std::system_error& shortage) {
      outcome = runtime::Describe(base::Shortage(shortage.what()));
    }
    if (!outcome) reply = Pack(Draft(outcome.error()).message(), {}, nullptr, *segments_, proxies_);
  }
  channel.lent = reply.segments;
  return Send(channel, reply, wait);
}

void Link::AnswerAll(const std::shared_ptr<Channel>& channel) try {
  Wait wait(*this, nullptr, /*polls=*/false);
  while (true) {
    Frame frame;
    if (!channel->Receive(frame, wait)) break;
    const std::vector<Segment> segments = MapAll(frame);
    if (!Answer(*channel, Unpack(frame.bytes, segments, {}, proxies_), wait)) break;
  }
  End(std::nullopt);
} catch (const std::exception&) {
  EndForException();
}

void Link::Listen() try {
  std::shared_ptr<Channel> first;
  {
    const Lock lock(mutex_);
    if (channels_.empty()) return;
    first = channels_.front();
  }
  Wait wait(*this, nullptr, limits().listener_polls);
  while (first->socket().Wait(platform::Socket::kToReceive, wait.NextWait()) || wait.Lasts()) {
    char byte = 0;
    std::vector<platform::Descriptor> attached;
    const std::optional<size_t> count = first->socket().Receive({&byte, 1}, attached);
    if (!count) break;
    if (attached.size() != *count) ThrowDamaged();
    if (*count == 0) continue;
    if (std::shared_ptr<Channel> channel = Register(platform::Socket(std::move(attached[0]))))
      StartThread([self = shared_from_this(), channel] { self->AnswerAll(channel); });
  }
  first.reset();
  End(std::nullopt);
} catch (const std::exception&) {
  EndForException();
}

Error Link::EndForException() {
  try {
    throw;
  } catch (const Exception& refused) {
    const bool damaged = refused.error().code == ErrorCode::kCrashed;
    return End(Ended(refused.error().code, base::Cat("was killed, because ", damaged ? "it " : "the host ",
                                                     damaged ? refused.error().cause : refused.what())));
  } catch (const std::exception& shortage) {
    return End(
        Ended(ErrorCode::kOutOfResources, base::Cat("was killed for want of resources: ", shortage.what())));
  }
}

Error Link::End(std::optional<Error> reason) {
  if (forks_ != runtime::ForkGeneration())
    return Ended(ErrorCode::kCrashed, "belongs to the process that this one was forked from");
  if (!ending_.exchange(true)) {
    const std::string how = Finish();
    segments_->Close();
    {
      const Lock lock(mutex_);
      for (const std::shared_ptr<Channel>& channel : channels_) channel->socket().Shut();
      channels_.clear();
      idle_.clear();
      reason_ = reason ? *std::move(reason) : Ended(ErrorCode::kCrashed, how);
      ended_.WakeAll();
    }
    proxies_.DropExports();
  }
  const Lock lock(mutex_);
  while (!reason_) ended_.Wait(mutex_);
  return *reason_;
}

}  // namespace lazyplug::isolation
