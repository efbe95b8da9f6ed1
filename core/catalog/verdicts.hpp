// Whether the manifests allow a plugin to load, worked out for just the plugins that are asked about.
#pragma once

#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/fault.hpp"
#include "catalog/resolver.hpp"
#include "catalog/trail.hpp"

namespace lazyplug::catalog {

// One root cause. Many plugins may be ruled out by it.
struct Obstacle {
  const Entry* culprit;
  Position position;
  base::Fault fault;
  std::vector<std::string> cycle{};  // if it is one: its plugins, with the first again at the end
};

// For a component that is cyclic.
Obstacle CycleIn(const EagerGraph& eager, size_t component);

struct Verdict {
  const Obstacle* obstacle = nullptr;  // null if the plugin may load
  std::optional<Trail> trail;          // to the obstacle
  std::vector<const Entry*> required;  // in the manifest's order
};

// Not thread-safe.
class Verdicts {
 public:
  explicit Verdicts(const Resolver& resolver) : resolver_(resolver) {}

  const Resolver& resolver() const { return resolver_; }
  // Valid as long as this object. The first time, it takes time linear in what the plugin requires.
  const Verdict& Of(const Entry& entry);

 private:
  // A refusal for now: the next question is judged afresh.
  const Verdict& Postponed(const Entry& entry);
  const Obstacle* OwnObstacle(const Entry& entry);

  const Resolver& resolver_;
  std::unordered_map<const Entry*, Verdict> verdicts_;
  std::unordered_map<const Entry*, Verdict> postponed_;
  std::deque<Obstacle> obstacles_;
};

}  // namespace lazyplug::catalog
