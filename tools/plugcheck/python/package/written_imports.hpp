// The modules that a file names in its imports, whether or not those run.
#pragma once

#include <string>
#include <vector>

#include "plugcheck/python/package/package.hpp"
#include "plugcheck/python/syntax/import_statements.hpp"

namespace plugcheck::python {

struct WrittenImport {
  std::string name;
  const Module* module;  // null unless it is found
  Position position;
  Timing timing;
  bool is_parent;  // not named, but run on the way to a module that is
};

// Statements, calls of import_module with a literal, and lazy tables, in source order. Standard modules are
// left out, and so are the parents that have run before `importer` does.
std::vector<WrittenImport> FindWrittenImports(const Package& package, const Module& importer,
                                              const Tree& tree);

}  // namespace plugcheck::python
