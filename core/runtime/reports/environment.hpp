// The reports that LAZYPLUG_STATS and LAZYPLUG_TRACE ask for.
#pragma once

#include <atomic>
#include <chrono>
#include <lazyplug/stats.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace lazyplug::runtime {

// Writes "lazyplug: MESSAGE" to standard error.
void Complain(std::string_view message);

// Those of one registry.
class EnvironmentReports {
 public:
  EnvironmentReports();

  // What they need measured.
  Measure measure() const { return measure_; }
  // True once, and only if any is asked for.
  bool Due();
  // `opened` is what the loads' times count from.
  void Write(std::vector<LoadRecord> loads, const std::vector<CallRecord>& calls,
             std::chrono::nanoseconds opened) const;

 private:
  Measure measure_;
  std::string trace_directory_;  // what a relative path meant at Open
  std::atomic<bool> written_{false};
};

}  // namespace lazyplug::runtime
