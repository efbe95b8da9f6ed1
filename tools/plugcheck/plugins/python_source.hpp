// What the source of a Python module says about the functions that it offers.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "plugcheck/plugins/python_scope.hpp"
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
  // kNeverDefined: only in code that an import does not run.
  enum class Kind { kUnknown, kMissing, kNeverDefined, kNotCallable, kFunction, kClass };

  Kind kind = Kind::kUnknown;
  Location location = {};  // of its definition, or of the module that lacks it
  std::vector<PythonParameter> parameters = {};
  bool is_deferred = false;           // a call gives a coroutine or a generator
  std::string_view constructor = {};  // of a class: "__new__" or "__init__", unless it has neither
};

class PythonSource {
 public:
  explicit PythonSource(const python::Package& package) : package_(package) {}

  // Follows `from module import name`, `name = other` and the bases of a class.
  PythonAttribute Find(const python::Module& module, std::string_view name);
  // Whether the module, or a submodule that it imports, may change how Python finds and fills modules.
  bool MayHookImports(const python::Module& module);

 private:
  struct Globals {
    PythonScope scope;
    bool computed = false;                        // code may bind any name
    std::set<std::string_view> rebound = {};      // by a function, which may run at any time
    bool sets_constructors = false;               // as in `Class.__init__ = other`
    std::set<std::string_view> handed_over = {};  // to a call that may change them, as in `dataclass(Class)`
  };

  const Globals& GlobalsOf(const python::Tree& tree);
  PythonAttribute Find(const python::Module& module, std::string_view name, std::uint32_t before, int steps);
  // "abc.ABC" for a name or an attribute that comes from an import; otherwise empty.
  std::string ImportedName(const python::Module& module, const python::Node& value);
  PythonAttribute FindBase(const python::Module& module, const python::Node& base, int steps);
  PythonAttribute ReadClass(const python::Module& module, const python::Node& statement, int steps);

  const python::Package& package_;
  std::map<const python::Tree*, Globals> globals_;
  std::map<const python::Node*, PythonAttribute> classes_;
  std::map<const python::Module*, bool> hooks_imports_;
};

}  // namespace plugcheck
