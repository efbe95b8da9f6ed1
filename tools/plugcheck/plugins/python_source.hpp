// What the source of a Python module says about the functions that it offers.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "plugcheck/python/package/package.hpp"

namespace plugcheck {

struct PythonParameter {
  enum class Kind { kPositionalOnly, kOrdinary, kKeywordOnly, kMorePositional, kMoreKeywords };

  std::string_view name;
  Kind kind;
  bool has_default;
};

// What `getattr(module, name)` gives once the module has been imported.
struct PythonAttribute {
  enum class Kind { kUnknown, kMissing, kNotCallable, kFunction };

  Kind kind = Kind::kUnknown;
  Location location = {};  // of its definition, or of the module that lacks it
  std::vector<PythonParameter> parameters = {};
};

class PythonSource {
 public:
  explicit PythonSource(const python::Package& package) : package_(package) {}

  // Follows `from module import name` and `name = other`.
  PythonAttribute Find(const python::Module& module, std::string_view name);
  // Whether the module, or a submodule that it imports, may change how Python finds and fills modules.
  bool MayHookImports(const python::Module& module);

 private:
  struct Definition {
    const python::Node* statement;  // at the top of the module
    const python::Node* node;       // in it, what binds the name
  };
  struct Globals {
    std::map<std::string_view, std::vector<Definition>> definitions;  // in source order
    bool computed = false;                                            // code may bind any name
  };

  const Globals& GlobalsOf(const python::Tree& tree);
  PythonAttribute Find(const python::Module& module, std::string_view name, std::uint32_t before, int steps);

  const python::Package& package_;
  std::map<const python::Tree*, Globals> globals_;
  std::map<const python::Module*, bool> hooks_imports_;
};

}  // namespace plugcheck
