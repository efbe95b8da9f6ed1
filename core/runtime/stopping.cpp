#include "runtime/stopping.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "graph/components.hpp"
#include "manifest/names.hpp"
#include "runtime/environment.hpp"
#include "runtime/handles.hpp"
#include "runtime/messages.hpp"

namespace lazyplug::runtime {
namespace {

// Dependents first; inside a cycle of `uses`, the last loaded first, which also respects `requires`.
std::vector<Slot*> StopOrder(const Core& core) {
  std::unordered_map<const catalog::Entry*, graph::Node> nodes;
  for (const Slot* slot : core.load_order) nodes.emplace(&slot->entry, nodes.size());
  std::vector<graph::Edge> edges;
  for (const Slot* slot : core.load_order) {
    for (const Manifest::Dependency& dependency : slot->entry.manifest.dependencies) {
      const std::vector<const catalog::Entry*> targets =
          manifest::NamesInterface(dependency.name)
              ? core.resolver.Providers(slot->entry, dependency)
              : std::vector{core.resolver.Resolve(slot->entry, dependency).target};
      for (const catalog::Entry* target : targets) {
        if (nodes.contains(target)) edges.push_back({nodes.at(&slot->entry), nodes.at(target)});
      }
    }
  }
  const graph::Components components(graph::Digraph(nodes.size(), std::move(edges)));
  std::vector<Slot*> order;
  for (size_t component = 0; component < components.size(); ++component) {
    for (const graph::Node node : components.nodes(component)) order.push_back(core.load_order[node]);
  }
  std::ranges::reverse(order);
  return order;
}

void Stop(Lock& lock, Slot& slot) {
  EndHostsHandles(lock, slot);
  slot.phase = PluginState::kStopped;
  // After a fork it would wait for threads that are gone, or flush what the parent will flush too.
  if (slot.descriptor->shutdown == nullptr || slot.generation != Process::Get().generation()) return;
  const Unlocked unlocked(lock);
  try {
    slot.descriptor->shutdown(&slot);
  } catch (...) {
    slot.core.Log(LogLevel::kError, slot.name(), "its shutdown failed: " + DescribeCurrentException());
  }
}

}  // namespace

bool Close(Core& core, bool calls_may_run) {
  Process& process = Process::Get();
  Lock lock = Process::Acquire();
  core.closed = true;
  core.ClearDirectCalls();
  if (process.exiting() || process.ThisThreadIsInside(core)) return false;
  process.WaitForOthers(lock, core, calls_may_run);
  if (core.held_interfaces > 0) return false;
  if (std::exchange(core.stopping, true)) return true;

  const Activity activity(core);
  for (Slot* slot : StopOrder(core)) {
    Stop(lock, *slot);
    AbandonHandles(*slot);
  }
  // Those of an init that failed.
  for (auto& [entry, slot] : core.slots) AbandonHandles(slot);
  ReportToEnvironment(core);
  return true;
}

}  // namespace lazyplug::runtime
