// The rules for a plugin's code, whether that is a library or a Python module.
#pragma once

#include "plugcheck/support/rules.hpp"

namespace plugcheck {

inline const Rule kMissingLibraryRule("missing-library", Severity::kError, R"(
A plugin's library, a variant of it or its Python module does not exist.
Check the build or install directory, not the source; or correct its name. For a module, name the folder that
holds its package with `--search-path`, or correct `python`.

a.toml:
$ plugcheck --binaries .)");

inline const Rule kManifestMismatchRule("manifest-mismatch", Severity::kError, R"(
A library or a Python module differs from its manifest.
A registry refuses a library whose name, version or signatures differ, and a module that lacks a function. A call
fails if a Python function cannot take its arguments. Change the code, or correct the manifest.

a.toml:
a.c: #include <lazyplug/plugin.h>
a.c: static const lazyplug_plugin a = {sizeof a, LAZYPLUG_ABI_VERSION, "a", "1.1.0"};
a.c: LAZYPLUG_ENTRY(a) { return &a; }
$ cc -shared -fPIC a.c -o liba.so
$ plugcheck --load .)");

inline const Rule kHiddenEdgeRule("hidden-edge", Severity::kError, R"(
A plugin links or imports the code of another, and its manifest does not say so.
That is an edge that no manifest shows. Declare the other plugin in `[uses]`, call it through the host, and drop
the link or the import. An import may stay if the other is in `[requires]`, or, inside a function, in `[uses]`.

a.toml:
b.toml:
a.c: void* lazyplug_entry(void) { return 0; }
$ cc -shared -fPIC a.c -o libb.so
$ cc -shared -fPIC a.c -o liba.so -Wl,--no-as-needed -L. -lb
$ plugcheck --binaries .)");

}  // namespace plugcheck
