#pragma once

#include <string>
#include <vector>

#include "graph/digraph.hpp"
#include "plugcheck/support/location.hpp"

namespace plugcheck {

// What `graph` and `why` look at, whether it came from manifests, a Python package or a program.
struct DependencyGraph {
  // Names that only one kind of graph has. JSON and the HTML page show them all.
  struct List {
    const char* key;
    const char* heading;
    std::vector<std::string> names;
  };

  struct Node {
    std::string name;  // unique
    std::string file = {};
    std::string detail = {};  // a few words, such as a version
    bool external = false;    // named by an edge, but not among the files read
    std::vector<List> lists = {};
  };

  enum class Kind { kEager, kLazy };

  struct Edge {
    lazyplug::graph::Node from;
    lazyplug::graph::Node to;
    Kind kind;
    Location location;
    std::string detail = {};       // a few words, such as a version range
    std::vector<List> lists = {};  // with any, the drawings show `detail` too
  };

  // The words for a node and for the two kinds of edge, as in "module", "imports", "lazily imports".
  std::string noun;
  std::string eager_verb;
  std::string lazy_verb;
  std::string plural = noun + "s";
  std::vector<Node> nodes;
  std::vector<Edge> edges;  // two nodes may be joined by several
};

}  // namespace plugcheck
