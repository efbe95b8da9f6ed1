#include "runtime/pool.hpp"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>
#include <utility>

#include "runtime/process.hpp"

namespace lazyplug::runtime {
namespace {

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
  std::atomic<size_t> next_range{0};
  std::atomic<unsigned> helpers{0};  // changed under the mutex
};

Pool::Pool(const Core& core, unsigned workers) : core_(core), generation_(Process::Get().generation()) {
  workers_.reserve(workers);
  // The host's signals belong to its own threads; a fault belongs to the thread that made it.
  sigset_t blocked, before;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGPROF})
    sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  try {
    while (workers_.size() < workers) workers_.emplace_back(&Pool::Work, this);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): fewer threads give the same results
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

Pool::~Pool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  posted_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

bool Pool::alive() const { return generation_ == Process::Get().generation(); }

void Pool::Help(Job& job) const {
  const Core* outer = std::exchange(this_thread.parallel_for, &core_);
  for (size_t range; (range = job.next_range.fetch_add(1, std::memory_order_relaxed)) < job.ranges;) {
    const size_t begin = range * job.step;
    job.body(job.user, begin, begin + std::min(job.step, job.count - begin));
  }
  this_thread.parallel_for = outer;
}

void Pool::Run(size_t count, size_t grain, ParallelBody body, void* user) {
  // Several ranges for each thread even out their speeds.
  constexpr size_t kRangesPerThread = 4;
  const size_t grains = (count - 1) / grain + 1;
  const size_t step = grain * std::max<size_t>(1, grains / (kRangesPerThread * (workers_.size() + 1)));
  Job job{body, user, count, step, (count - 1) / step + 1};
  Lock lock(mutex_);
  jobs_.push_back(&job);
  ++posts_;
  {
    const Unlocked unlocked(lock);
    posted_.notify_all();
    Help(job);
    SpinBriefly([&] { return job.helpers == 0; });
  }
  std::erase(jobs_, &job);
  finished_.wait(lock, [&] { return job.helpers == 0; });
}

void Pool::Work() {
  pthread_setname_np(pthread_self(), "lazyplug");
  // The thread that started the pool may be pinned to one CPU.
  cpu_set_t allowed;
  if (sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0)
    sched_setaffinity(0, sizeof allowed, &allowed);
  Lock lock(mutex_);
  while (true) {
    posted_.wait(lock, [&] { return stopping_ || !jobs_.empty(); });
    if (stopping_) return;
    Job& job = *jobs_.front();
    ++job.helpers;
    {
      const Unlocked unlocked(lock);
      Help(job);
    }
    std::erase(jobs_, &job);
    if (--job.helpers == 0) finished_.notify_all();
    if (!jobs_.empty()) continue;
    const uint64_t seen = posts_;
    const Unlocked unlocked(lock);
    SpinBriefly([&] { return posts_ != seen; });
  }
}

}  // namespace lazyplug::runtime
