#include "runtime/reports/environment.hpp"

#include <algorithm>
#include <cstdio>

#include "base/text.hpp"
#include "platform/file.hpp"
#include "platform/mutex.hpp"
#include "platform/path.hpp"
#include "platform/process.hpp"

namespace lazyplug::runtime {
namespace {

std::vector<std::string> AskedStats() { return platform::SplitVariable("LAZYPLUG_STATS", ", "); }
std::string AskedTrace() { return platform::Variable("LAZYPLUG_TRACE"); }

bool AsksFor(std::string_view report) {
  return std::ranges::any_of(
      AskedStats(), [&](const std::string& word) { return word == report || word == "all" || word == "1"; });
}

// One file holds the loads of all the process's registries, so each of them writes it anew.
class Trace {
 public:
  void Write(const std::string& path, const std::vector<LoadRecord>& loads) {
    const platform::Lock lock(mutex_);
    loads_.insert(loads_.end(), loads.begin(), loads.end());
    if (const std::error_code error = platform::ReplaceFile(path, FormatLoadTrace(loads_)))
      Complain(base::Cat("cannot write LAZYPLUG_TRACE to ", path, ": ", error.message()));
  }

 private:
  platform::Mutex mutex_;
  std::vector<LoadRecord> loads_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

void Complain(std::string_view message) {
  std::fputs(base::Cat("lazyplug: ", message, "\n").c_str(), stderr);
}

EnvironmentReports::EnvironmentReports()
    : measure_(AsksFor("profile")  ? Measure::kTimes
               : AsksFor("counts") ? Measure::kCounts
                                   : Measure::kNothing) {
  constexpr std::string_view kWords[] = {"loads", "counts", "profile", "all", "1", "0"};
  for (const std::string& word : AskedStats()) {
    if (std::ranges::count(kWords, word) > 0) continue;
    Complain(base::Cat("LAZYPLUG_STATS has ", base::Quote(word), "; it takes loads, counts, profile or all"));
  }
  if (!AskedTrace().empty()) trace_directory_ = platform::WorkingDirectory();
}

bool EnvironmentReports::Due() {
  return !written_.exchange(true) && !(AskedStats().empty() && AskedTrace().empty());
}

void EnvironmentReports::Write(std::vector<LoadRecord> loads, const std::vector<CallRecord>& calls,
                               std::chrono::nanoseconds opened) const {
  std::string text;
  if (AsksFor("loads")) text += FormatLoadTree(loads);
  if (AsksFor("counts")) text += FormatCallCounts(calls) + "\n";
  if (AsksFor("profile")) text += FormatProfile(calls);
  std::fputs(text.c_str(), stderr);

  if (std::string path = AskedTrace(); !path.empty()) {
    if (const size_t at = path.find("%p"); at != std::string::npos)
      path.replace(at, 2, base::Cat(platform::ProcessId()));
    for (LoadRecord& load : loads) load.start += opened;
    static Trace& trace = *new Trace;  // it is written at exit
    trace.Write(platform::IsAbsolute(path) || trace_directory_.empty()
                    ? path
                    : base::Cat(trace_directory_, "/", path),
                loads);
  }
}

}  // namespace lazyplug::runtime
