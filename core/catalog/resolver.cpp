#include "catalog/resolver.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "base/text.hpp"
#include "manifest/names.hpp"
#include "manifest/version.hpp"

namespace lazyplug::catalog {
namespace {

const Entry* FirstOther(const std::vector<const Entry*>& entries, const Entry& self) {
  const auto found =
      std::ranges::find_if(entries, [&](const Entry* entry) { return entry->name() != self.name(); });
  return found == entries.end() ? nullptr : *found;
}

}  // namespace

Resolver::Resolver(const Catalog& catalog, const std::vector<std::string>& disabled,
                   const std::optional<std::vector<std::string>>& only, bool has_python)
    : catalog_(catalog), has_python_(has_python), disabled_(disabled.begin(), disabled.end()) {
  if (only) AllowClosure(*only);
}

void Resolver::AllowClosure(const std::vector<std::string>& names) {
  Resolver unlimited(catalog_, {}, std::nullopt,
                     has_python_);  // what it remembers of providers would be wrong once `only_` is set
  unlimited.disabled_ = disabled_;
  std::set<std::string, std::less<>> allowed(names.begin(), names.end());
  std::vector<std::string> pending(allowed.begin(), allowed.end());
  while (!pending.empty()) {
    const Entry* entry = Enabled(pending.back()) ? catalog_.Find(pending.back()) : nullptr;
    pending.pop_back();
    if (entry == nullptr) continue;
    for (const Dependency& dependency : entry->manifest.dependencies) {
      if (!dependency.eager || dependency.optional) continue;
      std::string needed = dependency.name;
      if (manifest::NamesInterface(needed)) {
        const std::vector<const Entry*>& providers = unlimited.Fitting(dependency);
        const Entry* best = FirstOther(providers, *entry);
        auto is_allowed = [&](const Entry* other) {
          return other != entry && allowed.contains(other->name());
        };
        if (best == nullptr || std::ranges::any_of(providers, is_allowed)) continue;
        needed = best->name();
      }
      if (allowed.insert(needed).second) pending.push_back(std::move(needed));
    }
  }
  only_ = std::move(allowed);
}

bool Resolver::Enabled(std::string_view name) const {
  return !disabled_.contains(name) && (!only_ || only_->contains(name));
}

const std::vector<const Entry*>& Resolver::EnabledProviders(std::string_view id) const {
  return enabled_providers_.Get(catalog_.MemoKey(id), [&] {
    std::vector<const Entry*> providers = catalog_.Providers(id);
    std::erase_if(providers,
                  [&](const Entry* provider) { return !Enabled(provider->name()) || !CanRun(*provider); });
    return providers;
  });
}

const std::vector<const Entry*>& Resolver::Fitting(const Dependency& dependency) const {
  return fitting_.Get(catalog_.MemoKey(base::Cat(dependency.name, " ", dependency.range)), [&] {
    std::vector<const Entry*> providers = EnabledProviders(dependency.name);
    std::erase_if(providers, [&](const Entry* provider) {
      return !manifest::InRange(provider->manifest.version, dependency.range);
    });
    return providers;
  });
}

std::vector<const Entry*> Resolver::Providers(const Entry& from, const Dependency& dependency) const {
  std::vector<const Entry*> providers = Fitting(dependency);
  std::erase_if(providers, [&](const Entry* provider) { return provider->name() == from.name(); });
  return providers;
}

std::vector<const Entry*> Resolver::Named(const Entry& from) const {
  std::vector<const Entry*> named;
  for (const Dependency& dependency : from.manifest.dependencies) {
    if (manifest::NamesInterface(dependency.name)) {
      std::ranges::copy(EnabledProviders(dependency.name), std::back_inserter(named));
    } else if (const Entry* entry = catalog_.Find(dependency.name);
               entry != nullptr && Enabled(dependency.name)) {
      named.push_back(entry);
    }
  }
  return named;
}

Resolution Resolver::Resolve(const Entry& from, const Dependency& dependency) const {
  if (manifest::NamesInterface(dependency.name)) {
    if (const Entry* best = FirstOther(Fitting(dependency), from)) return {best};
    const bool any = FirstOther(EnabledProviders(dependency.name), from) != nullptr;
    return {nullptr, any ? ErrorCode::kVersionConflict : ErrorCode::kNoProvider};
  }
  const Entry* target = catalog_.Find(dependency.name);
  if (target == nullptr) return {nullptr, ErrorCode::kMissingDependency};
  if (!Enabled(dependency.name)) return {nullptr, ErrorCode::kDisabled};
  const bool broken = target->fatal() != nullptr;
  if ((broken || !CanRun(*target)) && dependency.optional) return {nullptr, ErrorCode::kMissingDependency};
  if (broken && target->manifest.version.empty()) return {target};
  if (manifest::InRange(target->manifest.version, dependency.range)) return {target};
  return {nullptr, ErrorCode::kVersionConflict};
}

base::Fault Resolver::Explain(const Entry& from, const Dependency& dependency, ErrorCode why_not) const {
  const std::string& name = dependency.name;
  const std::string edge =
      base::Cat("'", from.name(), dependency.eager ? "' requires '" : "' uses '", name, "'");
  if (why_not == ErrorCode::kDisabled) {
    return {why_not, edge + ", which is disabled",
            base::Cat("enable '", name, "' in the registry's options")};
  }
  if (why_not == ErrorCode::kNoProvider) {
    return {why_not, edge + ", which no other plugin provides", "install a plugin that provides it"};
  }
  if (why_not == ErrorCode::kVersionConflict) {
    const Entry* found =
        manifest::NamesInterface(name) ? FirstOther(EnabledProviders(name), from) : catalog_.Find(name);
    const std::string& version = found->manifest.version;
    const bool prerelease = !manifest::ParseVersion(version).value_or(manifest::Version()).prerelease.empty();
    return {
        why_not, base::Cat(edge, " ", dependency.range, ", but '", found->name(), "' is version ", version),
        prerelease ? base::Cat("a pre-release fits only a range that names it, such as \">=", version, "\"")
                   : "install a version in that range, or widen the range"};
  }
  if (const Entry* found = catalog_.Find(name)) {
    if (!CanRun(*found))
      return {why_not, edge + ", which is written in Python", "use a host that has Python"};
    return {why_not, edge + ", whose manifest is broken", "run plugcheck on its directory"};
  }
  return {why_not, edge + ", which is not installed",
          base::Cat("put ", name, kManifestSuffix, " and its library in a search directory")};
}

EagerGraph::EagerGraph(const Resolver& resolver, std::span<const Entry* const> roots,
                       const std::function<bool(const Entry&)>& stop_at) {
  // Numbered as they are met, then renumbered by name.
  std::unordered_map<const Entry*, graph::Node> numbers(roots.size());
  std::vector<const Entry*> met;
  auto number = [&](const Entry* entry) {
    const auto [found, fresh] = numbers.try_emplace(entry, static_cast<graph::Node>(met.size()));
    if (fresh) met.push_back(entry);
    return found->second;
  };
  for (const Entry* root : roots) number(root);
  std::vector<std::pair<graph::Node, const Dependency*>> links;
  std::vector<size_t> first_link;
  for (size_t next = 0; next < met.size(); ++next) {
    first_link.push_back(links.size());
    const Entry& entry = *met[next];
    if (stop_at && stop_at(entry)) continue;
    for (const Dependency& dependency : entry.manifest.dependencies) {
      const Entry* target = dependency.eager ? resolver.Resolve(entry, dependency).target : nullptr;
      if (target != nullptr) links.emplace_back(number(target), &dependency);
    }
  }
  first_link.push_back(links.size());

  std::vector<graph::Node> by_name(met.size()), rank(met.size());
  std::iota(by_name.begin(), by_name.end(), 0);
  auto name_less = [&](graph::Node a, graph::Node b) { return met[a]->name() < met[b]->name(); };
  if (!std::ranges::is_sorted(by_name, name_less)) std::ranges::sort(by_name, name_less);
  for (graph::Node node = 0; node < met.size(); ++node) rank[by_name[node]] = node;

  std::vector<graph::Edge> edges;
  for (const graph::Node old : by_name) {
    entries.push_back(met[old]);
    for (size_t link = first_link[old]; link < first_link[old + 1]; ++link) {
      edges.push_back({rank[old], rank[links[link].first]});
      dependencies.push_back(links[link].second);
    }
  }
  graph = graph::Digraph(entries.size(), std::move(edges));
  components = graph::Components(graph);
}

}  // namespace lazyplug::catalog
