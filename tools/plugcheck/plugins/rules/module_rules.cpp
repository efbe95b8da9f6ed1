#include "plugcheck/plugins/rules/module_rules.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "manifest/records.hpp"
#include "manifest/signature.hpp"
#include "plugcheck/plugins/python_source.hpp"
#include "plugcheck/plugins/rules/code_rules.hpp"
#include "plugcheck/python/package/module_names.hpp"
#include "plugcheck/python/package/written_imports.hpp"
#include "plugcheck/report/file_rules.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck {
namespace {

using lazyplug::Manifest;
using lazyplug::base::Cat;
using lazyplug::base::Quote;
using python::Module;
using python::Timing;
using python::WrittenImport;
using ParameterKind = PythonParameter::Kind;

bool IsPositional(const PythonParameter& parameter) {
  return parameter.kind == ParameterKind::kPositionalOnly || parameter.kind == ParameterKind::kOrdinary;
}

// Why Python would refuse the registry's call, which gives every argument: keyword-only ones by name, and the
// others by position. Empty if it would not.
std::string WhyCallFails(const lazyplug::Signature& signature, const std::vector<PythonParameter>& taken) {
  const auto takes = [&](ParameterKind kind) {
    return std::ranges::count(taken, kind, &PythonParameter::kind) > 0;
  };
  const auto places = static_cast<std::size_t>(std::ranges::count_if(taken, IsPositional));
  std::vector<bool> filled(taken.size());
  for (std::size_t i = 0; i < signature.parameters.size(); ++i) {
    const lazyplug::Parameter& given = signature.parameters[i];
    if (!given.keyword_only) {
      if (i < places) filled[i] = true;
      if (i >= places && !takes(ParameterKind::kMorePositional))
        return Cat("has no positional parameter for '", given.name, "'");
      continue;
    }
    const auto named = std::ranges::find_if(taken, [&](const PythonParameter& each) {
      return each.name == given.name &&
             (each.kind == ParameterKind::kOrdinary || each.kind == ParameterKind::kKeywordOnly);
    });
    if (named == taken.end()) {
      if (!takes(ParameterKind::kMoreKeywords)) return Cat("takes no keyword '", given.name, "'");
    } else if (filled[named - taken.begin()]) {
      return Cat("would get '", given.name, "' both by position and by name");
    } else {
      filled[named - taken.begin()] = true;
    }
  }
  for (std::size_t i = 0; i < taken.size(); ++i) {
    const bool needed = i < places || taken[i].kind == ParameterKind::kKeywordOnly;
    if (needed && !filled[i] && !taken[i].has_default)
      return Cat("needs ", Quote(taken[i].name), ", which the manifest does not give it");
  }
  return "";
}

// The call works, but perhaps with two arguments swapped. A leading underscore marks one that is unused.
std::string FirstOtherName(const lazyplug::Signature& signature, const std::vector<PythonParameter>& taken) {
  for (std::size_t i = 0; i < std::min(signature.parameters.size(), taken.size()); ++i) {
    const lazyplug::Parameter& given = signature.parameters[i];
    if (!given.keyword_only && taken[i].kind == ParameterKind::kOrdinary && taken[i].name != given.name &&
        !taken[i].name.starts_with('_'))
      return Cat("takes ", Quote(taken[i].name), " where the manifest has '", given.name, "'");
  }
  return "";
}

bool Declares(const Plugin& plugin, const Plugin& other, bool eager) {
  return std::ranges::any_of(plugin.manifest.dependencies, [&](const Manifest::Dependency& dependency) {
    return (dependency.eager || !eager) &&
           (dependency.name == other.name() ||
            std::ranges::count(other.manifest.provides, dependency.name, &Manifest::Provided::id) > 0);
  });
}

class ModuleChecker {
 public:
  ModuleChecker(const PluginSet& set, const std::vector<std::string>& search_paths, Reporter& reporter)
      : set_(set), reporter_(reporter), package_({}, {search_paths}), source_(package_) {
    for (const Plugin* plugin : set.plugins()) {
      if (plugin->manifest.python.empty()) continue;
      owners_[plugin->manifest.python].push_back(plugin);
      top_packages_.insert(TopOf(plugin->manifest.python));
    }
  }

  // The imports of a plugin that was not named are read too: they can close a cycle.
  void Check(const Plugin& plugin) {
    const Module* module = package_.Find(plugin.manifest.python);
    if (module != nullptr) CheckImports(plugin, *module);
    if (!set_.IsNamed(plugin)) return;
    ++report_.checked;
    if (module == nullptr) return ReportMissing(plugin);
    if (IsReadable(*module)) CheckFunctions(plugin, *module);
  }

  ModuleReport Finish() { return std::move(report_); }

 private:
  // One module on the way from a plugin's own.
  struct Visit {
    const Module* module;
    bool eager;
    std::size_t previous = 0;
    python::Position position = {};  // of its import, in the previous one
  };

  void ReportMissing(const Plugin& plugin) {
    const std::string& name = plugin.manifest.python;
    if (python::IsStandardModule(name)) return;
    // A package may find its submodules in a way of its own.
    for (std::string_view above = ParentOf(name); !above.empty(); above = ParentOf(above)) {
      const Module* parent = package_.Find(above);
      if (parent != nullptr && source_.MayHookImports(*parent)) return;
    }
    reporter_.Add(
        {kMissingLibraryRule, Cat("the module ", Quote(name), " is not on the search path"),
         set_.Locate(plugin, plugin.manifest.library_position),
         Cat("correct `python`, or name the folder that holds ", Quote(TopOf(name)), " with --search-path")});
  }

  bool IsReadable(const Module& module) {
    const python::Tree* tree = module.tree();
    if (module.kind != Module::Kind::kSource || (tree != nullptr && !tree->error())) return true;
    if (!unreadable_.insert(&module).second) return false;
    if (tree == nullptr) {
      reporter_.Add({kUnreadableRule, module.read_error(), {module.path}});
    } else if (const auto& error = tree->error()) {
      reporter_.Add(
          {error->is_limit ? kLimitRule : kSyntaxRule, error->message, module.LocationOf(error->offset)});
    }
    return false;
  }

  void CheckFunctions(const Plugin& plugin, const Module& module) {
    using Kind = PythonAttribute::Kind;
    lazyplug::manifest::Records records(plugin.manifest);
    for (const Manifest::Function& function : plugin.manifest.functions) {
      const PythonAttribute found = source_.Find(module, function.name);
      const auto report = [&](const std::string& predicate, std::string help, Severity severity) {
        reporter_.Add({.rule = kManifestMismatchRule,
                       .message = Cat(Quote(module.name + "." + function.name), " ", predicate),
                       .location = set_.Locate(plugin, function.position),
                       .help = std::move(help),
                       .steps = {{found.location, found.kind == Kind::kMissing ? "this module lacks it"
                                                                               : "it is defined here"}},
                       .severity = severity});
      };
      if (found.kind == Kind::kMissing || found.kind == Kind::kNotCallable) {
        report(found.kind == Kind::kMissing ? "does not exist" : "is not a function",
               Cat("define the function, or remove [functions.", function.name, "]"), Severity::kError);
      }
      if (found.kind == Kind::kNeverDefined) {
        report("is defined only in code that an import does not run",
               "move it out from under the test of TYPE_CHECKING or __name__", Severity::kError);
      }
      const auto signature = lazyplug::manifest::ParseSignature(
          function.signature, lazyplug::manifest::Names::kRequired, nullptr, &records);
      if ((found.kind != Kind::kFunction && found.kind != Kind::kClass) || !signature) continue;
      if (found.is_deferred && !signature->result.Allows(LAZYPLUG_OBJECT)) {
        report(
            Cat("returns a coroutine or a generator, where the manifest has ", signature->result.ToString()),
            "declare the result as object, or make it a plain function", Severity::kError);
      }
      if (const std::string why = WhyCallFails(*signature, found.parameters); !why.empty()) {
        report(why, "make the two agree; a registry passes every argument, and those after * by name",
               Severity::kError);
      } else if (const std::string other = FirstOtherName(*signature, found.parameters); !other.empty()) {
        report(other, "a registry passes it by position; give the two the same names, in the same order",
               Severity::kWarning);
      }
    }
  }

  // The plugins whose module is this one, or the nearest package above it.
  const std::vector<const Plugin*>* OwnersOf(std::string_view name) const {
    for (; !name.empty(); name = ParentOf(name)) {
      if (const auto found = owners_.find(name); found != owners_.end()) return &found->second;
    }
    return nullptr;
  }

  const std::vector<WrittenImport>& ImportsOf(const Module& module) {
    const auto [found, is_new] = imports_.try_emplace(&module);
    if (is_new && module.tree() != nullptr)
      found->second = FindWrittenImports(package_, module, *module.tree());
    return found->second;
  }

  // Goes through the plugin's modules and their helpers, first by the imports that run at once.
  void CheckImports(const Plugin& plugin, const Module& start) {
    std::vector<Visit> visits = {{&start, true}};
    std::set<const Module*> seen = {&start};
    std::set<const Plugin*> reported;
    for (const bool eager : {true, false}) {
      for (std::size_t at = 0; at < visits.size(); ++at) {
        const Module& importer = *visits[at].module;
        // Nothing says that the plugin ever calls a helper's function.
        const Timing latest =
            !eager && IsWithin(importer.name, start.name) ? Timing::kInFunction : Timing::kAtImport;
        for (const WrittenImport& import : ImportsOf(importer)) {
          if (import.timing > latest || IsWithin(start.name, import.name)) continue;
          const Visit visit{import.module, eager, at, import.position};
          const auto* owners = OwnersOf(import.name);
          if (owners != nullptr && !IsWithin(start.name, owners->front()->manifest.python)) {
            const auto declared = [&](const Plugin* other) { return Declares(plugin, *other, eager); };
            if (std::ranges::none_of(*owners, declared) && reported.insert(owners->front()).second)
              ReportImport(plugin, *owners->front(), import.name, visit, visits);
          } else if (import.module != nullptr && top_packages_.contains(TopOf(import.name)) &&
                     seen.insert(import.module).second) {
            visits.push_back(visit);
          }
        }
      }
    }
  }

  void ReportImport(const Plugin& plugin, const Plugin& other, const std::string& imported, const Visit& last,
                    const std::vector<Visit>& visits) {
    (last.eager ? report_.hidden_eager_edges : report_.hidden_lazy_edges)
        .push_back({&plugin, &other,
                    last.eager ? PluginEdge::Kind::kImports : PluginEdge::Kind::kImportsLater,
                    plugin.manifest.library_position});
    if (!set_.IsNamed(plugin)) return;
    constexpr std::size_t kMaxSteps = 32;
    std::vector<Step> steps;
    for (const Visit* visit = &last; visit != visits.data() && steps.size() < kMaxSteps;
         visit = &visits[visit->previous]) {
      const Module& importer = *visits[visit->previous].module;
      steps.push_back({importer.LocationOf(visit->position),
                       Cat(importer.name, " imports ", visit == &last ? imported : visit->module->name)});
    }
    std::ranges::reverse(steps);
    reporter_.Add(
        {.rule = kHiddenEdgeRule,
         .message = Cat("'", plugin.name(), "' imports the module of the plugin '", other.name(),
                        last.eager ? "' as it loads, and does not require it" : "', and does not declare it"),
         .location = set_.Locate(plugin, plugin.manifest.library_position),
         .help = last.eager ? Cat("add ", other.name(),
                                  " to [requires]; or to [uses], and call it through the registry")
                            : Cat("add ", other.name(), " to [uses]"),
         .steps = std::move(steps)});
  }

  const PluginSet& set_;
  Reporter& reporter_;
  const python::Package package_;
  PythonSource source_;
  std::map<std::string_view, std::vector<const Plugin*>> owners_;  // by module
  std::set<std::string_view> top_packages_;  // that hold a plugin. No other, such as torch, is read.
  std::map<const Module*, std::vector<WrittenImport>> imports_;
  std::set<const Module*> unreadable_;
  ModuleReport report_;
};

}  // namespace

ModuleReport CheckModules(const PluginSet& set, const std::vector<std::string>& search_paths,
                          Reporter& reporter) {
  ModuleChecker checker(set, search_paths, reporter);
  for (const Plugin* plugin : set.plugins()) {
    if (!plugin->manifest.python.empty() && plugin->fatal() == nullptr) checker.Check(*plugin);
  }
  return checker.Finish();
}

}  // namespace plugcheck
