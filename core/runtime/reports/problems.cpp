#include "runtime/reports/problems.hpp"

#include <set>

#include "base/text.hpp"
#include "catalog/verdicts.hpp"
#include "runtime/reports/errors.hpp"

namespace lazyplug::runtime {
namespace {

// `place` heads the message.
Problem ProblemOf(Severity severity, const base::Fault& fault, const std::string& place, std::string plugin,
                  std::string file, Position position = {}) {
  return {severity,        fault.code,  std::move(plugin),
          std::move(file), position,    base::Cat(place, place.empty() ? "" : ": ", Describe(fault).message),
          fault.cause,     fault.remedy};
}

void AddOptionProblems(const Options& options, const catalog::Catalog& catalog,
                       std::vector<Problem>& problems) {
  for (const auto& [directory, error] : catalog.unlistable()) {
    const base::Fault fault{ErrorCode::kNotFound, "cannot list this directory: " + error.message(),
                            "correct the search path"};
    problems.push_back(ProblemOf(Severity::kWarning, fault, directory, "", directory));
  }
  auto check = [&](std::string_view option, const std::string& name) {
    if (catalog.Find(name) != nullptr) return;
    const bool part = name.find(':') != std::string::npos;
    const base::Fault fault{
        ErrorCode::kBadOption,
        base::Cat("the option `", option, "` names ", base::Quote(name),
                  part ? ", which is no plugin's name" : ", which is not installed"),
        part ? "name the plugin alone, which stands for its devices' libraries too" : "check its spelling"};
    problems.push_back(ProblemOf(Severity::kWarning, fault, "", name, ""));
  };
  for (const std::string& name : options.disabled) check("disabled", name);
  for (const std::string& name : options.isolated) {
    if (name != "*") check("isolated", name);
  }
  for (const std::string& name : options.only.value_or(std::vector<std::string>())) check("only", name);
  for (const auto& [name, overrides] : options.config) check("config", name);
}

void AddOwnProblems(const catalog::Resolver& resolver, const catalog::Entry& entry,
                    std::vector<Problem>& problems) {
  for (const manifest::Diagnostic& diagnostic : entry.diagnostics)
    problems.push_back(ProblemIn(entry, diagnostic));
  for (const Manifest::Dependency& dependency : entry.manifest.dependencies) {
    const catalog::Resolution resolution = resolver.Resolve(entry, dependency);
    if (resolution.target != nullptr || dependency.optional) continue;
    problems.push_back(ProblemIn(entry, dependency.position,
                                 dependency.eager ? Severity::kError : Severity::kWarning,
                                 resolver.Explain(entry, dependency, resolution.why_not)));
  }
}

}  // namespace

Problem ProblemIn(const catalog::Entry& entry, Position position, Severity severity,
                  const base::Fault& fault) {
  return ProblemOf(severity, fault, catalog::Place(entry, position), entry.name(), entry.manifest.file,
                   position);
}

Problem ProblemIn(const catalog::Entry& entry, const manifest::Diagnostic& diagnostic) {
  const bool newer = diagnostic.kind == manifest::Diagnostic::Kind::kNewerFormat;
  return ProblemIn(entry, diagnostic.position, diagnostic.fatal() ? Severity::kError : Severity::kWarning,
                   {newer ? ErrorCode::kNeedsNewerLazyplug : ErrorCode::kBadManifest, diagnostic.message,
                    diagnostic.help});
}

std::optional<Error> ShortageIn(const catalog::Catalog& catalog) {
  for (const auto& [directory, why] : catalog.unlistable()) {
    if (!platform::IsShortage(why)) continue;
    Error error = Describe(
        base::Shortage(base::Cat("cannot read the manifests in ", directory, " now: ", why.message())));
    error.file = directory;
    return error;
  }
  return std::nullopt;
}

std::vector<Problem> FindProblems(const Options& options, const catalog::Resolver& resolver,
                                  const catalog::Catalog& listing) {
  std::vector<Problem> problems;
  AddOptionProblems(options, listing, problems);
  catalog::Verdicts verdicts(resolver);  // of its own, so that a long look holds no lock
  std::set<const catalog::Obstacle*> cycles;
  for (const catalog::Entry* entry : resolver.catalog().Entries()) {
    if (!resolver.Enabled(entry->name())) continue;
    AddOwnProblems(resolver, *entry, problems);
    const catalog::Obstacle* obstacle = verdicts.Of(*entry).obstacle;
    if (obstacle != nullptr && obstacle->fault.code == ErrorCode::kCycle && cycles.insert(obstacle).second) {
      problems.push_back(
          ProblemIn(*obstacle->culprit, obstacle->position, Severity::kError, obstacle->fault));
      problems.back().chain = obstacle->cycle;
    }
  }
  for (const auto& [hidden, winner] : listing.FindShadowed()) {
    problems.push_back(
        ProblemIn(*hidden, {}, Severity::kWarning,
                  {ErrorCode::kShadowed, base::Cat("it is shadowed by ", winner->manifest.file),
                   "remove one of them, or change the order of the directories"}));
  }
  return problems;
}

}  // namespace lazyplug::runtime
