// What every system's CheckLibraries reports with.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "plugcheck/plugins/rules/code_rules.hpp"
#include "plugcheck/plugins/rules/library_rules.hpp"

namespace plugcheck {

inline const Rule kDamagedLibraryRule("damaged-library", Severity::kError, R"(
A library is damaged, or cannot load on this machine.
The file is empty, cut short, for another machine, or of a kind that `dlopen` refuses, such as a program.
Rebuild or reinstall it.

a.toml:
$ touch liba.so
$ plugcheck --binaries .)");

inline const Rule kMissingEntryPointRule("missing-entry-point", Severity::kError, R"(
A library does not export the entry point.
A registry finds all else through `lazyplug_entry`. Define it with `LAZYPLUG_PLUGIN` or `LAZYPLUG_ENTRY`.

a.toml:
a.c: int f(void) { return 1; }
$ cc -shared -fPIC a.c -o liba.so
$ plugcheck --binaries .)");

inline const Rule kUnresolvedDependencyRule("unresolved-dependency", Severity::kError, R"(
A library needs another that is missing or too old.
The dynamic linker would refuse it. Install the other library, ship it with a run path of `$ORIGIN`, or build
on an older system.

a.toml:
a.c: void* lazyplug_entry(void) { return 0; }
$ cc -shared -fPIC a.c -o libhelper.so
$ cc -shared -fPIC a.c -o liba.so -Wl,--no-as-needed -L. -lhelper
$ plugcheck --binaries .)");

inline const Rule kUndefinedSymbolRule("undefined-symbol", Severity::kError, R"(
A library needs a symbol that none of its libraries defines.
The load would fail. Link the library that defines the symbol. If your host exports it, ignore the rule.

a.toml:
a.c: int helper(void); int lazyplug_entry(void) { return helper(); }
$ cc -shared -fPIC a.c -o liba.so
$ plugcheck --binaries .)");

inline const Rule kSonameClashRule("soname-clash", Severity::kWarning, R"(
Different libraries go by one name.
A process loads only the first, so the other plugin runs code that it was not built with. Give each library
its own SONAME, or link it statically.

a.toml:
b.toml:
a.c: void* lazyplug_entry(void) { return 0; }
$ mkdir a b
$ cc -shared -fPIC a.c -o a/libgeo.so
$ cc -shared -fPIC a.c -o b/libgeo.so -O2
$ cc -shared -fPIC a.c -o liba.so -Wl,--no-as-needed -La -lgeo -Wl,-rpath,a
$ cc -shared -fPIC a.c -o libb.so -Wl,--no-as-needed -Lb -lgeo -Wl,-rpath,b
$ plugcheck --binaries .)");

inline const Rule kStrayExportRule("stray-export", Severity::kWarning, R"(
A library exports more than the entry point.
C++ statics that leak this way are shared between plugins. Build it with `lazyplug_add_plugin()`, or use a
version script.

a.toml:
a.c: int helper; void lazyplug_entry(void) {}
$ cc -shared -fPIC a.c -o liba.so
$ plugcheck --binaries .)");

// The library of a plugin, of one of its variants or of one of its devices.
struct Build {
  const Plugin* plugin;
  std::string library;  // as the manifest spells it
  lazyplug::Position position;
  bool chosen;  // for this CPU
  const lazyplug::Manifest::Device* device = nullptr;

  std::string path() const;
};

std::vector<Build> BuildsOf(const Plugin& plugin);

// Only the plugins that were named get findings. A `predicate` has the library for its subject.
class LibraryFindings {
 public:
  LibraryFindings(const PluginSet& set, Reporter& reporter) : set_(set), reporter_(reporter) {}

  void Add(const Build& build, Rule rule, std::string_view predicate, std::string help);
  // For a fault that would stop it from loading.
  void Refuse(const Build& build, Rule rule, std::string_view predicate, std::string help);
  // Only a note: one manifest serves the builds with the device's compiler, and those without.
  void NoteMissingDevice(const Build& build);

  LibraryReport& report() { return report_; }

 private:
  const PluginSet& set_;
  Reporter& reporter_;
  LibraryReport report_;
};

}  // namespace plugcheck
