#include "plugcheck/python/syntax/bindings.hpp"

#include <algorithm>

namespace plugcheck::python {

std::vector<Binding> FindBindings(const Tree& tree, const Node& code) {
  using enum NodeKind;
  std::vector<Binding> found;
  const std::span<const Node> nodes = code.subtree();
  std::uint32_t delete_begin = UINT32_MAX;
  const auto add = [&](const Node& name) {
    found.push_back({tree.Text(name), &name, name.begin > delete_begin});
  };
  // Backwards, a node comes before its descendants, so they can be stepped over.
  for (std::size_t left = nodes.size(); left > 0; --left) {
    const Node& node = nodes[left - 1];
    if (node.is(kDelete)) delete_begin = node.begin;
    if (node.is(kWildcard) || (node.is(kName) && node.has(Node::kStore))) {
      add(node);
      continue;
    }
    if (node.is(kAlias)) {
      found.push_back({tree.BoundName(node), &node});
    } else if (node.is(kFunction) || node.is(kClass)) {
      add(node.child(1));
    } else if (node.is(kComprehension)) {
      for (const Node& inner : node.subtree()) {
        if (inner.is(kNamed)) add(*inner.first());
      }
    } else if (!node.is(kLambda) && !node.is(kTypeParameters)) {
      continue;
    }
    left -= node.subtree().size() - 1;
  }
  std::ranges::reverse(found);
  return found;
}

}  // namespace plugcheck::python
