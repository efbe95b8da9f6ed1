#include <algorithm>
#include <deque>

#include "plugcheck/report/graph/graph_view.hpp"
#include "plugcheck/report/json.hpp"
#include "plugcheck/support/escape.hpp"
#include "plugcheck/support/terminal.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck {
namespace {

using lazyplug::graph::EdgeIndex;
using lazyplug::graph::Node;

constexpr std::string_view kPage =
#include "graph_page.inc"
    ;

std::string CycleColor(CycleKind kind) { return kind == CycleKind::kEager ? "#d1242f" : "#bf8700"; }

class TreeWriter {
 public:
  explicit TreeWriter(const GraphView& view) : view_(view), expanded_(view.graph.nodes.size()) {}

  void AddRoot(Node first) {
    for (pending_.push_back(first); !pending_.empty(); pending_.pop_front()) {
      if (!expanded_[pending_.front()]) AddTree(pending_.front());
    }
  }

  std::string Finish() { return text_ + (abridged_ ? "\n(*) its dependencies are listed elsewhere\n" : ""); }

 private:
  // A deeper branch starts again at the margin, so that the text grows linearly.
  static constexpr std::size_t kMaxDepth = 16;

  std::string Label(Node node) const {
    const auto& about = view_.graph.nodes[node];
    return Styled(Style::kBold, Printable(about.name)) +
           (about.detail.empty() ? "" : " " + Printable(about.detail));
  }

  std::string LinkLabel(EdgeIndex index) const {
    const GraphView::Link& link = view_.links[index];
    std::string text = link.eager ? view_.graph.eager_verb : Styled(Style::kDim, view_.graph.lazy_verb);
    text += " " + Label(view_.digraph.edge(index).to);
    const auto& edge = view_.graph.edges[link.first];
    if (!edge.lists.empty()) text += " " + Styled(Style::kDim, "[" + Printable(edge.detail) + "]");
    if (link.cycle == CycleKind::kEager) text += " " + Styled(Style::kRed, "[cycle]");
    if (link.cycle == CycleKind::kLazy) text += " " + Styled(Style::kYellow, "[lazy cycle]");
    return text;
  }

  void AddTree(Node root) {
    text_ += Label(root) + "\n";
    expanded_[root] = true;
    // For each level, the links that are still to print.
    std::vector<std::span<const EdgeIndex>> levels = {view_.digraph.out_edges(root)};
    while (!levels.empty()) {
      if (levels.back().empty()) {
        levels.pop_back();
        continue;
      }
      const EdgeIndex index = levels.back().front();
      levels.back() = levels.back().subspan(1);
      for (std::size_t i = 0; i + 1 < levels.size(); ++i) text_ += levels[i].empty() ? "    " : "│   ";
      text_ += (levels.back().empty() ? "└── " : "├── ") + LinkLabel(index);

      const Node node = view_.digraph.edge(index).to;
      const auto children = view_.digraph.out_edges(node);
      if (children.empty() || (!expanded_[node] && levels.size() < kMaxDepth)) {
        expanded_[node] = true;
        levels.push_back(children);
      } else {
        if (!expanded_[node]) pending_.push_back(node);
        text_ += " (*)";
        abridged_ = true;
      }
      text_ += '\n';
    }
  }

  const GraphView& view_;
  std::vector<bool> expanded_;
  std::deque<Node> pending_;
  std::string text_;
  bool abridged_ = false;
};

void AddTangles(Json& tangles, const GraphView& view, const lazyplug::graph::Components& components,
                bool eager) {
  for (Node node = 0; node < view.graph.nodes.size(); ++node) {
    const std::size_t component = components.component_of(node);
    const auto members = components.nodes(component);
    if (members.front() != node || !components.cyclic(component)) continue;
    // Lazy edges add nothing to a tangle that is already whole without them.
    if (!eager && view.node_cycles[node] == CycleKind::kEager &&
        view.eager_components.nodes(view.eager_components.component_of(node)).size() == members.size()) {
      continue;
    }
    tangles.push_back({{"kind", eager ? "eager" : "lazy"}, {"nodes", ArrayOf(members, [&](Node member) {
                                                              return view.graph.nodes[member].name;
                                                            })}});
  }
}

Json WithLists(Json row, const std::vector<DependencyGraph::List>& lists) {
  for (const auto& list : lists) row.push_back(Json::array({list.heading, list.names}));
  return row;
}

// Compact, because a large package has tens of thousands of edges. page/view.js gives the fields their names.
Json PageData(const GraphView& view, const std::string& title) {
  const DependencyGraph& graph = view.graph;
  const auto node = [&](const DependencyGraph::Node& about) {
    return WithLists(
        {about.name, about.detail, about.file, about.external, view.node_cycles[&about - graph.nodes.data()]},
        about.lists);
  };
  const auto link = [&](const GraphView::Link& link) {
    const auto& edge = graph.edges[link.first];
    const bool own_file = edge.location.file == graph.nodes[edge.from].file;
    Json row = {edge.from,          edge.to,   link.eager, link.cycle, own_file ? "" : edge.location.file,
                edge.location.line, link.count};
    if (!edge.lists.empty()) row.push_back(edge.detail);
    return WithLists(std::move(row), edge.lists);
  };
  return {{"title", title},
          {"noun", graph.noun},
          {"plural", graph.plural},
          {"eagerVerb", graph.eager_verb},
          {"lazyVerb", graph.lazy_verb},
          {"nodes", ArrayOf(graph.nodes, node)},
          {"links", ArrayOf(view.links, link)}};
}

}  // namespace

std::string FormatTree(const GraphView& view, const std::vector<std::string>& roots) {
  TreeWriter tree(view);
  const auto& nodes = view.graph.nodes;
  for (const std::string& name : roots) {
    const auto root = std::ranges::lower_bound(nodes, name, {}, &DependencyGraph::Node::name);
    if (root != nodes.end() && root->name == name) tree.AddRoot(root - nodes.begin());
  }
  std::vector<bool> depended_on(view.components.size());
  for (const auto& edge : view.digraph.edges()) {
    const std::size_t component = view.components.component_of(edge.to);
    if (component != view.components.component_of(edge.from)) depended_on[component] = true;
  }
  for (Node node = 0; node < nodes.size(); ++node) {
    if (!depended_on[view.components.component_of(node)]) tree.AddRoot(node);
  }
  return tree.Finish();
}

std::string FormatDot(const GraphView& view) {
  std::string text = "digraph dependencies {\n  rankdir=LR;\n  node [shape=box, style=rounded];\n";
  const auto id = [&](Node node) { return '"' + EscapeDot(view.graph.nodes[node].name) + '"'; };
  const auto add = [&](const std::string& subject, std::vector<std::string> attributes, CycleKind cycle) {
    if (cycle != CycleKind::kNone) attributes.push_back("color=\"" + CycleColor(cycle) + '"');
    text += "  " + subject + (attributes.empty() ? "" : " [" + Join(attributes, ", ") + "]") + ";\n";
  };
  using Attributes = std::vector<std::string>;
  for (Node node = 0; node < view.graph.nodes.size(); ++node) {
    add(id(node), view.graph.nodes[node].external ? Attributes{"style=\"rounded,dotted\""} : Attributes{},
        view.node_cycles[node]);
  }
  for (const GraphView::Link& link : view.links) {
    const auto& edge = view.graph.edges[link.first];
    Attributes attributes = link.eager ? Attributes{} : Attributes{"style=dashed"};
    if (!edge.lists.empty()) attributes.push_back("label=\"" + EscapeDot(edge.detail) + '"');
    add(id(edge.from) + " -> " + id(edge.to), std::move(attributes), link.cycle);
  }
  return text + "}\n";
}

std::string FormatMermaid(const GraphView& view) {
  // Nodes are numbered because Mermaid reserves names such as "end".
  const auto id = [](Node node) { return "n" + std::to_string(node); };
  std::string text = "flowchart LR\n";
  std::string styles;
  for (Node node = 0; node < view.graph.nodes.size(); ++node) {
    text += "  " + id(node) + "[\"" + EscapeMermaid(view.graph.nodes[node].name) + "\"]\n";
    if (view.graph.nodes[node].external) styles += "  style " + id(node) + " stroke-dasharray:2 3\n";
    if (view.node_cycles[node] != CycleKind::kNone) {
      styles +=
          "  style " + id(node) + " stroke:" + CycleColor(view.node_cycles[node]) + ",stroke-width:2px\n";
    }
  }
  for (EdgeIndex index = 0; index < view.links.size(); ++index) {
    const GraphView::Link& link = view.links[index];
    const auto [from, to] = view.digraph.edge(index);
    const auto& edge = view.graph.edges[link.first];
    const std::string label = edge.lists.empty() ? "" : "|\"" + EscapeMermaid(edge.detail) + "\"|";
    text += "  " + id(from) + (link.eager ? " -->" : " -.->") + label + " " + id(to) + "\n";
    if (link.cycle != CycleKind::kNone) {
      styles += "  linkStyle " + std::to_string(index) + " stroke:" + CycleColor(link.cycle) +
                ",stroke-width:2px\n";
    }
  }
  return text + styles;
}

std::string FormatGraphJson(const GraphView& view) {
  const DependencyGraph& graph = view.graph;
  const Json nodes = ArrayOf(graph.nodes, [](const DependencyGraph::Node& node) {
    Json json = {
        {"name", node.name}, {"file", node.file}, {"detail", node.detail}, {"external", node.external}};
    for (const auto& list : node.lists) json[list.key] = list.names;
    return json;
  });
  Json tangles = Json::array();
  AddTangles(tangles, view, view.eager_components, /*eager=*/true);
  AddTangles(tangles, view, view.components, /*eager=*/false);

  // One record is filled again for each edge: a tree of them all makes `graph` of a large package far slower.
  Json record = {{"from", ""}, {"to", ""}, {"kind", ""}, {"file", ""}, {"line", 0}, {"detail", ""}};
  const auto set = [&](std::string_view key, std::string_view value) {
    record[key].get_ref<std::string&>() = value;
  };
  std::string text = "{\"nodes\":" + Dump(nodes) + ",\n\"edges\":[";
  for (const auto& edge : graph.edges) {
    set("from", graph.nodes[edge.from].name);
    set("to", graph.nodes[edge.to].name);
    set("kind", edge.kind == DependencyGraph::Kind::kEager ? "eager" : "lazy");
    set("file", edge.location.file);
    set("detail", edge.detail);
    record["line"] = edge.location.line;
    for (const auto& list : edge.lists) record[list.key] = list.names;
    text.append(&edge == graph.edges.data() ? "\n" : ",\n").append(Dump(record));
  }
  text += "],\n\"tangles\":" + Dump(tangles) + "}\n";
  return text;
}

std::string FormatHtml(const GraphView& view, const std::string& title) {
  return FillPage(kPage, "{{data}}", PageData(view, title));
}

}  // namespace plugcheck
