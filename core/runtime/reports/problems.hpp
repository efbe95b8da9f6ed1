#pragma once

#include <lazyplug/registry.hpp>
#include <vector>

#include "catalog/resolver.hpp"

namespace lazyplug::runtime {

Problem ProblemIn(const catalog::Entry& entry, Position position, Severity severity,
                  const base::Fault& fault);
Problem ProblemIn(const catalog::Entry& entry, const manifest::Diagnostic& diagnostic);

// Root causes only: a plugin that is ruled out by another's problem has none of its own. `listing` is the
// latest reading of the directories themselves.
std::vector<Problem> FindProblems(const Options& options, const catalog::Resolver& resolver,
                                  const catalog::Catalog& listing);

// A catalog that took a passing shortage for broken or missing manifests would stay wrong.
std::optional<Error> ShortageIn(const catalog::Catalog& catalog);

}  // namespace lazyplug::runtime
