#include "runtime/isolation/worker_link.hpp"

#include <algorithm>

#include "catalog/index/bytes.hpp"
#include "platform/path.hpp"
#include "runtime/calls/value_check.hpp"
#include "runtime/isolation/briefing.hpp"
#include "runtime/search_path.hpp"
#include "runtime/services/services.hpp"

namespace lazyplug::isolation {
namespace {

using platform::WorkingDirectory;

std::string WorkerProgram(const Options& options) {
  return options.worker.empty() ? runtime::DefaultWorker() : platform::PathText(options.worker);
}

}  // namespace

void LinkThreads::Start(std::function<void()> work) {
  const std::vector<unsigned> cpus = platform::UsableCpus();
  const auto owned = std::make_shared<std::function<void()>>(std::move(work));
  std::vector<Started> finished;
  {
    const platform::Lock lock(mutex_);
    started_.reserve(started_.size() + 1);
    started_.push_back({platform::StartWorker("lazyplug-link", cpus, [owned] { (*owned)(); }), owned});
    const auto rest =
        std::ranges::partition(started_, [](const Started& each) { return !each.work.expired(); });
    finished.assign(rest.begin(), rest.end());
    started_.erase(rest.begin(), rest.end());
  }
  for (const Started& each : finished) platform::Join(each.thread);
}

// A thread may start another before it ends.
void LinkThreads::JoinAll() {
  while (true) {
    std::vector<Started> taken;
    {
      const platform::Lock lock(mutex_);
      taken.swap(started_);
    }
    if (taken.empty()) return;
    for (const Started& each : taken) platform::Join(each.thread);
  }
}

WorkerLink::WorkerLink(const runtime::Plugin& plugin, Threads threads,
                       std::pair<platform::Socket, platform::Socket> ends)
    : Link(std::move(ends.first), plugin.handles().shared_from_this()),
      plugin_(plugin),
      threads_(std::move(threads)),
      directory_(catalog::HashBytes(WorkingDirectory())),
      child_(WorkerProgram(plugin.around().snapshot.options), plugin.name(), ends.second) {}

std::shared_ptr<WorkerLink> WorkerLink::Start(const runtime::Plugin& plugin, const Threads& threads) {
  std::shared_ptr<WorkerLink> link(new WorkerLink(plugin, threads, platform::Socket::Pair()));
  try {
    link->StartThread([link] { link->Listen(); });
  } catch (const std::exception&) {
    link->End(std::nullopt);
    throw;
  }
  return link;
}

void WorkerLink::FollowDirectory() {
  const std::string directory = WorkingDirectory();
  const uint64_t hash = catalog::HashBytes(directory);
  if (directory_ != hash && Ask({Subject::kEnter, 0, directory})) directory_ = hash;
}

Link::Limits WorkerLink::limits() const {
  const Options& options = plugin_.around().snapshot.options;
  return {options.timeout, &options.interrupted};
}

Result<Value> WorkerLink::Serve(const Message& request) {
  const runtime::Surroundings& around = plugin_.around();
  if (request.subject == Subject::kLog) {
    const std::string_view text = runtime::TextOf(Fields(request, {LAZYPLUG_STR})[0]);
    // A sink that calls Close must not stop the plugin on this thread.
    const runtime::Entered entered(around.gate);
    around.snapshot.Log(static_cast<LogLevel>(std::min<uint64_t>(request.number, LAZYPLUG_LOG_ERROR)),
                        request.text, text);
  } else if (request.subject == Subject::kLoaded) {
    LoadRecord load = LoadFrom(request);
    load.start = runtime::Clock::now() - around.snapshot.opened - load.start;
    if (around.snapshot.catalog().Find(load.plugin) != nullptr)
      around.services.loader.NoteLoadInWorker(plugin_, std::move(load));
  } else if (request.subject == Subject::kCounted) {
    const auto times = Fields(request, {LAZYPLUG_INT, LAZYPLUG_INT});
    around.services.binder.NoteCallsInWorker(
        {std::string(request.text), request.number, SoundTime(times[0]), SoundTime(times[1])});
  } else {
    ThrowDamaged();
  }
  return Value();
}

}  // namespace lazyplug::isolation
