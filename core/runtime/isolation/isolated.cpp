#include "runtime/isolation/isolated.hpp"

#include <map>
#include <system_error>

#include "backends/failure.hpp"
#include "backends/library_choice.hpp"
#include "base/text.hpp"
#include "manifest/records.hpp"
#include "manifest/signature.hpp"
#include "runtime/calls/value_check.hpp"
#include "runtime/isolation/briefing.hpp"
#include "runtime/isolation/company.hpp"
#include "runtime/isolation/worker_link.hpp"
#include "runtime/reports/errors.hpp"
#include "runtime/services/services.hpp"

namespace lazyplug::isolation {
namespace {

using platform::Lock;

class IsolatedBackend final : public backends::Backend {
 public:
  explicit IsolatedBackend(const runtime::Plugin& plugin) : plugin_(plugin) {}
  ~IsolatedBackend() override { EndWorker(/*gently=*/false); }

  std::optional<base::Fault> Load(backends::Origin& origin) override {
    const Manifest& manifest = plugin_.entry().manifest;
    library_path_ = backends::ChosenLibraryPath(manifest);
    origin = {library_path_, library_.emplace(library_path_).status().stamp};
    manifest::Records records(manifest);
    for (const Manifest::Function& function : manifest.functions) {
      functions_[function.name] = {
          this, base::Cat(manifest.name, ".", function.name),
          manifest::ParseSignature(function.signature, manifest::Names::kRequired, nullptr, &records)
              .value_or(Signature())};
    }
    const Result<std::shared_ptr<WorkerLink>> link = Worker();
    if (link) return std::nullopt;
    library_.reset();
    const Error& error = link.error();
    const bool own = error.plugin.empty() || error.plugin == manifest.name;
    return base::Fault{
        error.code,
        own ? error.cause
            : base::Cat("it requires '", error.plugin, "' (", error.file, "), and ", error.cause),
        error.remedy};
  }

  std::optional<base::Fault> Start(lazyplug_context&) override { return std::nullopt; }

  backends::Callee Function(std::string_view name) const override {
    return {.dispatch = &Dispatch, .user = const_cast<Remote*>(&functions_.at(name)), .takes_packed = true};
  }

  lazyplug_provider Table(std::string_view, const lazyplug_context&) const override { return {}; }
  void Stop(const lazyplug_context&) override {
    EndWorker(/*gently=*/true);
    library_.reset();
  }

  void ForgetFailures() const override {
    const Lock lock(mutex_);
    failed_starts_ = 0;
  }

 private:
  struct Remote {
    IsolatedBackend* backend;
    std::string name;
    Signature signature;
  };

  static lazyplug_status Dispatch(const lazyplug_call* call, const lazyplug_value* args,
                                  lazyplug_value* result) {
    const Remote& remote = *static_cast<const Remote*>(call->user);
    return backends::Deliver(result, [&]() -> Result<Value> {
      const Result<std::shared_ptr<WorkerLink>> link = remote.backend->Worker();
      if (!link) return link.error();
      const std::span values(args, remote.signature.parameters.size());
      bool may_name_a_file = false;
      for (const uint32_t kind : {LAZYPLUG_STR, LAZYPLUG_FILE_PATH})
        runtime::ForEachOfKind(kind, values, [&](const lazyplug_value&) { may_name_a_file = true; });
      if (may_name_a_file) (*link)->FollowDirectory();
      const Measure measure = remote.backend->plugin_.around().services.binder.measure();
      return (*link)->Ask({Subject::kCall, static_cast<uint64_t>(measure), remote.name, values},
                          &remote.signature);
    });
  }

  // The one that is running, or a fresh one.
  Result<std::shared_ptr<WorkerLink>> Worker() {
    WorkerLink::Threads threads;
    {
      const Lock lock(mutex_);
      ForgetParentsWorker();
      while (starter_ != nullptr && starter_ != &runtime::ThisThread()) started_.Wait(mutex_);
      if (starter_ != nullptr)
        return Error{ErrorCode::kUnreachableDuringInit, "its worker is starting on this very thread"};
      if (link_ && link_->usable()) return link_;
      if (failed_starts_ >= backends::kMostFailedStarts) {
        return runtime::Describe({last_failure_.code,
                                  base::Cat("its worker has failed to start ", failed_starts_,
                                            " times in a row: ", last_failure_.cause),
                                  "remove that cause, then call Retry or Reload"});
      }
      starter_ = &runtime::ThisThread();
      threads = threads_;
    }
    Result<std::shared_ptr<WorkerLink>> fresh = StartWorker(threads);
    const Lock lock(mutex_);
    starter_ = nullptr;
    started_.WakeAll();
    if (fresh) link_ = *fresh, failed_starts_ = 0;
    if (!fresh && fresh.error().code != ErrorCode::kOutOfResources)
      last_failure_ = fresh.error(), ++failed_starts_;
    return fresh;
  }

  Result<std::shared_ptr<WorkerLink>> StartWorker(const WorkerLink::Threads& threads) const noexcept try {
    const runtime::Snapshot& snapshot = plugin_.around().snapshot;
    Result<std::vector<catalog::Entry>> company = Company(plugin_.entry(), snapshot.resolver());
    if (!company) return company.error();
    // Only a reload brings new code, so a later worker gets the first one's, though another file has its
    // name.
    if (library_ && library_->ok() &&
        backends::OriginNow(library_path_).stamp.inode != library_->status().stamp.inode) {
      company->front().manifest.library = library_->PathForChild();
      company->front().manifest.variants.clear();
    }
    const Draft briefing(*company, snapshot.options);
    std::shared_ptr<WorkerLink> link = WorkerLink::Start(plugin_, threads);
    const Result<Value> started = link->Ask(briefing.message());
    if (started) return link;
    link->End(std::nullopt);
    return started.error();
  } catch (const std::system_error& error) {
    if (platform::IsShortage(error.code()) || error.code() == std::errc::resource_unavailable_try_again)
      return runtime::Describe(base::Shortage(error.what()));
    return runtime::Describe(
        {ErrorCode::kUnavailable, base::Cat("it is isolated, and the host ", error.what()),
         "install lib/lazyplug/worker with the program, or name it in the option `worker`"});
  } catch (const std::exception&) {
    return Error{ErrorCode::kOutOfResources};
  }

  // The child of a fork has none of its threads, and starts a worker of its own.
  void ForgetParentsWorker() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (std::exchange(forks_, runtime::ForkGeneration()) == runtime::ForkGeneration()) return;
    link_.reset();
    starter_ = nullptr;
    threads_ = std::make_shared<LinkThreads>();
  }

  void EndWorker(bool gently) {
    std::shared_ptr<WorkerLink> link;
    WorkerLink::Threads threads;
    {
      const Lock lock(mutex_);
      ForgetParentsWorker();
      link.swap(link_);
      threads = threads_;
    }
    if (gently && link && link->usable()) {
      if (const Result<Value> stopped = link->Ask({Subject::kStop}); !stopped)
        plugin_.around().snapshot.Log(LogLevel::kError, plugin_.name(), stopped.error().cause);
    }
    if (link) link->End(runtime::Describe({ErrorCode::kClosed, "its plugin has stopped"}));
    threads->JoinAll();
  }

  const runtime::Plugin& plugin_;
  std::string library_path_;
  std::optional<platform::File> library_;
  std::map<std::string_view, Remote> functions_;
  mutable platform::Mutex mutex_;
  platform::Signal started_;
  std::shared_ptr<WorkerLink> link_ ABSL_GUARDED_BY(mutex_);
  WorkerLink::Threads threads_ ABSL_GUARDED_BY(mutex_) = std::make_shared<LinkThreads>();
  const runtime::ThreadState* starter_ ABSL_GUARDED_BY(mutex_) = nullptr;
  mutable int failed_starts_ ABSL_GUARDED_BY(mutex_) = 0;
  Error last_failure_ ABSL_GUARDED_BY(mutex_);
  uint64_t forks_ ABSL_GUARDED_BY(mutex_) = runtime::ForkGeneration();
};

}  // namespace

std::unique_ptr<backends::Backend> Isolated(const runtime::Plugin& plugin) {
  return std::make_unique<IsolatedBackend>(plugin);
}

}  // namespace lazyplug::isolation
