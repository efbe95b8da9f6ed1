// The process of an isolated plugin: a registry whose only caller is the host at the other end of a link.
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "backends/failure.hpp"
#include "base/text.hpp"
#include "platform/library.hpp"
#include "platform/path.hpp"
#include "platform/process.hpp"
#include "runtime/calls/call.hpp"
#include "runtime/engine.hpp"
#include "runtime/isolation/briefing.hpp"
#include "runtime/isolation/link.hpp"
#include "runtime/services/tensor_memory.hpp"

namespace lazyplug::isolation {
namespace {

using platform::Lock;

class HostLink final : public Link {
 public:
  explicit HostLink(platform::Socket first) : Link(std::move(first), nullptr) {}

 private:
  Result<Value> Serve(const Message& request) override {
    if (request.subject == Subject::kStart) return Start(request);
    if (request.subject == Subject::kCall) return Call(request);
    if (request.subject == Subject::kEnter) platform::TryToEnter(std::string(request.text));
    if (request.subject == Subject::kStop) {
      proxies().DropExports();
      engine_->Close(/*calls_may_run=*/true);
      std::fflush(nullptr);
    }
    return Value();
  }

  Result<Value> Start(const Message& request) try {
    Options options{.log = [this](LogLevel level, std::string_view plugin, std::string_view text) {
      if (!plugin.empty())
        Tell(Draft(Subject::kLog, static_cast<uint64_t>(level), std::string(plugin)).Add(text));
    }};
    std::vector<catalog::Entry> entries = EntriesFrom(request, options);
    engine_ = runtime::Engine::Make(std::move(options), {}, std::move(entries));
    const catalog::Entry& entry = *engine_->snapshot().Find(request.text).value();
    const runtime::Plugin& plugin = engine_->loader().PluginOf(entry);
    proxies().set_home(plugin.handles().shared_from_this());
    name_ = entry.name();
    // The host names the library so once another file has taken its place.
    if (const Manifest& manifest = entry.manifest; platform::IsAbsolute(manifest.library))
      platform::SearchAlsoIn(manifest.file.substr(0, manifest.file.rfind('/') + 1));
    const runtime::Entered entered(engine_->gate());
    const std::optional<Error> error = engine_->loader().Load(entry, {"its start in a worker"});
    ReportLoads();
    if (error) return *error;
    return Value();
  } catch (const Exception& refusal) {
    return refusal.error();
  }

  Result<Value> Call(const Message& request) {
    runtime::Binder& binder = engine_->binder();
    const auto measure = static_cast<Measure>(request.number);
    if (measure != binder.measure()) binder.SetMeasure(measure);
    const Result<const lazyplug_import*> function = Bind(request.text);
    if (!function) return function.error();
    lazyplug_value result{};
    const lazyplug_status status = runtime::Invoke(**function, request.values, &result);
    ReportLoads();
    if (measure != Measure::kNothing) ReportCalls();
    if (status == LAZYPLUG_OK) return Value::Adopt(result);
    Error error = backends::TakeFailure(status, &result);
    // The host puts it there again.
    if (const std::string prefix = base::Cat(request.text, ": "); error.message.starts_with(prefix))
      error.message.erase(0, prefix.size());
    return error;
  }

  Result<const lazyplug_import*> Bind(std::string_view name) {
    const Lock lock(mutex_);
    if (const auto known = functions_.find(name); known != functions_.end()) return known->second;
    Result<const lazyplug_import*> bound =
        engine_->binder().Bind(nullptr, name, std::nullopt, /*takes_packed=*/true);
    if (bound) functions_.emplace(name, *bound);
    return bound;
  }

  // The host keeps the records of the isolated plugin itself, and gets those of the others from these two.
  void ReportLoads() {
    std::vector<LoadRecord> loads;
    {
      const Lock lock(mutex_);
      loads = engine_->loader().Loads(reported_loads_);
      reported_loads_ += loads.size();
    }
    for (const LoadRecord& load : loads) {
      if (load.plugin != name_)
        Tell(Draft(load, runtime::Clock::now() - engine_->snapshot().opened - load.start));
    }
  }

  void ReportCalls() {
    std::vector<Draft> news;
    {
      const Lock lock(mutex_);
      for (const CallRecord& now : engine_->binder().Calls()) {
        const CallRecord before = std::exchange(reported_calls_[now.function], now);
        if (now.function.starts_with(name_ + ".") || (now.calls == before.calls && now.total == before.total))
          continue;
        news.emplace_back(Subject::kCounted, now.calls - before.calls, now.function);
        news.back().Add((now.self - before.self).count()).Add((now.total - before.total).count());
      }
    }
    for (const Draft& each : news) Tell(each);
  }

  void Tell(const Draft& draft) { static_cast<void>(Ask(draft.message())); }

  void StartThread(std::function<void()> work) override { std::thread(std::move(work)).detach(); }
  // The host has gone, or given up on us. No plugin's code is run for that, since it may be what hangs.
  std::string Finish() override { std::_Exit(0); }
  Limits limits() const override { return {.listener_polls = true}; }
  bool OtherHasEnded() const override { return platform::ParentId() != host_; }

  const uint64_t host_ = platform::ParentId();
  // Set by the start, before any other request.
  std::shared_ptr<runtime::Engine> engine_;
  std::string name_;
  platform::Mutex mutex_;
  std::map<std::string, const lazyplug_import*, std::less<>> functions_ ABSL_GUARDED_BY(mutex_);
  size_t reported_loads_ ABSL_GUARDED_BY(mutex_) = 0;
  std::map<std::string, CallRecord> reported_calls_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace
}  // namespace lazyplug::isolation

int main() try {
  using namespace lazyplug;
  std::optional<platform::Socket> socket = platform::AdoptParent();
  if (!socket)
    return std::fputs("A lazyplug host starts this program by itself, for an isolated plugin.\n", stderr), 2;
  // Those reports are the host's to write.
  for (const char* variable : {"LAZYPLUG_STATS", "LAZYPLUG_TRACE"}) platform::ForgetVariable(variable);
  static const auto& link = *new auto(std::make_shared<isolation::HostLink>(*std::move(socket)));
  // A large result is made where the host can read it.
  runtime::large_tensor_memory = [](size_t size) -> std::shared_ptr<void> {
    const isolation::Segment segment = link->segments().TakeForTensor(size);
    return {segment, segment ? segment->data() : nullptr};
  };
  link->Listen();
} catch (const std::exception& failure) {
  std::fprintf(stderr, "lazyplug worker: %s\n", failure.what());
  return 1;
}
