// From names to functions. It owns what has been bound, and loads nothing. Any thread may call any method.
#pragma once

#include <lazyplug/result.hpp>
#include <lazyplug/stats.hpp>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <tuple>

#include "manifest/records.hpp"
#include "platform/mutex.hpp"
#include "runtime/calls/target.hpp"
#include "runtime/lifecycle/loader.hpp"

namespace lazyplug::runtime {

class Binder {
 public:
  Binder(Loader& loader, Measure measure) : loader_(loader), measure_(measure) {}

  // `caller` is null for the host. With no `expected` signature, everything is checked at each call.
  Result<const lazyplug_import*> Bind(const Plugin* caller, std::string_view name,
                                      std::optional<std::string_view> expected, bool takes_packed);
  // The same, with a share in the registry. A typed caller takes packed lists.
  Result<std::shared_ptr<const lazyplug_import>> BindForHost(std::string_view name,
                                                             std::optional<std::string_view> expected);

  // The same import, for a caller who takes packed lists.
  const lazyplug_import& TakingPacked(const lazyplug_import& import);

  // The target in that plugin. Fails if it lacks the function, or has it with another signature.
  Result<const Implementation*> ImplementationIn(const Plugin& plugin, const Target& target);
  // From now on the name's functions, bound or not, are those of `plugin`. Null means that it is gone.
  void Move(const std::string& name, const Plugin* plugin);

  // Sets the import's `direct`, unless the registry is closed or measuring, or that generation is replaced.
  void AllowDirectCalls(const lazyplug_import& import, const Implementation& implementation);
  // Sends every call through the general path again.
  void EndDirectCalls();

  Measure measure() const { return measure_.load(std::memory_order_relaxed); }
  Measure SetMeasure(Measure measure);
  std::vector<CallRecord> Calls() const;
  // Adds them to that function's, if there is one. Their time is not the self time of the call that this
  // thread is in.
  void NoteCallsInWorker(const CallRecord& calls);

  Loader& loader() const { return loader_; }
  // Open sets it, once. What the host gets from a call keeps the registry open through it.
  std::weak_ptr<void> registry;

 private:
  struct Declared {
    explicit Declared(const Manifest& manifest);

    std::map<std::string_view, const Manifest::Function*> functions;
    manifest::Records records;
    std::map<std::string_view, Implementation> implementations;
  };

  // In `plugin`, or in the generation that has replaced it.
  Result<const Implementation*> FindServing(const Plugin& plugin, std::string_view name);
  Result<const Implementation*> Find(const Plugin& plugin, std::string_view name)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  const Target& TargetOf(const Implementation& first, std::string_view name, Signature signature)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void ClearDirectCalls() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  const lazyplug_import& ImportOf(const Target& target, const Plugin* caller, size_t count, bool plain,
                                  bool takes_packed);
  // What a caller expects may name the plugin's records.
  std::optional<Signature> ParseExpected(const Plugin& plugin, std::string_view text,
                                         manifest::SignatureError& error);

  Loader& loader_;
  std::atomic<Measure> measure_;
  mutable platform::Mutex mutex_;
  std::map<std::string, Serving> serving_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, std::list<Target>, std::less<>> targets_ ABSL_GUARDED_BY(mutex_);
  std::map<const Plugin*, Declared> declared_ ABSL_GUARDED_BY(mutex_);
  // Equal requests share one, so binding again and again takes no more memory.
  std::map<std::tuple<const Target*, const Plugin*, size_t, bool, bool>, lazyplug_import> imports_
      ABSL_GUARDED_BY(mutex_);
  std::vector<const lazyplug_import*> direct_calls_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace lazyplug::runtime
