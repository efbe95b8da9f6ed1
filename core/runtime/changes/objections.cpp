#include "runtime/changes/objections.hpp"

#include <map>

#include "base/text.hpp"
#include "manifest/records.hpp"
#include "manifest/signature.hpp"
#include "manifest/types.hpp"

namespace lazyplug::runtime {

std::optional<catalog::Obstacle> FindChangedSignature(const catalog::Entry& old,
                                                      const catalog::Entry& fresh) {
  constexpr const char* kRemedy =
      "keep the function as it was, and add another beside it; or restart the host";
  manifest::Records old_records(old.manifest), fresh_records(fresh.manifest);
  std::map<std::string_view, const Manifest::Function*> functions;
  for (const Manifest::Function& function : fresh.manifest.functions)
    functions.emplace(function.name, &function);
  for (const Manifest::Function& function : old.manifest.functions) {
    const auto was =
        manifest::ParseSignature(function.signature, manifest::Names::kRequired, nullptr, &old_records);
    if (!was) continue;
    if (!functions.contains(function.name)) {
      return catalog::Obstacle{&fresh,
                               {},
                               {ErrorCode::kSignatureMismatch,
                                base::Cat("it no longer has the function '", function.name, "'"), kRemedy}};
    }
    const Manifest::Function& now = *functions.at(function.name);
    const auto is =
        manifest::ParseSignature(now.signature, manifest::Names::kRequired, nullptr, &fresh_records);
    if (is && manifest::Identical(*was, *is)) continue;
    const std::string cause =
        now.signature == function.signature
            ? base::Cat("a record of '", now.name, "' has changed")
            : base::Cat("'", now.name, "' was ", function.signature, ", and is now ", now.signature);
    return catalog::Obstacle{&fresh, now.position, {ErrorCode::kSignatureMismatch, cause, kRemedy}};
  }
  return std::nullopt;
}

std::optional<catalog::Obstacle> FindRefusingDependant(const catalog::Entry& old,
                                                       const catalog::Resolver& before,
                                                       const catalog::Resolver& after,
                                                       std::span<const catalog::Entry* const> dependants) {
  for (const catalog::Entry* dependant : dependants) {
    if (dependant == &old || !before.Enabled(dependant->name())) continue;
    for (const catalog::Dependency& dependency : dependant->manifest.dependencies) {
      if (before.Resolve(*dependant, dependency).target != &old) continue;
      const catalog::Resolution now = after.Resolve(*dependant, dependency);
      if (now.target == nullptr)
        return catalog::Obstacle{dependant, dependency.position,
                                 after.Explain(*dependant, dependency, now.why_not)};
    }
  }
  return std::nullopt;
}

}  // namespace lazyplug::runtime
