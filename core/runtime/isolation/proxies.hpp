// Handles and callables across a link. The side that has one keeps it under an id, and the other gets a
// stand-in.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "platform/mutex.hpp"
#include "runtime/isolation/message.hpp"
#include "runtime/lifecycle/handles.hpp"

namespace lazyplug::isolation {

class Link;

// Any thread may call any method.
class Proxies final : public References {
 public:
  Proxies(Link& link, std::shared_ptr<runtime::Handles> home) : link_(link), home_(std::move(home)) {}
  // For a worker, whose plugin comes after its link. Before any value crosses that needs it.
  void set_home(std::shared_ptr<runtime::Handles> home) { home_ = std::move(home); }

  Reference Export(const lazyplug_value& value) override;
  Value Import(uint32_t kind, const Reference& reference) override;

  // The requests about what this side has exported.
  Result<Value> Call(const Message& request);
  Result<Value> Release(const Message& request);
  // From now on it keeps none.
  void DropExports();

 private:
  struct StandIn;
  // A release may overtake a message on another channel. So an id lives until both sides' counts agree.
  struct Exported {
    Value value;
    uint64_t sent = 0;  // both may wrap
    uint64_t come_home = 0;
  };

  std::map<uint64_t, Exported>::iterator Find(uint64_t id, uint32_t kind)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Returns the value, if that was its end.
  Value DropIfSettled(std::map<uint64_t, Exported>::iterator exported) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Link& link_;
  std::shared_ptr<runtime::Handles> home_;
  platform::Mutex mutex_;
  std::map<uint64_t, Exported> exported_ ABSL_GUARDED_BY(mutex_);
  std::map<const void*, uint64_t> ids_ ABSL_GUARDED_BY(mutex_);
  uint64_t last_id_ ABSL_GUARDED_BY(mutex_) = 0;
  bool dropped_ ABSL_GUARDED_BY(mutex_) = false;
  // So that a handle which comes twice is one handle here too.
  std::map<uint64_t, StandIn*> handles_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace lazyplug::isolation
