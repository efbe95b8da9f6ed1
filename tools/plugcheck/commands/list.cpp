#include <algorithm>
#include <functional>

#include "backends/library_choice.hpp"
#include "catalog/verdicts.hpp"
#include "plugcheck/commands/commands.hpp"
#include "plugcheck/plugins/plugin_set.hpp"
#include "plugcheck/report/json.hpp"
#include "plugcheck/support/escape.hpp"
#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/paths.hpp"
#include "plugcheck/support/terminal.hpp"
#include "plugcheck/support/text.hpp"
#include "runtime/search_path.hpp"

namespace plugcheck {
namespace {

struct ListedPlugin {
  const lazyplug::Manifest* manifest;
  std::string file;
  std::string status = "ok";
  std::string reason = {};
  const lazyplug::catalog::Verdict* verdict = nullptr;  // if it cannot load

  const std::string& library() const {
    const auto* variant = lazyplug::backends::ChooseVariant(*manifest);
    return variant != nullptr ? variant->library : manifest->library;
  }

  std::string StatusOf(const lazyplug::Manifest::Device& device) const {
    const bool built = Exists(lazyplug::backends::LibraryPath(*manifest, device.library));
    return status == "ok" && !built ? "absent" : status;
  }
};

std::vector<ListedPlugin> ListPlugins(const PluginSet& set, lazyplug::catalog::Verdicts& verdicts) {
  std::vector<ListedPlugin> listed;
  for (const Plugin* plugin : set.plugins()) {
    if (!set.IsNamed(*plugin)) continue;
    ListedPlugin& row = listed.emplace_back(ListedPlugin{&plugin->manifest, set.Locate(*plugin, {}).file});
    const auto& verdict = verdicts.Of(*plugin);
    if (verdict.obstacle == nullptr) continue;
    row.verdict = &verdict;
    row.status = plugin->fatal() != nullptr ? "broken" : "blocked";
    row.reason = verdict.trail->next() != nullptr
                     ? "it requires " + Quoted(verdict.trail->next()->name()) + ", which cannot load"
                     : verdict.obstacle->fault.cause;
  }
  for (const auto [hidden, winner] : set.shadowed()) {
    listed.push_back({&hidden->manifest, set.Locate(*hidden, {}).file, "shadowed",
                      set.Locate(*winner, {}).file + " comes first"});
  }
  std::ranges::stable_sort(listed,
                           [](const auto& a, const auto& b) { return a.manifest->name < b.manifest->name; });
  return listed;
}

std::string ListAsText(const std::vector<ListedPlugin>& listed) {
  std::vector<std::vector<std::string>> rows = {
      {"NAME", "VERSION", "STATUS", "LIBRARY FOR THIS CPU", "MANIFEST"}};
  std::string reasons;
  for (const ListedPlugin& row : listed) {
    const std::string& module = row.manifest->python;
    rows.push_back({row.manifest->name, row.manifest->version, row.status,
                    module.empty() ? row.library() : module + " (Python)", row.file});
    for (const auto& device : row.manifest->devices) {
      rows.push_back({row.manifest->name + ":" + device.name, row.manifest->version, row.StatusOf(device),
                      device.library, row.file});
    }
    if (!row.reason.empty()) reasons += Printable(row.file + " is " + row.status + ": " + row.reason) + "\n";
  }
  return FormatTable(std::move(rows)) + (reasons.empty() ? "" : "\n" + reasons);
}

lazyplug::Error ErrorOf(const PluginSet& set, const lazyplug::catalog::Verdict& verdict) {
  const Plugin& culprit = verdict.trail->end();
  const lazyplug::base::Fault& fault = verdict.obstacle->fault;
  lazyplug::Error error{.code = fault.code,
                        .plugin = culprit.name(),
                        .file = set.Locate(culprit, {}).file,
                        .cause = fault.cause,
                        .remedy = fault.remedy};
  verdict.trail->AppendNames(error.chain);
  return error;
}

std::string ListAsJson(const PluginSet& set, const std::vector<ListedPlugin>& listed) {
  const auto plugin = [&](const ListedPlugin& row) {
    Json json = {{"name", row.manifest->name},
                 {"version", row.manifest->version},
                 {"description", row.manifest->description},
                 {"file", row.file},
                 {"library", row.library()},
                 {"status", row.status},
                 {"reason", row.reason}};
    if (!row.manifest->python.empty()) json["python"] = row.manifest->python;
    for (const auto& device : row.manifest->devices) {
      json["devices"][device.name] = {
          {"library", device.library}, {"functions", device.functions}, {"status", row.StatusOf(device)}};
    }
    if (row.verdict != nullptr) json["error"] = ErrorAsJson(ErrorOf(set, *row.verdict));
    return json;
  };
  return Document({{"plugins", ArrayOf(listed, plugin)}});
}

class ListCommand : public Command {
 public:
  void Declare(Options& options) override {
    options.push_back(
        PathOption({"PATH", &paths_, "Manifests or their directories; by default, where a registry looks"}));
    options.push_back(
        {.name = "--format", .target = &format_, .help = "How to print it", .choices = {"text", "json"}});
    options.push_back(PluginSet::PluginPathOption(plugin_paths_));
    config_options_.Declare(options);
  }

  int Run() override {
    const Config config = config_options_.Load(paths_.empty() ? "." : paths_.front());
    const PluginSet set(paths_.empty() ? DefaultDirectories() : paths_, plugin_paths_, config);
    if (!paths_.empty()) set.RequireManifests();
    lazyplug::catalog::Verdicts verdicts(set.resolver());
    const std::vector<ListedPlugin> listed = ListPlugins(set, verdicts);
    if (listed.empty() && paths_.empty()) {
      throw Failure("there is no manifest in LAZYPLUG_PATH or the bundled directory; name a directory");
    }
    Print(format_ == "json" ? ListAsJson(set, listed) : ListAsText(listed));
    return kExitClean;
  }

 private:
  static std::vector<std::string> DefaultDirectories() {
    std::vector<std::string> directories = lazyplug::runtime::DefaultDirectories();
    std::erase_if(directories, std::not_fn(IsFolder));
    for (std::string& path : directories) path = RealPath(path);
    return directories;
  }

  std::vector<std::string> paths_;
  std::vector<std::string> plugin_paths_;
  std::string format_ = "text";
  ConfigOptions config_options_;
};

}  // namespace

std::unique_ptr<Command> MakeListCommand() { return std::make_unique<ListCommand>(); }

}  // namespace plugcheck
