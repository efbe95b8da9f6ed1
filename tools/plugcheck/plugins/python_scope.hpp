// Where the body of a Python module or class binds each name, when the module is imported.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "plugcheck/python/syntax/tree.hpp"

namespace plugcheck {

class PythonScope {
 public:
  struct Definition {
    const python::Node* statement;  // one that is sure to run
    const python::Node* node;       // in it, what binds the name
  };

  PythonScope(const python::Tree& tree, const python::Node& body);

  // The last one before that offset that may bind the name; null if there is none.
  const Definition* Last(std::string_view name, std::uint32_t before = UINT32_MAX) const;
  bool Binds(std::string_view name) const { return definitions_.contains(name); }
  // Where it is bound under TYPE_CHECKING or a __main__ guard, which `Last` leaves out; or null.
  const python::Node* Skipped(std::string_view name) const;

 private:
  void Read(const python::Tree& tree, const python::Node& code, const python::Node* doubtful);
  void ReadIf(const python::Tree& tree, const python::Node& statement, const python::Node* doubtful);

  std::map<std::string_view, std::vector<Definition>> definitions_;  // in source order
  std::map<std::string_view, const python::Node*> skipped_;
};

}  // namespace plugcheck
