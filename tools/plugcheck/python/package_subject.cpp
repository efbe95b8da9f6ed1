#include <algorithm>
#include <set>
#include <unordered_map>

#include "plugcheck/python/package/layout.hpp"
#include "plugcheck/python/package/module_names.hpp"
#include "plugcheck/python/package/written_imports.hpp"
#include "plugcheck/python/package_subject.hpp"
#include "plugcheck/python/rules/sites.hpp"
#include "plugcheck/python/settings.hpp"
#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/files.hpp"
#include "plugcheck/support/paths.hpp"
#include "plugcheck/support/terminal.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck::python {
namespace {

bool HoldsManifests(const std::string& directory) {
  std::error_code error;
  for (const std::string& name : NamesIn(directory, error)) {
    if (!name.ends_with(".toml")) continue;
    try {
      if (ReadFile(JoinPath(directory, name)).find("[plugin]") != std::string::npos) return true;
    } catch (const Failure&) {
      continue;  // the reader of manifests reports it, if this turns out to be its folder
    }
  }
  return false;
}

void WarnUnread(const std::string& why) { Warn(why + "; its imports are left out"); }

std::string DescribeError(const Module& module, const Tree& tree) {
  return module.LocationOf(tree.PositionOf(tree.error()->offset)).ToString() + ": " + tree.error()->message;
}

// A target without a site may still be loaded by a module that was not read. Only another package's code is
// likely to load another package, and nothing outside is likely to load a module of this one.
void WarnOfUnfollowed(const Package& package, SimulatorOptions options, const std::string& entry,
                      std::vector<std::string> unreached) {
  std::erase_if(unreached, [&](const std::string& target) { return package.Owns(target); });
  if (unreached.empty()) return;
  options.record_imports = true;
  options.cut = unreached;
  Simulator simulator(package, options);
  simulator.Run(entry);
  // With the standard library on the search path, those of its modules that are not found are compiled.
  const bool standard_matters =
      std::ranges::any_of(unreached, IsStandardModule) && package.Find("os") == nullptr;
  std::set<std::string> standard;
  std::set<std::string> others;
  for (const Import& each : simulator.imports()) {
    const std::string top(TopOf(each.module));
    if (top == "__main__" || package.Find(top) != nullptr) continue;
    if (!IsStandardModule(top)) {
      others.insert(top);
    } else if (standard_matters && top != "sys" && top != "builtins" && top != "__future__") {
      standard.insert(top);
    }
  }
  const auto warn = [&](const std::set<std::string>& names, const char* kind, const char* folder) {
    if (names.empty()) return;
    constexpr std::size_t kMaxShown = 5;
    std::vector<std::string> shown(names.begin(), names.end());
    if (shown.size() > kMaxShown) {
      shown.resize(kMaxShown);
      shown.back() = std::to_string(names.size() - kMaxShown + 1) + " more";
    }
    Warn(std::string(kind) + " outside the search path were not followed, and may load " +
         Join(unreached, " or ") + ": " + Join(shown, ", ") + "; add " + folder + " with --search-path");
  };
  warn(others, "modules", "the folder that holds them, such as site-packages,");
  warn(standard, "standard modules", "the folder that holds os.py");
}

const char* DetailOf(const WrittenImport& written) {
  switch (written.timing) {
    case Timing::kInFunction:
      return "in a function";
    case Timing::kTypeChecking:
      return "for type checkers";
    case Timing::kInMain:
      return "as a script";
    default:
      return written.is_parent ? "as a parent" : "";
  }
}

// Reads the package, and then whatever it reaches on the search path.
class GraphBuilder {
 public:
  explicit GraphBuilder(const Package& package) : package_(package) {}

  DependencyGraph Build() {
    std::vector<Scanned> scanned(package_.modules().size());
    package_.ForEachModule([&](std::size_t index) { scanned[index] = Scan(*package_.modules()[index]); });
    for (const Module* module : package_.modules()) NodeOf(module->name, module);
    for (std::size_t index = 0; index < scanned.size(); ++index)
      AddEdges(*package_.modules()[index], scanned[index]);
    while (!foreign_.empty()) {
      const Module& module = *foreign_.back();
      foreign_.pop_back();
      AddEdges(module, Scan(module));
    }
    return std::move(graph_);
  }

 private:
  struct Scanned {
    std::vector<WrittenImport> imports;
    std::string error;
  };

  Scanned Scan(const Module& module) const {
    try {
      const Tree tree = module.Parse(Tree::Detail::kImports);
      return {FindWrittenImports(package_, module, tree), tree.error() ? DescribeError(module, tree) : ""};
    } catch (const Failure& failure) {
      return {{}, failure.what()};
    }
  }

  lazyplug::graph::Node NodeOf(const std::string& name, const Module* module) {
    const auto [found, is_new] = nodes_.try_emplace(name, nodes_.size());
    if (!is_new) return found->second;
    const bool compiled = module != nullptr && module->kind == Module::Kind::kExtension;
    graph_.nodes.push_back(
        {name, module == nullptr ? "" : module->path, compiled ? "extension" : "", module == nullptr});
    if (module != nullptr && !module->own && module->kind == Module::Kind::kSource)
      foreign_.push_back(module);
    return found->second;
  }

  void AddEdges(const Module& module, const Scanned& scanned) {
    if (!scanned.error.empty()) WarnUnread(scanned.error);
    const lazyplug::graph::Node from = NodeOf(module.name, &module);
    for (const WrittenImport& written : scanned.imports) {
      const auto kind =
          written.timing == Timing::kAtImport ? DependencyGraph::Kind::kEager : DependencyGraph::Kind::kLazy;
      graph_.edges.push_back({from, NodeOf(written.name, written.module), kind,
                              module.LocationOf(written.position), DetailOf(written)});
    }
  }

  const Package& package_;
  DependencyGraph graph_{"module", "imports", "lazily imports"};
  std::unordered_map<std::string, lazyplug::graph::Node> nodes_;
  std::vector<const Module*> foreign_;
};

class PackageSubject : public Subject {
 public:
  void Declare(Options& options) override { settings_.Declare(options); }

  bool Accepts(const std::string& path) const override {
    if (Exists(JoinPath(path, "__init__.py"))) return true;
    return !HoldsManifests(path) && !FindPlacements(path).empty();
  }

  DependencyGraph ReadGraph(const std::vector<std::string>& paths, const Config& config) override {
    const Package package(paths, settings_.ForPackage(config));
    return GraphBuilder(package).Build();
  }

  std::vector<Site> FindSites(const std::vector<std::string>& paths, const Config& config,
                              const std::string& entry, const std::vector<std::string>& targets) override {
    const Package package(paths, settings_.ForPackage(config));
    CheckEntry(package, entry, "--entry");
    package.ParseAll();
    for (const Module* module : package.modules()) {
      if (const auto problem = FileProblem(*module))
        WarnUnread(problem->location.ToString() + ": " + problem->message);
    }
    for (const Problem& problem : Simulator(package, settings_.ForSimulator(config)).Run(entry).problems) {
      if (problem.cause == Problem::Cause::kComputed)
        WarnUnread(problem.location.ToString() + ": " + problem.message);
    }
    std::vector<Site> sites;
    std::vector<std::string> unreached = targets;
    for (EagerSite& found :
         FindEagerSites(package, settings_.ForSimulator(config), entry, targets, "--target")) {
      sites.push_back(std::move(found.site));
      std::erase_if(unreached, [&](const std::string& target) { return IsWithin(target, found.target); });
    }
    WarnOfUnfollowed(package, settings_.ForSimulator(config), entry, std::move(unreached));
    return sites;
  }

 private:
  Settings settings_;
};

}  // namespace

std::unique_ptr<Subject> MakePackageSubject() { return std::make_unique<PackageSubject>(); }

}  // namespace plugcheck::python
