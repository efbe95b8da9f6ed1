#include "runtime/environment.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdio>

#include "base/text.hpp"
#include "runtime/core.hpp"

namespace lazyplug::runtime {
namespace {

void Complain(std::string_view message) {
  std::fputs(base::Cat("lazyplug: ", message, "\n").c_str(), stderr);
}

bool AsksFor(std::string_view report) {
  return std::ranges::any_of(base::SplitVariable("LAZYPLUG_STATS", ", "), [&](const std::string& word) {
    return word == report || word == "all" || word == "1";
  });
}

// One file holds the loads of all the process's registries, so each of them writes it anew.
void WriteTrace(std::string path, const Core& core) {
  static std::vector<LoadRecord>& all = *new std::vector<LoadRecord>;
  for (LoadRecord record : core.loads) {
    record.start += core.opened.time_since_epoch();
    all.push_back(std::move(record));
  }
  if (const size_t at = path.find("%p"); at != std::string::npos) path.replace(at, 2, base::Cat(getpid()));
  const std::string trace = FormatLoadTrace(all);
  // Renaming would replace a device such as /dev/stdout, or a link.
  struct stat status{};
  const bool in_place = lstat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode);
  const std::string draft = in_place ? path : base::Cat(path, ".", getpid(), ".tmp");
  std::FILE* file = std::fopen(draft.c_str(), in_place ? "we" : "wxe");
  bool ok = file != nullptr && std::fwrite(trace.data(), 1, trace.size(), file) == trace.size();
  ok = file != nullptr && std::fclose(file) == 0 && ok;
  if (ok && (in_place || std::rename(draft.c_str(), path.c_str()) == 0)) return;
  Complain(base::Cat("cannot write LAZYPLUG_TRACE to ", path, ": ", base::ErrnoText(errno)));
  if (file != nullptr && !in_place) std::remove(draft.c_str());
}

}  // namespace

unsigned DefaultThreadCount() {
  for (const std::string& text : base::SplitVariable("LAZYPLUG_THREADS", "")) {
    unsigned count = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    if (error != std::errc() || end != text.data() + text.size()) {
      Complain(
          base::Cat("LAZYPLUG_THREADS is ", base::Quote(text), ", not a number of threads; it is ignored"));
    } else if (count > 0) {
      return count;
    }
  }
  cpu_set_t allowed;
  if (sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0)
    return static_cast<unsigned>(CPU_COUNT(&allowed));
  return static_cast<unsigned>(std::max(1L, sysconf(_SC_NPROCESSORS_ONLN)));
}

Measure MeasureOfEnvironment() {
  constexpr std::string_view kWords[] = {"loads", "counts", "profile", "all", "1", "0"};
  for (const std::string& word : base::SplitVariable("LAZYPLUG_STATS", ", ")) {
    if (std::ranges::count(kWords, word) > 0) continue;
    Complain(base::Cat("LAZYPLUG_STATS has ", base::Quote(word), "; it takes loads, counts, profile or all"));
  }
  return AsksFor("profile") ? Measure::kTimes : AsksFor("counts") ? Measure::kCounts : Measure::kNothing;
}

void ReportToEnvironment(Core& core) {
  if (std::exchange(core.reported, true)) return;
  std::string text;
  if (AsksFor("loads")) text += FormatLoadTree(core.loads);
  if (AsksFor("counts")) text += FormatCallCounts(core.CallRecords()) + "\n";
  if (AsksFor("profile")) text += FormatProfile(core.CallRecords());
  if (!text.empty()) std::fputs(text.c_str(), stderr);
  for (const std::string& path : base::SplitVariable("LAZYPLUG_TRACE", "")) WriteTrace(path, core);
}

}  // namespace lazyplug::runtime
