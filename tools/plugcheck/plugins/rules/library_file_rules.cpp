// CheckLibraries where libraries are not ELF: the check that a registry makes of a file before it loads it.

#include "platform/library.hpp"
#include "plugcheck/plugins/rules/library_findings.hpp"

namespace plugcheck {
namespace {

Finding RulesNotRun(const PluginSet& set, const Build& build) {
  return {.rule = kUnresolvedDependencyRule,
          .message =
              "what the libraries link and export is unchecked, because the rules for that read ELF "
              "and are for Linux",
          .location = set.Locate(*build.plugin, build.position),
          .help =
              "not run: unresolved-dependency, undefined-symbol, missing-entry-point, stray-export, "
              "soname-clash, and hidden-edge for libraries\n--load finds the faults of the first three",
          .severity = Severity::kNote};
}

}  // namespace

LibraryReport CheckLibraries(const PluginSet& set, Reporter& reporter) {
  LibraryFindings findings(set, reporter);
  bool noted = false;
  for (const Plugin* plugin : set.plugins()) {
    for (const Build& build : BuildsOf(*plugin)) {
      const auto fault = lazyplug::platform::CheckLibrary(lazyplug::platform::File(build.path()));
      const bool missing = fault && fault->code == lazyplug::ErrorCode::kLibraryMissing;
      if (missing && build.device != nullptr) {
        findings.NoteMissingDevice(build);
        continue;
      }
      findings.report().checked += set.IsNamed(*plugin) ? 1 : 0;
      if (fault)
        findings.Refuse(build, missing ? kMissingLibraryRule : kDamagedLibraryRule, fault->cause,
                        fault->remedy);
      if (set.IsChecked(*plugin) && !std::exchange(noted, true)) reporter.Add(RulesNotRun(set, build));
    }
  }
  return std::move(findings.report());
}

}  // namespace plugcheck
