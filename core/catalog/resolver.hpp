// What each dependency in a catalog means. The registry and plugcheck both decide through this.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/fault.hpp"
#include "catalog/catalog.hpp"
#include "graph/components.hpp"
#include "graph/digraph.hpp"

namespace lazyplug::catalog {

using Dependency = Manifest::Dependency;

struct Resolution {
  // The plugin, which may be broken, or the best provider of the interface. Null if there is none that fits.
  const Entry* target = nullptr;
  // Why not: kMissingDependency, kDisabled, kVersionConflict or kNoProvider.
  ErrorCode why_not = ErrorCode::kMissingDependency;
};

// Immutable; any thread may ask.
class Resolver {
 public:
  explicit Resolver(const Catalog& catalog, const std::vector<std::string>& disabled = {},
                    const std::optional<std::vector<std::string>>& only = std::nullopt,
                    bool has_python = true);

  const Catalog& catalog() const { return catalog_; }
  bool Enabled(std::string_view name) const;
  // False for a plugin in Python, in a host that has none. It provides nothing, and is missing where it is
  // optional.
  bool CanRun(const Entry& entry) const { return has_python_ || entry.manifest.python.empty(); }

  // A plugin never resolves an interface to itself. An optional dependency on a broken plugin is missing.
  Resolution Resolve(const Entry& from, const Dependency& dependency) const;
  // An interface's providers that are enabled, best first. Valid as long as the resolver.
  const std::vector<const Entry*>& EnabledProviders(std::string_view id) const;
  // Those of them whose version fits. Equal dependencies get the very same list.
  const std::vector<const Entry*>& Fitting(const Dependency& dependency) const;
  // Those, without `from`.
  std::vector<const Entry*> Providers(const Entry& from, const Dependency& dependency) const;
  // The enabled plugins that its dependencies name, or that provide them, of any version.
  std::vector<const Entry*> Named(const Entry& from) const;
  // For a dependency that did not resolve: "'a' requires 'b' ^2, but 1.0.0 is installed", and the remedy.
  base::Fault Explain(const Entry& from, const Dependency& dependency, ErrorCode why_not) const;

 private:
  void AllowClosure(const std::vector<std::string>& names);

  const Catalog& catalog_;
  bool has_python_;
  std::set<std::string, std::less<>> disabled_;
  std::optional<std::set<std::string, std::less<>>> only_;
  MemoTable<std::vector<const Entry*>> enabled_providers_;
  MemoTable<std::vector<const Entry*>> fitting_;
};

// Some plugins and all that they require. Nodes are in order of name and edges in order of node and line, so
// that a tangle gives the same cycle whatever the roots were.
struct EagerGraph {
  // The dependencies of an entry for which `stop_at` holds are not followed.
  EagerGraph(const Resolver& resolver, std::span<const Entry* const> roots,
             const std::function<bool(const Entry&)>& stop_at = {});

  std::vector<const Entry*> entries;            // by node
  std::vector<const Dependency*> dependencies;  // by edge
  graph::Digraph graph;
  graph::Components components;
};

}  // namespace lazyplug::catalog
