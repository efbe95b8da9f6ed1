// What `speedup` for a package and for a program have in common.
#pragma once

#include <string>
#include <vector>

#include "plugcheck/native/speedup/speedup.hpp"
#include "plugcheck/report/json.hpp"
#include "plugcheck/report/reporter.hpp"

namespace plugcheck::speedup {

// The checks are in python/speedup/plugcheck_speedup/findings.py, and in native/speedup.
inline const Rule kStillLoadedRule("still-loaded", Severity::kWarning, R"(
Something dear still loads, although the use does not need it.
`speedup` could not put these imports off, or doubts that it is safe. The finding has the reason and the price.
Change the lines, or take a doubted edit with `--accept`. For a native program, it is a library that cannot wait.

slow.py: import time; time.sleep(0.1)
p/__init__.py: import slow
$ plugcheck speedup p --use "import p")");

inline const Rule kDroppedEditRule("dropped-edit", Severity::kWarning, R"(
An edit would have saved time, but the package behaved differently with it.
`speedup` left it out, and kept the others. The finding says what went wrong. For a native program, the edit
was to put a library off.

p/__init__.py: from p.a import A
p/a.py: import time; time.sleep(0.1); A = 1
$ plugcheck speedup p --use 'import p, sys; print("p.a" in sys.modules)')");

inline const Rule kChangedIntrospectionRule("changed-introspection", Severity::kNote, R"(
Tools that look into a module will see less of it after `speedup`'s patch.
If an annotation names something that is no longer imported, type checkers still understand it, but
`typing.get_type_hints` raises a `NameError`. If a class has moved, `doctest` and `inspect.getsource` do not find
it in its old file. If you or your users rely on that, undo the file's edit.

slow.py: import time; time.sleep(0.1); Table = dict
p/__init__.py: from slow import Table
p/__init__.py: def show(table: Table): print(table)
$ plugcheck speedup p --use "import p")");

struct PackageRequest {
  std::string folder;
  std::vector<std::string> uses;
  std::string setup;
  std::string test;
  std::string python;
  std::vector<std::string> accepted;
  double limit_seconds = 0;
  bool write = false;
};

// Both print the report, and return the exit status.
int SpeedUpPackage(const PackageRequest& request, Reporter& reporter);
int SpeedUpProgram(const native::Request& request, Reporter& reporter);

std::string Decimal(double number);

// A smaller difference is noise.
inline bool Gains(double before, double after) { return after > 0 && before / after >= 1.05; }

// `use` is as in the JSON report, and `noun` is what it loads.
std::string DescribeUse(const Json& use, const char* noun, const char* plural);

}  // namespace plugcheck::speedup
