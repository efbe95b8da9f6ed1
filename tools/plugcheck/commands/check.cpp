#include <algorithm>
#include <iterator>

#include "plugcheck/commands/commands.hpp"
#include "plugcheck/plugins/rules/index_rules.hpp"
#include "plugcheck/plugins/rules/library_rules.hpp"
#include "plugcheck/plugins/rules/load_rules.hpp"
#include "plugcheck/plugins/rules/module_rules.hpp"
#include "plugcheck/plugins/rules/rules.hpp"
#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck {
namespace {

class CheckCommand : public Command {
 public:
  void Declare(Options& options) override {
    options.push_back(
        PathOption({"PATH", &paths_, "Manifests or their directories, in search order", "", true}));
    options.push_back({"--binaries", &binaries_, "Check the libraries too, without running them"});
    options.push_back({"--load", &load_, "As --binaries, then run each plugin's code in a child process"});
    options.push_back(
        {"--timeout", &timeout_, "With --load, the time limit for each plugin; 10 by default", "SECONDS"});
    options.push_back(
        PathOption({"--search-path", &search_paths_,
                    "Check the plugins in Python against the modules in this folder; may repeat", "DIR"}));
    options.push_back({"--max-eager-depth", &max_depth_, "The longest chain of requires to allow", "N"});
    options.push_back(
        {"--max-eager-closure", &max_closure_, "The most other plugins that loading one may load", "N"});
    options.push_back(PluginSet::PluginPathOption(plugin_paths_));
    reporter_.Declare(options);
  }

  int Run() override {
    if (timeout_ == 0) throw Failure("--timeout must be more than 0");
    const Config& config = reporter_.Configure(paths_.front());
    const PluginSet& set = ReadPlugins(config);
    Resolved resolved(set);
    CheckManifests(set, resolved.misses, reporter_);
    CheckIndexes(set, reporter_);

    const LibraryReport libraries = binaries_ || load_ ? CheckLibraries(set, reporter_) : LibraryReport();
    const ModuleReport modules =
        search_paths_.empty() ? ModuleReport() : CheckModules(set, search_paths_, reporter_);
    std::ranges::copy(modules.hidden_lazy_edges, std::back_inserter(resolved.lazy));
    std::vector<PluginEdge> edges = std::move(resolved.eager);
    std::ranges::copy(libraries.hidden_edges, std::back_inserter(edges));
    std::ranges::copy(modules.hidden_eager_edges, std::back_inserter(edges));
    const PluginGraph eager(set, std::move(edges));
    CheckCycles(set, eager, std::move(resolved.lazy), reporter_);
    if (const auto budget = max_depth_ ? max_depth_ : config.max_eager_depth) {
      CheckEagerDepth(set, eager, *budget, reporter_);
    }
    if (const auto budget = max_closure_ ? max_closure_ : config.max_eager_closure) {
      CheckEagerClosure(set, eager, *budget, reporter_);
    }

    Summary summary;
    if (load_) summary = CheckLoads(set, config, libraries, timeout_.value_or(10), reporter_);
    const std::size_t named =
        std::ranges::count_if(set.plugins(), [&](auto* plugin) { return set.IsNamed(*plugin); });
    std::vector<std::string> checked = {Count(named + set.shadowed().size(), "manifest")};
    if (binaries_ || load_) checked.push_back(Count(libraries.checked, "library", "libraries"));
    if (!search_paths_.empty()) checked.push_back(Count(modules.checked, "module"));
    summary.checked = Enumerate(checked);
    return reporter_.Finish(summary);
  }

 private:
  const PluginSet& ReadPlugins(const Config& config) {
    const PluginSet& set = set_.emplace(paths_, plugin_paths_, config);
    const auto in_python = [](const Plugin* plugin) { return !plugin->manifest.python.empty(); };
    if (search_paths_.empty() && std::ranges::any_of(set.plugins(), in_python))
      search_paths_ = config.search_paths;
    // An import of another plugin shows only if that one's manifest is known.
    const std::vector<std::string> discovered = DiscoveredWith(paths_, search_paths_);
    if (discovered.empty()) return set;
    std::ranges::copy(discovered, std::back_inserter(plugin_paths_));
    return set_.emplace(paths_, plugin_paths_, config);
  }

  std::vector<std::string> paths_;
  std::vector<std::string> plugin_paths_;
  std::vector<std::string> search_paths_;
  bool binaries_ = false;
  bool load_ = false;
  std::optional<double> timeout_;
  std::optional<std::uint32_t> max_depth_;
  std::optional<std::uint32_t> max_closure_;
  Reporter reporter_;
  std::optional<PluginSet> set_;  // a member, so that no time goes into freeing it
};

}  // namespace

std::unique_ptr<Command> MakeCheckCommand() { return std::make_unique<CheckCommand>(); }

}  // namespace plugcheck
