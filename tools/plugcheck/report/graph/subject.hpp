#pragma once

#include <string>
#include <vector>

#include "plugcheck/report/graph/dependency_graph.hpp"
#include "plugcheck/support/command.hpp"
#include "plugcheck/support/config.hpp"
#include "plugcheck/support/location.hpp"

namespace plugcheck {

// A place at which an entry eagerly reaches a target.
struct Site {
  Location location;
  std::vector<std::string> chain;  // from the entry to the target, both included
  std::vector<Step> steps = {};    // how the entry gets there, ending with the site itself
};

// A kind of thing that `graph` and `why` can read: manifests, a Python package or a program. Methods throw
// Failure.
class Subject {
 public:
  virtual ~Subject() = default;

  // Options that only this kind needs. They are added to both commands.
  virtual void Declare(Options& /*options*/) {}

  // The first subject to accept a path reads it.
  virtual bool Accepts(const std::string& path) const = 0;

  // What `why` starts from without --entry. Empty if the user must choose.
  virtual std::string DefaultEntry(const std::vector<std::string>& /*paths*/) const { return {}; }

  virtual DependencyGraph ReadGraph(const std::vector<std::string>& paths, const Config& config) = 0;

  // By default, each eager edge of ReadGraph that enters a target, with a shortest chain to it.
  virtual std::vector<Site> FindSites(const std::vector<std::string>& paths, const Config& config,
                                      const std::string& entry, const std::vector<std::string>& targets);
};

}  // namespace plugcheck
