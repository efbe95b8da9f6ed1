#include "catalog/verdicts.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "graph/cycle.hpp"

namespace lazyplug::catalog {

const Verdict& Verdicts::Of(const Entry& entry) {
  if (const auto known = verdicts_.find(&entry); known != verdicts_.end()) return known->second;
  if (entry.unread) return Postponed(entry);
  if (std::ranges::none_of(entry.manifest.dependencies, &Dependency::eager)) {
    return verdicts_[&entry] = {OwnObstacle(entry), Trail(entry, nullptr)};
  }

  const size_t shortages = resolver_.catalog().shortages();
  const Entry* root = &entry;
  const EagerGraph eager(resolver_, {&root, 1}, [&](const Entry& met) { return verdicts_.contains(&met); });
  if (resolver_.catalog().shortages() != shortages) return Postponed(entry);
  for (size_t component = 0; component < eager.components.size(); ++component) {
    const Obstacle* cycle =
        eager.components.cyclic(component) ? &obstacles_.emplace_back(CycleIn(eager, component)) : nullptr;
    for (const graph::Node node : eager.components.nodes(component)) {
      const auto [slot, fresh] = verdicts_.try_emplace(eager.entries[node]);
      if (!fresh) continue;
      Verdict& verdict = slot->second;
      verdict.obstacle = OwnObstacle(*eager.entries[node]);
      if (verdict.obstacle == nullptr) verdict.obstacle = cycle;
      const Trail* rest = nullptr;
      for (const graph::EdgeIndex edge : eager.graph.out_edges(node)) {
        const Entry* target = eager.entries[eager.graph.edge(edge).to];
        verdict.required.push_back(target);
        if (verdict.obstacle != nullptr) continue;
        verdict.obstacle = verdicts_.at(target).obstacle;
        if (verdict.obstacle != nullptr) rest = &*verdicts_.at(target).trail;
      }
      verdict.trail.emplace(*eager.entries[node], rest);
    }
  }
  return verdicts_.at(&entry);
}

const Verdict& Verdicts::Postponed(const Entry& entry) {
  Verdict& verdict = postponed_[&entry];
  if (verdict.obstacle == nullptr)
    verdict = {&obstacles_.emplace_back(Obstacle{&entry, {}, ShortageBehindIndex()}), Trail(entry, nullptr)};
  return verdict;
}

const Obstacle* Verdicts::OwnObstacle(const Entry& entry) {
  auto obstacle = [&](Position position, base::Fault fault) {
    return &obstacles_.emplace_back(Obstacle{&entry, position, std::move(fault)});
  };
  if (!resolver_.Enabled(entry.name())) {
    return obstacle({}, {ErrorCode::kDisabled, "it is disabled", "enable it in the registry's options"});
  }
  if (const manifest::Diagnostic* fatal = entry.fatal()) {
    const bool newer = fatal->kind == manifest::Diagnostic::Kind::kNewerFormat;
    return obstacle(fatal->position, {newer ? ErrorCode::kNeedsNewerLazyplug : ErrorCode::kBadManifest,
                                      fatal->message, WithUnknownKey(entry, fatal->help)});
  }
  if (!resolver_.CanRun(entry)) {
    return obstacle(
        entry.manifest.library_position,
        {ErrorCode::kUnavailable, "it is written in Python, and this host has no Python",
         "open the registry with lazyplug's Python package, or install a native plugin in its place"});
  }
  for (const Dependency& dependency : entry.manifest.dependencies) {
    if (!dependency.eager || dependency.optional) continue;
    const Resolution resolution = resolver_.Resolve(entry, dependency);
    if (resolution.target == nullptr) {
      return obstacle(dependency.position, resolver_.Explain(entry, dependency, resolution.why_not));
    }
  }
  return nullptr;
}

Obstacle CycleIn(const EagerGraph& eager, size_t component) {
  constexpr size_t kMostEdgesShown = 16;
  const std::vector<graph::EdgeIndex> cycle = graph::ShortestCycle(eager.graph, eager.components, component);
  std::vector<std::string> names;
  std::string places;
  for (const graph::EdgeIndex edge : cycle) {
    const Entry& from = *eager.entries[eager.graph.edge(edge).from];
    const Dependency& dependency = *eager.dependencies[edge];
    names.push_back(from.name());
    if (names.size() > kMostEdgesShown) continue;
    places += base::Cat("\n    ", Place(from, dependency.position), ": ", from.name(), " requires ",
                        dependency.name);
  }
  names.push_back(names[0]);
  base::Fault fault{ErrorCode::kCycle, base::Cat("plugins require each other: ", base::JoinChain(names)),
                    "move one of these from [requires] to [uses]; plugcheck says which", std::move(places)};
  return {eager.entries[eager.graph.edge(cycle[0]).from], eager.dependencies[cycle[0]]->position,
          std::move(fault), std::move(names)};
}

}  // namespace lazyplug::catalog
