#include <algorithm>
#include <bitset>
#include <map>

#include "base/text.hpp"
#include "platform/cpu.hpp"
#include "plugcheck/plugins/rules/rules.hpp"
#include "plugcheck/report/file_rules.hpp"
#include "plugcheck/support/paths.hpp"
#include "runtime/search_path.hpp"

namespace plugcheck {
namespace {

using lazyplug::ErrorCode;
using lazyplug::Manifest;
using lazyplug::base::Cat;
using lazyplug::base::Quote;
using CpuFlags = std::bitset<256>;  // by position in KnownCpuFlags

const Rule kSchemaRule("schema", Severity::kError, R"(
A manifest has an unknown key, a missing key or a bad value.
A registry ignores an unknown key, and refuses a plugin with a bad value. Correct what the message names.

a.toml: plugin.descripton = "A codec"
$ plugcheck .)");

const Rule kDuplicateRule("duplicate", Severity::kError, R"(
A plugin is shadowed by another of the same name.
The first in the search order wins, even if it is broken. Remove or rename one of the two.

first/a.toml:
second/a.toml:
$ plugcheck first second)");

const Rule kMissingDependencyRule("missing-dependency", Severity::kError, R"(
A plugin depends on one that is not there.
The load or the call would fail. Correct the name, add the plugin, name its directory with `--plugin-path`, or
mark it `optional`.

a.toml: uses.kernal = "*"
$ plugcheck .)");

const Rule kVersionConflictRule("version-conflict", Severity::kError, R"(
A dependency's version is outside the range asked for.
Install a version in the range, or widen the range. An optional dependency counts as absent, which is only a
warning.

a.toml: requires.b = "^2"
b.toml:
$ plugcheck .)");

const Rule kNoProviderRule("no-provider", Severity::kError, R"(
No plugin provides an interface that one depends on.
Add a provider. If your application is the provider, list the interface under `[host]` in the configuration.

a.toml: uses."example.codec/1" = "*"
$ plugcheck .)");

const Rule kUnreachableVariantRule("unreachable-variant", Severity::kWarning, R"(
No CPU would ever get a variant.
A CPU gets the first variant that fits it, so list the most demanding first. Spell flags as `/proc/cpuinfo`
does.

a.toml: variants = [{cpu = ["avx512vnni"], library = "liba.vnni.so"}]
$ plugcheck .)");

Rule RuleOf(lazyplug::manifest::Diagnostic::Kind kind) {
  using Kind = lazyplug::manifest::Diagnostic::Kind;
  if (kind == Kind::kUnreadable) return kUnreadableRule;
  if (kind == Kind::kSyntax) return kSyntaxRule;
  if (kind == Kind::kLimit) return kLimitRule;
  return kSchemaRule;
}

class ManifestChecker {
 public:
  ManifestChecker(const PluginSet& set, Reporter& reporter) : set_(set), reporter_(reporter) {}

  void CheckAlone(const Plugin& plugin) {
    for (const auto& diagnostic : plugin.diagnostics) reporter_.Add(FindingOf(set_, plugin, diagnostic));
    CheckVariants(plugin);
  }

  void ReportMiss(const Plugin& plugin, const Manifest::Dependency& dependency, ErrorCode why_not) {
    if (dependency.optional && why_not != ErrorCode::kVersionConflict) return;
    lazyplug::base::Fault fault = set_.resolver().Explain(plugin, dependency, why_not);
    const auto finding = [&](Rule rule, std::string help) {
      return Finding{rule, std::move(fault.cause), set_.Locate(plugin, dependency.position), std::move(help)};
    };
    if (why_not == ErrorCode::kNoProvider) {
      reporter_.Add(finding(kNoProviderRule,
                            "add a plugin that provides it, or if the application does, list it "
                            "under [host] in plugcheck.toml"));
    } else if (why_not == ErrorCode::kVersionConflict) {
      Finding conflict = finding(kVersionConflictRule, fault.remedy);
      if (const Plugin* found = set_.catalog().Find(dependency.name)) {
        conflict.steps.push_back({set_.Locate(*found, found->manifest.version_position),
                                  Cat(found->name(), " is version ", found->manifest.version)});
      }
      if (dependency.optional) {
        conflict.severity = Severity::kWarning;
        conflict.message += ", so this optional dependency counts as absent";
      }
      reporter_.Add(std::move(conflict));
    } else {
      reporter_.Add(finding(kMissingDependencyRule, HelpForMissing(plugin, dependency.name)));
    }
  }

 private:
  // The search for misspellings stops after this many comparisons in all, so that checking stays linear.
  static constexpr std::size_t kMaxNameComparisons = 1'000'000;

  std::string HelpForMissing(const Plugin& plugin, const std::string& name) {
    const std::string beside = JoinPath(FolderOf(plugin.manifest.file), name + ".toml");
    if (Exists(beside))
      return set_.Spelled(beside) + " is there, but it is no manifest: it has no [plugin] table";
    for (const std::string& directory : default_directories_) {
      if (Exists(JoinPath(directory, name + ".toml")))
        return "a registry's default paths have it; add --plugin-path " + NormalPath(directory);
    }
    const std::string_view near = NearestPlugin(name);
    if (!near.empty() && near != plugin.name()) return Cat("did you mean '", near, "'?");
    return Cat("add ", name, ".toml, name its directory with --plugin-path, or mark it optional");
  }

  std::string_view NearestPlugin(const std::string& name) {
    if (names_.empty()) {
      for (const Plugin* plugin : set_.plugins()) names_.push_back(plugin->name());
    }
    const auto [nearest, is_new] = nearest_.try_emplace(name);
    if (is_new && nearest_.size() * names_.size() <= kMaxNameComparisons) {
      nearest->second = lazyplug::base::Nearest(name, names_);
    }
    return nearest->second;
  }

  void CheckVariants(const Plugin& plugin) {
    reachable_.clear();
    for (const Manifest::Variant& variant : plugin.manifest.variants) {
      const auto report = [&](const std::string& cause, std::string help) {
        reporter_.Add({kUnreachableVariantRule, Cat("no CPU gets ", Quote(variant.library), ": ", cause),
                       set_.Locate(plugin, variant.position), std::move(help)});
      };
      CpuFlags needs;
      bool known = true;
      for (const std::string& flag : variant.cpu) {
        if (const auto found = std::ranges::find(cpu_flags_, flag); found != cpu_flags_.end()) {
          needs.set(found - cpu_flags_.begin());
          continue;
        }
        known = false;
        report(Cat(Quote(flag), " is not a CPU flag that lazyplug knows"),
               lazyplug::base::Suggest(flag, cpu_flags_, "spell it as /proc/cpuinfo does"));
      }
      if (!known) continue;
      const auto winner = std::ranges::find_if(
          reachable_, [&](const auto& earlier) { return (earlier.first & ~needs).none(); });
      if (winner == reachable_.end()) {
        reachable_.emplace_back(needs, &variant);
      } else {
        report(Cat(Quote(winner->second->library), " comes first and needs no other flag"),
               "list the most demanding variant first");
      }
    }
  }

  const PluginSet& set_;
  Reporter& reporter_;
  const std::vector<std::string> default_directories_ = lazyplug::runtime::DefaultDirectories();
  const std::vector<std::string_view> cpu_flags_ = lazyplug::platform::KnownCpuFlags();
  std::vector<std::pair<CpuFlags, const Manifest::Variant*>> reachable_;
  std::vector<std::string_view> names_;
  std::map<std::string, std::string_view> nearest_;
};

}  // namespace

Finding FindingOf(const PluginSet& set, const Plugin& plugin,
                  const lazyplug::manifest::Diagnostic& diagnostic) {
  return {RuleOf(diagnostic.kind), diagnostic.message, set.Locate(plugin, diagnostic.position),
          diagnostic.help};
}

void CheckManifests(const PluginSet& set, const std::vector<Resolved::Miss>& misses, Reporter& reporter) {
  for (Finding& finding : set.EmptyPaths()) reporter.Add(std::move(finding));
  for (Finding& finding : set.EmptyPluginPaths()) reporter.Add(std::move(finding));
  ManifestChecker checker(set, reporter);
  for (const Plugin* plugin : set.plugins()) {
    if (set.IsNamed(*plugin)) checker.CheckAlone(*plugin);
  }
  for (const auto [plugin, dependency, why_not] : misses) {
    if (set.IsNamed(*plugin)) checker.ReportMiss(*plugin, *dependency, why_not);
  }
  for (const auto [hidden, winner] : set.shadowed()) {
    checker.CheckAlone(*hidden);
    reporter.Add({.rule = kDuplicateRule,
                  .message = Cat(Quote(hidden->name()), " is shadowed by ",
                                 winner->is_host ? "the host" : "an earlier plugin", " of the same name"),
                  .location = set.Locate(*hidden, hidden->manifest.name_position),
                  .help = "remove or rename one of the two; the first in the search order wins",
                  .steps = {{set.Locate(*winner, winner->manifest.name_position), "this one wins"}}});
  }
}

}  // namespace plugcheck
