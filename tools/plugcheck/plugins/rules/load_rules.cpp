#include "plugcheck/plugins/rules/load_rules.hpp"

#include <algorithm>
#include <cstdio>
#include <lazyplug/registry.hpp>

#include "base/text.hpp"
#include "plugcheck/platform/streams.hpp"
#include "plugcheck/plugins/load_trial.hpp"
#include "plugcheck/plugins/plugin_graph.hpp"
#include "plugcheck/plugins/rules/code_rules.hpp"
#include "plugcheck/report/json.hpp"
#include "plugcheck/support/escape.hpp"
#include "plugcheck/support/terminal.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck {
namespace {

using lazyplug::base::Cat;
using lazyplug::graph::Node;

const Rule kLoadFailedRule("load-failed", Severity::kError, R"(
A plugin fails to load.
Most often its `init` returns an error or throws. The message gives the cause.

a.toml:
a.c: #include <lazyplug/plugin.h>
a.c: static int init(const lazyplug_context* c, void** state, lazyplug_value* error) { return 1; }
a.c: static const lazyplug_plugin a = {sizeof a, LAZYPLUG_ABI_VERSION, "a", "1.0.0", .init = init};
a.c: LAZYPLUG_ENTRY(a) { return &a; }
$ cc -shared -fPIC a.c -o liba.so
$ plugcheck --load .)");

const Rule kLoadCrashRule("load-crash", Severity::kError, R"(
A plugin ends the process as it loads or shuts down.
A host would die too. Do no work in static constructors or destructors, and fail from `init` with an error.

a.toml:
a.c: void lazyplug_entry(void) { __builtin_trap(); }
$ cc -shared -fPIC a.c -o liba.so
$ plugcheck --load .)");

const Rule kLoadTimeoutRule("load-timeout", Severity::kError, R"(
A plugin hangs as it loads or shuts down.
A host would hang too. Remove the wait, or raise `--timeout`.

a.toml:
a.c: void lazyplug_entry(void) { for (;;) {} }
$ cc -shared -fPIC a.c -o liba.so
$ plugcheck --load --timeout 0.2 .)");

struct LoadRow {
  std::string plugin;
  std::string status;  // ok, failed, crashed, timeout or skipped
  std::string reason = {};
  LoadCost cost = {};
};

std::string LastLines(std::string_view output) {
  constexpr int kLines = 8;
  while (output.ends_with('\n')) output.remove_suffix(1);
  std::size_t start = output.size();
  for (int i = 0; i < kLines && start != std::string_view::npos && start > 0; ++i)
    start = output.rfind('\n', start - 1);
  return output.empty() ? "" : Cat("\nits last output:\n", output.substr(start + 1));
}

std::string Milliseconds(std::int64_t microseconds) {
  return Cat(microseconds / 1000, ".", microseconds / 100 % 10, microseconds / 10 % 10, " ms");
}

// On a terminal one line is rewritten; in a log each plugin gets its own, so that a hang shows where it is.
class Progress {
 public:
  explicit Progress(std::size_t total) : total_(total) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { PrintAside(terminal_ ? "\r\033[K" : ""); }

  void Show(const std::string& name) {
    const std::string line = Cat("[", ++done_, "/", total_, "] ", Printable(name));
    PrintAside(terminal_ ? "\r\033[K" + line : line + "\n");
  }

 private:
  bool terminal_ = platform::IsTerminal(stderr);
  std::size_t total_;
  std::size_t done_ = 0;
};

class LoadChecker {
 public:
  LoadChecker(const PluginSet& set, const Config& config, double timeout_seconds, Reporter& reporter)
      : set_(set),
        reporter_(reporter),
        trials_(set, config, std::chrono::duration<double>(timeout_seconds)) {}

  // `name` is the plugin's, or that of one of its devices' libraries: "float8:cuda".
  LoadRow Load(const Plugin& plugin, const std::string& name, const std::vector<std::string>& required) {
    LoadRow row{name, "skipped"};
    const auto status = trials_.registry().Status(name);
    if (!status || status->state != lazyplug::PluginState::kUnloaded) {
      const bool needs_python =
          status && status->error && status->error->code == lazyplug::ErrorCode::kUnavailable;
      row.reason = plugin.fatal() != nullptr         ? "its manifest is broken"
                   : !plugin.manifest.python.empty() ? "it is written in Python; --search-path checks it"
                   : needs_python                    ? "what it requires is written in Python"
                                  : "what it requires is missing, unfit, in a cycle or part of the host";
      return row;
    }
    if (const lazyplug::Manifest* found = *trials_.registry().FindManifest(plugin.name());
        found->file != plugin.manifest.file) {
      row.reason = "a registry would find " + set_.Spelled(found->file) + " first";
      return row;
    }
    LoadTrial trial = trials_.Run(name, required);
    if (trial.error) {
      row.status = "failed";
      trial.error->file = set_.Spelled(trial.error->file);
      ReportError(plugin, name, *trial.error);
    } else if (trial.cost) {
      row.status = "ok";
      row.cost = *trial.cost;
      row.cost.library = set_.Spelled(row.cost.library);
    } else {
      row.status = trial.child.timed_out ? "timeout" : "crashed";
      ReportDeath(plugin, Quoted(name), trial);
    }
    return row;
  }

 private:
  void Report(const Plugin& plugin, Rule rule, std::string message, std::string help) {
    reporter_.Add(
        {rule, std::move(message), set_.Locate(plugin, plugin.manifest.name_position), std::move(help)});
  }

  void ReportError(const Plugin& plugin, const std::string& name, const lazyplug::Error& error) {
    auto position = plugin.manifest.name_position;
    for (const auto& device : plugin.manifest.devices) {
      if (name.ends_with(":" + device.name)) position = device.position;
    }
    const std::string& culprit = error.plugin == plugin.name() ? name : error.plugin;
    const bool mismatch = error.code == lazyplug::ErrorCode::kManifestMismatch;
    reporter_.Add({.rule = mismatch ? kManifestMismatchRule : kLoadFailedRule,
                   .message = Cat("cannot load plugin '", culprit, "': ", Replaced(error.cause, "\n", "   ")),
                   .location = set_.Locate(plugin, position),
                   .help = error.remedy,
                   .json_fields = [error](Json& json) { json["error"] = ErrorAsJson(error); }});
  }

  void ReportDeath(const Plugin& plugin, const std::string& name, const LoadTrial& trial) {
    const platform::ChildOutcome& child = trial.child;
    const char* stage = trial.Stage();
    if (child.timed_out) {
      return Report(plugin, kLoadTimeoutRule, Cat(name, " ran out of time ", stage),
                    "look for a deadlock or slow work in its static constructors, init and shutdown, or "
                    "raise --timeout" +
                        LastLines(child.output));
    }
    const std::string how = child.ending.crash.empty()
                                ? Cat("ended the process with status ", child.ending.status)
                                : "crashed with " + child.ending.crash;
    Report(plugin, kLoadCrashRule, Cat(name, " ", how, " ", stage),
           "a host would die too; do no work in static constructors or destructors, and fail from init with "
           "an error" +
               LastLines(child.output));
  }

  const PluginSet& set_;
  Reporter& reporter_;
  LoadTrials trials_;
};

Summary SummaryOf(std::vector<LoadRow> rows) {
  std::ranges::sort(rows, {}, &LoadRow::plugin);
  std::vector<std::vector<std::string>> table = {
      {"PLUGIN", "STATUS", "MAPPING", "INIT", "MEMORY", "LIBRARY"}};
  for (const LoadRow& row : rows) {
    if (row.status == "ok") {
      table.push_back({row.plugin, row.status, Milliseconds(row.cost.mapping_us),
                       Milliseconds(row.cost.init_us), Cat(row.cost.memory_bytes / 1024, " KiB"),
                       row.cost.library});
    } else {
      table.push_back(
          {row.plugin, row.status, "-", "-", "-", row.reason.empty() ? "" : "(" + row.reason + ")"});
    }
  }
  const auto write_json = [rows = std::move(rows)](Json& json) {
    json["loads"] = ArrayOf(rows, [](const LoadRow& row) {
      Json load = {{"plugin", row.plugin}, {"status", row.status}};
      if (!row.reason.empty()) load["reason"] = row.reason;
      if (row.status == "ok") {
        load.update({{"library", row.cost.library},
                     {"mapping_us", row.cost.mapping_us},
                     {"init_us", row.cost.init_us},
                     {"memory_bytes", row.cost.memory_bytes}});
      }
      return load;
    });
  };
  return {.text = FormatTable(std::move(table)) + "\n", .json_fields = write_json};
}

}  // namespace

Summary CheckLoads(const PluginSet& set, const Config& config, const LibraryReport& libraries,
                   double timeout_seconds, Reporter& reporter) {
  const PluginGraph eager(set, Resolved(set).eager);
  std::vector<Node> order;
  for (std::size_t component = 0; component < eager.components.size(); ++component) {
    for (const Node node : eager.components.nodes(component)) {
      if (set.IsChecked(*set.plugins()[node])) order.push_back(node);
    }
  }

  LoadChecker checker(set, config, timeout_seconds, reporter);
  Progress progress(order.size());
  std::set<const Plugin*> failed;
  std::vector<LoadRow> rows;
  for (const Node node : order) {
    const Plugin& plugin = *set.plugins()[node];
    progress.Show(plugin.name());
    std::string reason;
    std::vector<std::string> required;
    for (const auto index : eager.graph.out_edges(node)) {
      const Plugin& other = *eager.edges[index].to;
      if (!other.manifest.python.empty()) continue;  // the registry knows whether it can do without
      if (failed.contains(&other)) reason = "it requires " + Quoted(other.name()) + ", which did not load";
      if (!other.is_host) required.push_back(other.name());
    }
    const auto load = [&](const std::string& name, bool unloadable) {
      if (reason.empty() && !unloadable) return checker.Load(plugin, name, required);
      return LoadRow{name, "skipped", reason.empty() ? "its library cannot load" : reason};
    };
    rows.push_back(load(plugin.name(), libraries.unloadable.contains(&plugin)));
    if (rows.back().status != "ok") failed.insert(&plugin);
    for (const auto& device : plugin.manifest.devices)
      rows.push_back(
          load(Cat(plugin.name(), ":", device.name), libraries.unloadable_devices.contains(&device)));
  }
  return SummaryOf(std::move(rows));
}

}  // namespace plugcheck
