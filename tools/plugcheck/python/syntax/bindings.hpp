// The variables that a piece of code binds in its own scope.
#pragma once

#include <string_view>
#include <vector>

#include "plugcheck/python/syntax/tree.hpp"

namespace plugcheck::python {

struct Binding {
  std::string_view name;  // "*" for `import *`
  const Node* node;       // the kName, kAlias or kWildcard
  bool deletes = false;
};

// In source order. Nested functions, classes and comprehensions are scopes of their own.
std::vector<Binding> FindBindings(const Tree& tree, const Node& code);

}  // namespace plugcheck::python
