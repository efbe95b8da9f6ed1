#include <algorithm>
#include <lazyplug/registry.hpp>
#include <set>

#include "base/text.hpp"
#include "catalog/verdicts.hpp"
#include "runtime/core.hpp"

namespace lazyplug {
namespace {

Problem ProblemIn(const catalog::Entry& entry, Position position, Severity severity,
                  const base::Fault& fault) {
  return {severity,
          fault.code,
          entry.name(),
          entry.manifest.file,
          position,
          base::Cat(catalog::Place(entry, position), ": ", fault.cause, "\n  remedy: ", fault.remedy)};
}

void AddOptionProblems(const runtime::Core& core, std::vector<Problem>& problems) {
  for (const auto& [directory, error] : core.catalog.unlistable()) {
    problems.push_back({Severity::kWarning,
                        ErrorCode::kNotFound,
                        "",
                        directory,
                        {},
                        base::Cat(directory, ": cannot list this directory: ", base::ErrnoText(error),
                                  "\n  remedy: correct the search path")});
  }
  auto check = [&](std::string_view option, const std::string& name) {
    if (core.catalog.Find(name) != nullptr) return;
    problems.push_back({Severity::kWarning,
                        ErrorCode::kBadOption,
                        name,
                        "",
                        {},
                        base::Cat("the option `", option, "` names ", base::Quote(name),
                                  ", which is not installed\n  remedy: check its spelling")});
  };
  for (const std::string& name : core.options.disabled) check("disabled", name);
  for (const std::string& name : core.options.only.value_or(std::vector<std::string>())) check("only", name);
  for (const auto& [name, overrides] : core.options.config) check("config", name);
}

void AddOwnProblems(const catalog::Resolver& resolver, const catalog::Entry& entry,
                    std::vector<Problem>& problems) {
  for (const manifest::Diagnostic& diagnostic : entry.diagnostics) {
    const bool newer = diagnostic.kind == manifest::Diagnostic::Kind::kNewerFormat;
    problems.push_back(ProblemIn(entry, diagnostic.position,
                                 diagnostic.fatal() ? Severity::kError : Severity::kWarning,
                                 {newer ? ErrorCode::kNeedsNewerLazyplug : ErrorCode::kBadManifest,
                                  diagnostic.message, diagnostic.help}));
  }
  for (const Manifest::Dependency& dependency : entry.manifest.dependencies) {
    const catalog::Resolution resolution = resolver.Resolve(entry, dependency);
    if (resolution.target != nullptr || dependency.optional) continue;
    problems.push_back(ProblemIn(entry, dependency.position,
                                 dependency.eager ? Severity::kError : Severity::kWarning,
                                 resolver.Explain(entry, dependency, resolution.why_not)));
  }
}

}  // namespace

// Root causes only: a plugin that is ruled out by another's problem has none of its own.
std::vector<Problem> Registry::Problems() const {
  const runtime::Core& core = lease_->core();
  std::vector<Problem> problems;
  AddOptionProblems(core, problems);
  catalog::Verdicts verdicts(core.resolver);  // of its own, so that a long look holds no lock
  std::set<const catalog::Obstacle*> cycles;
  for (const catalog::Entry* entry : core.catalog.Entries()) {
    if (!core.resolver.Enabled(entry->name())) continue;
    AddOwnProblems(core.resolver, *entry, problems);
    const catalog::Obstacle* obstacle = verdicts.Of(*entry).obstacle;
    if (obstacle != nullptr && obstacle->fault.code == ErrorCode::kCycle && cycles.insert(obstacle).second) {
      problems.push_back(
          ProblemIn(*obstacle->culprit, obstacle->position, Severity::kError, obstacle->fault));
    }
  }
  for (const auto& [hidden, winner] : core.catalog.FindShadowed()) {
    problems.push_back(
        ProblemIn(*hidden, {}, Severity::kWarning,
                  {ErrorCode::kShadowed, base::Cat("it is shadowed by ", winner->manifest.file),
                   "remove one of them, or change the order of the directories"}));
  }
  return problems;
}

}  // namespace lazyplug
