// Every import statement of a file, as far as its text alone tells.
#pragma once

#include <vector>

#include "plugcheck/python/syntax/tree.hpp"

namespace plugcheck::python {

enum class Timing {
  kAtImport,  // in the body of the module or of a class
  kLazy,      // `lazy import`
  kInFunction,
  kTypeChecking,
  kInMain,  // under `if __name__ == "__main__"`
};

struct ImportStatement {
  const Node* node;  // a kImport or kImportFrom
  Timing timing;
};

// Whether an import can run the body of `if test:`; not so under TYPE_CHECKING or a __main__ guard.
bool RunsAtImport(const Tree& tree, const Node& test);

// In source order.
std::vector<ImportStatement> FindImportStatements(const Tree& tree);

// Whether an expression is `TYPE_CHECKING` or `anything.TYPE_CHECKING`.
bool IsTypeChecking(const Tree& tree, const Node& test);

}  // namespace plugcheck::python
