#include "runtime/services/pool.hpp"

#include <algorithm>
#include <cfenv>
#include <charconv>
#include <lazyplug/detail/openmp.hpp>
#include <utility>

#include "base/text.hpp"
#include "platform/openmp.hpp"
#include "platform/process.hpp"
#include "platform/threads.hpp"
#include "runtime/reports/environment.hpp"
#include "runtime/reports/timed_call.hpp"

namespace lazyplug::runtime {
namespace {

using platform::Lock;

constexpr unsigned kMostThreads = 1024;

thread_local unsigned borrowed_threads = 0;

unsigned DefaultThreadCount() {
  for (const std::string& text : platform::SplitVariable("LAZYPLUG_THREADS", "")) {
    unsigned count = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    if (error != std::errc() || end != text.data() + text.size()) {
      Complain(
          base::Cat("LAZYPLUG_THREADS is ", base::Quote(text), ", not a number of threads; it is ignored"));
    } else if (count > 0) {
      return count;
    }
  }
  const size_t cpus = platform::UsableCpus().size();  // none on a machine with more than a mask can hold
  return std::min<size_t>(cpus > 0 ? cpus : kMostThreads, platform::CpuQuota().value_or(kMostThreads));
}

// Waking a thread takes as long as many a kernel, so both sides look out for this long before they sleep.
template <class Ready>
void SpinBriefly(const Ready& ready) {
  const Clock::time_point deadline = Clock::now() + std::chrono::microseconds(50);
  while (!ready() && Clock::now() < deadline) continue;
}

}  // namespace

struct Pool::Job {
  ParallelBody body;
  void* user;
  size_t count;
  size_t step;
  size_t ranges;
  std::fenv_t arithmetic{};  // the caller's rounding and flushing, so that no result depends on the thread
  std::atomic<size_t> next_range{0};
  std::atomic<unsigned> helpers{0};  // changed under the lock
};

Pool::~Pool() {
  std::vector<platform::Thread*> workers;
  {
    const Lock lock(mutex_);
    ForgetParentsWorkers();
    stopping_ = true;
    workers.swap(workers_);
  }
  posted_.WakeAll();
  for (platform::Thread* worker : workers) platform::Join(worker);
}

unsigned Pool::thread_count() { return borrowed_threads > 0 ? borrowed_threads : OwnThreadCount(); }

unsigned Pool::OwnThreadCount() {
  if (thread_count_ == 0)
    thread_count_ = std::min(option_ > 0 ? option_ : DefaultThreadCount(), kMostThreads);
  return thread_count_;
}

// The child of a fork has none of the threads, and cannot join them.
void Pool::ForgetParentsWorkers() {
  if (std::exchange(generation_, ForkGeneration()) == ForkGeneration()) return;
  workers_.clear();
  jobs_.clear();
}

// Fewer threads give the same results, and the next job tries again.
void Pool::StartWorkers(unsigned count) try {
  {
    const Lock lock(mutex_);
    ForgetParentsWorkers();
    if (workers_.size() == count) return;
  }
  const std::vector<unsigned> cpus = platform::UsableCpus();  // it may ask the dynamic linker
  const Lock lock(mutex_);
  workers_.reserve(count);
  while (workers_.size() < count)
    workers_.push_back(platform::StartWorker("lazyplug", cpus, [this] { Work(); }));
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
}

void Pool::Help(Job& job) const {
  const Gate* outer = std::exchange(ThisThread().parallel_for, &gate_);
  for (size_t range; (range = job.next_range.fetch_add(1, std::memory_order_relaxed)) < job.ranges;) {
    const size_t begin = range * job.step;
    job.body(job.user, begin, begin + std::min(job.step, job.count - begin));
  }
  ThisThread().parallel_for = outer;
}

bool Pool::RunOnBorrowedThreads(Job& job) const {
  auto work = [&] {
    std::fenv_t own;  // the thread goes back to its owner as it came
    std::fegetenv(&own);
    std::fesetenv(&job.arithmetic);
    Help(job);
    std::fesetenv(&own);
  };
  // All of them, however small the job: GCC's runtime ends the threads that a region leaves out.
  return platform::RunOnOpenMpThreads(
      borrowed_threads, [](void* user) { (*static_cast<decltype(work)*>(user))(); }, &work);
}

void Pool::Run(size_t count, size_t grain, ParallelBody body, void* user) {
  // Several ranges for each thread even out their speeds.
  constexpr size_t kRangesPerThread = 4;
  const unsigned threads = thread_count();
  const size_t grains = (count - 1) / grain + 1;
  const size_t step = grain * std::max<size_t>(1, grains / (kRangesPerThread * threads));
  Job job{body, user, count, step, (count - 1) / step + 1};
  std::fegetenv(&job.arithmetic);
  if (borrowed_threads > 0 && RunOnBorrowedThreads(job)) return;
  StartWorkers(OwnThreadCount() - 1);
  {
    const Lock lock(mutex_);
    jobs_.push_back(&job);
    ++posts_;
  }
  posted_.WakeAll();
  Help(job);
  SpinBriefly([&] { return job.helpers == 0; });
  const Lock lock(mutex_);
  std::erase(jobs_, &job);
  while (job.helpers != 0) finished_.Wait(mutex_);
}

Pool::Job* Pool::TakeJob() {
  const Lock lock(mutex_);
  while (!stopping_ && jobs_.empty()) posted_.Wait(mutex_);
  if (stopping_) return nullptr;
  ++jobs_.front()->helpers;
  return jobs_.front();
}

void Pool::Work() {
  while (Job* job = TakeJob()) {
    std::fesetenv(&job->arithmetic);
    Help(*job);
    uint64_t seen = 0;
    {
      const Lock lock(mutex_);
      std::erase(jobs_, job);
      if (--job->helpers == 0) finished_.WakeAll();
      if (!jobs_.empty()) continue;
      seen = posts_;
    }
    SpinBriefly([&] { return posts_ != seen; });
  }
}

}  // namespace lazyplug::runtime

void lazyplug::detail::BorrowOpenMpThreads(unsigned count) noexcept { runtime::borrowed_threads = count; }
