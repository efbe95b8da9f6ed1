#include "plugcheck/plugins/rules/load_rules.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <iterator>
#include <lazyplug/registry.hpp>
#include <sstream>

#include "base/text.hpp"
#include "plugcheck/native/child_process.hpp"
#include "plugcheck/native/memory_use.hpp"
#include "plugcheck/plugins/plugin_graph.hpp"
#include "plugcheck/plugins/rules/code_rules.hpp"
#include "plugcheck/report/json.hpp"
#include "plugcheck/support/escape.hpp"
#include "plugcheck/support/failure.hpp"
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
  std::string library = {};
  std::int64_t mapping_us = 0;
  std::int64_t init_us = 0;
  std::int64_t memory_bytes = 0;
};

// The child's messages are "ready" once what the plugin requires is loaded, and then either "loaded
// MAPPING_US INIT_US BYTES LIBRARY" and "stopped", or "error CODE CHAIN..." and one each for the plugin,
// file, cause and remedy.
constexpr std::size_t kMessagesOfError = 6;

void LoadAndStop(const lazyplug::Registry& registry, const std::string& name,
                 const std::vector<std::string>& required, const SendMessage& send) {
  lazyplug::Result<void> result = registry.Preload(required);
  const MemoryUse before;
  send("ready");
  if (result) result = registry.Preload({name});
  if (!result) {
    const lazyplug::Error& error = result.error();
    send(Cat("error ", static_cast<int>(error.code), " ", Join(error.chain, " ")));
    for (const std::string& field : {error.plugin, error.file, error.cause, error.remedy}) send(field);
    return;
  }
  const std::int64_t bytes = MemoryUse().GrowthSince(before);
  const lazyplug::LoadRecord record = *registry.Status(name)->load;
  send(Cat("loaded ", record.mapping.count() / 1000, " ", record.init.count() / 1000, " ", bytes, " ",
           record.library));
  registry.Close();
  send("stopped");
}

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
  ~Progress() { std::fputs(terminal_ ? "\r\033[K" : "", stderr); }

  void Show(const std::string& name) {
    std::fprintf(stderr, terminal_ ? "\r\033[K[%zu/%zu] %s" : "[%zu/%zu] %s\n", ++done_, total_,
                 Printable(name).c_str());
  }

 private:
  bool terminal_ = ::isatty(STDERR_FILENO) == 1;
  std::size_t total_;
  std::size_t done_ = 0;
};

class LoadChecker {
 public:
  LoadChecker(const PluginSet& set, const Config& config, double timeout_seconds, Reporter& reporter)
      : set_(set), timeout_(timeout_seconds), reporter_(reporter), registry_(Open(set, config)) {}

  // `name` is the plugin's, or that of one of its devices' libraries: "float8:cuda".
  LoadRow Load(const Plugin& plugin, const std::string& name, const std::vector<std::string>& required) {
    LoadRow row{name, "skipped"};
    const auto status = registry_.Status(name);
    if (!status || status->state != lazyplug::PluginState::kUnloaded) {
      const bool needs_python =
          status && status->error && status->error->code == lazyplug::ErrorCode::kUnavailable;
      row.reason = plugin.fatal() != nullptr         ? "its manifest is broken"
                   : !plugin.manifest.python.empty() ? "it is written in Python; --search-path checks it"
                   : needs_python                    ? "what it requires is written in Python"
                                  : "what it requires is missing, unfit, in a cycle or part of the host";
      return row;
    }
    if (const lazyplug::Manifest* found = *registry_.FindManifest(plugin.name());
        found->file != plugin.manifest.file) {
      row.reason = "a registry would find " + set_.Spelled(found->file) + " first";
      return row;
    }
    const ChildOutcome child =
        RunInChild([&](const SendMessage& send) { LoadAndStop(registry_, name, required, send); }, timeout_);

    std::istringstream result(child.messages.size() > 1 ? child.messages[1] : "");
    std::string word;
    result >> word;
    if (child.messages.size() == kMessagesOfError) {
      int code = 0;
      result >> code;
      row.status = "failed";
      ReportError(
          plugin, name,
          {.code = static_cast<lazyplug::ErrorCode>(code),
           .plugin = child.messages[2],
           .file = set_.Spelled(child.messages[3]),
           .cause = child.messages[4],
           .remedy = child.messages[5],
           .chain = {std::istream_iterator<std::string>(result), std::istream_iterator<std::string>()}});
    } else if (child.messages.size() == 3 && child.end == ChildOutcome::End::kExited) {
      row.status = "ok";
      result >> row.mapping_us >> row.init_us >> row.memory_bytes >> std::ws;
      row.library = set_.Spelled({std::istreambuf_iterator(result), {}});
    } else {
      row.status = child.end == ChildOutcome::End::kTimedOut ? "timeout" : "crashed";
      ReportDeath(plugin, Quoted(name), child);
    }
    return row;
  }

 private:
  // Opening touches no library, so it is done once, here, and each child inherits it.
  static lazyplug::Registry Open(const PluginSet& set, const Config& config) {
    const auto& directories = set.catalog().directories();
    lazyplug::Options options{.paths = {directories.begin(), directories.end()}, .default_paths = false};
    if (config.host) options.host = lazyplug::Host{config.host->name, config.host->version};
    auto registry = lazyplug::Registry::Open(std::move(options));
    if (!registry) throw Failure(registry.error().message);
    return *std::move(registry);
  }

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

  void ReportDeath(const Plugin& plugin, const std::string& name, const ChildOutcome& child) {
    constexpr const char* kStages[] = {"while what it requires was loading", "while loading",
                                       "while shutting down", "in a static destructor, at exit"};
    const char* stage = kStages[std::min<std::size_t>(child.messages.size(), 3)];
    if (child.end == ChildOutcome::End::kTimedOut) {
      return Report(plugin, kLoadTimeoutRule, Cat(name, " ran out of time ", stage),
                    "look for a deadlock or slow work in its static constructors, init and shutdown, or "
                    "raise --timeout" +
                        LastLines(child.output));
    }
    const std::string how = child.end == ChildOutcome::End::kExited
                                ? Cat("ended the process with status ", child.code)
                                : Cat("crashed with signal ", child.code, " (", ::strsignal(child.code), ")");
    Report(plugin, kLoadCrashRule, Cat(name, " ", how, " ", stage),
           "a host would die too; do no work in static constructors or destructors, and fail from init with "
           "an error" +
               LastLines(child.output));
  }

  const PluginSet& set_;
  std::chrono::duration<double> timeout_;
  Reporter& reporter_;
  lazyplug::Registry registry_;
};

Summary SummaryOf(std::vector<LoadRow> rows) {
  std::ranges::sort(rows, {}, &LoadRow::plugin);
  std::vector<std::vector<std::string>> table = {
      {"PLUGIN", "STATUS", "MAPPING", "INIT", "MEMORY", "LIBRARY"}};
  for (const LoadRow& row : rows) {
    if (row.status == "ok") {
      table.push_back({row.plugin, row.status, Milliseconds(row.mapping_us), Milliseconds(row.init_us),
                       Cat(row.memory_bytes / 1024, " KiB"), row.library});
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
        load.update({{"library", row.library},
                     {"mapping_us", row.mapping_us},
                     {"init_us", row.init_us},
                     {"memory_bytes", row.memory_bytes}});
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
