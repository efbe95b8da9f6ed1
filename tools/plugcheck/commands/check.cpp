#include <algorithm>

#include "plugcheck/commands/commands.hpp"
#include "plugcheck/plugins/rules/index_rules.hpp"
#include "plugcheck/plugins/rules/library_rules.hpp"
#include "plugcheck/plugins/rules/load_rules.hpp"
#include "plugcheck/plugins/rules/rules.hpp"
#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck {
namespace {

class CheckCommand : public Command {
 public:
  void Declare(Options& options) override {
    options.push_back({"PATH", &paths_, "Manifests or their directories, in search order", "", true});
    options.push_back({"--binaries", &binaries_, "Check the libraries too, without running them"});
    options.push_back({"--load", &load_, "As --binaries, then run each plugin's code in a child process"});
    options.push_back(
        {"--timeout", &timeout_, "With --load, the time limit for each plugin; 10 by default", "SECONDS"});
    options.push_back({"--max-eager-depth", &max_depth_, "The longest chain of requires to allow", "N"});
    options.push_back(
        {"--max-eager-closure", &max_closure_, "The most other plugins that loading one may load", "N"});
    options.push_back(PluginSet::PluginPathOption(plugin_paths_));
    reporter_.Declare(options);
  }

  int Run() override {
    if (timeout_ == 0) throw Failure("--timeout must be more than 0");
    const Config& config = reporter_.Configure(paths_.front());
    const PluginSet& set = set_.emplace(paths_, plugin_paths_, config);
    Resolved resolved(set);
    CheckManifests(set, resolved.misses, reporter_);
    CheckIndexes(set, reporter_);

    const LibraryReport libraries = binaries_ || load_ ? CheckLibraries(set, reporter_) : LibraryReport();
    std::vector<PluginEdge> edges = std::move(resolved.eager);
    edges.insert(edges.end(), libraries.hidden_edges.begin(), libraries.hidden_edges.end());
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
    summary.checked = Count(named + set.shadowed().size(), "manifest");
    if (binaries_ || load_) summary.checked += " and " + Count(libraries.checked, "library", "libraries");
    return reporter_.Finish(summary);
  }

 private:
  std::vector<std::string> paths_;
  std::vector<std::string> plugin_paths_;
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
