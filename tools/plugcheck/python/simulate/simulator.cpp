#include "plugcheck/python/simulate/simulator.hpp"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "graph/reach.hpp"
#include "plugcheck/base/text.hpp"
#include "plugcheck/python/simulate/explain.hpp"
#include "plugcheck/python/simulate/session.hpp"

namespace plugcheck::python {
namespace {

void Doubt(Problem& problem, std::string_view why) {
  problem.effect = Problem::Effect::kUndecided;
  problem.message.insert(0, why);
}

}  // namespace

class Simulator::Impl {
 public:
  Impl(const Package& package, SimulatorOptions options)
      : package_(package),
        options_(std::move(options)),
        main_(package, options_, Machine::Mode::kSpeculative) {}

  Machine& machine() { return main_.machine(); }

  std::vector<Problem> FindProblems(std::string_view module, std::string_view name) {
    const Value exception = main_.Run(module, name);
    std::vector<Problem> problems;
    bool order_is_known = true;
    absl::flat_hash_set<Value> seen;
    for (const Machine::Remark& remark : machine().remarks()) {
      const Term term = machine().values()[remark.remark];
      const Term fault = machine().values()[machine().values()[term.b].a];
      if (!Counts(remark) || !machine().module(fault.b).own || !seen.insert(remark.remark).second) continue;
      order_is_known &= static_cast<FaultKind>(fault.a) != FaultKind::kComputedName;
      // Most remarks come from the parents, and so are the same for many entries.
      auto known = explained_.find({remark.remark, remark.stack});
      if (known == explained_.end())
        known = explained_.emplace(std::pair(remark.remark, remark.stack), ExplainRemark(machine(), remark))
                    .first;
      problems.push_back(known->second);
    }
    if (exception != kUnbound) {
      problems.push_back(ExplainException(machine(), exception));
      if (!order_is_known && problems.back().cause == Problem::Cause::kCycle) {
        Doubt(problems.back(), "unless a computed import changes the order, ");
      }
    } else if (options_.cut.empty() && machine().Read(Machine::kSpeculated) != kUnbound) {
      // What was imported on a guess may have pinned an order that is otherwise not there.
      if (!cautious_)
        cautious_.emplace(package_, SimulatorOptions{options_.python_minor}, Machine::Mode::kCautious);
      if (const Value other = cautious_->Run(module, name); other != kUnbound) {
        Problem problem = ExplainException(cautious_->machine(), other);
        Doubt(problem, "unless a conditional import comes first, ");
        if (problem.cause == Problem::Cause::kCycle) problems.push_back(std::move(problem));
      }
    }
    return problems;
  }

 private:
  bool Counts(const Machine::Remark& remark) {
    const Term term = machine().values()[remark.remark];
    const Certainty certainty = std::max(remark.certainty, static_cast<Certainty>(term.d));
    const auto fault = static_cast<FaultKind>(machine().values()[machine().values()[term.b].a].a);
    return certainty != Certainty::kPossible ||
           (IsCycle(fault) && static_cast<RemarkKind>(term.a) == RemarkKind::kConditional);
  }

  const Package& package_;
  const SimulatorOptions options_;
  Session main_;
  std::optional<Session> cautious_;
  absl::flat_hash_map<std::pair<Value, Value>, Problem> explained_;
};

Simulator::Simulator(const Package& package, SimulatorOptions options)
    : impl_(std::make_unique<Impl>(package, std::move(options))) {}

Simulator::~Simulator() = default;

Outcome Simulator::Run(std::string_view entry) {
  const std::string_view module = entry.substr(0, entry.find(':'));
  Outcome outcome;
  try {
    outcome.problems = impl_->FindProblems(module, entry.substr(std::min(module.size() + 1, entry.size())));
  } catch (const LimitReached& limit) {
    const Module* file = impl_->machine().package().Find(module);
    outcome.problems = {{Problem::Effect::kUndecided,
                         Problem::Cause::kLimit,
                         limit.reason,
                         {file == nullptr ? "" : file->path}}};
  }
  for (const Problem& problem : outcome.problems) {
    const bool raises = problem.effect == Problem::Effect::kRaises;
    if (!raises && (problem.effect == Problem::Effect::kSilent || outcome.verdict != Verdict::kOk)) continue;
    outcome.verdict = raises ? Verdict::kRaises : Verdict::kUnknown;
    outcome.reason =
        Location{problem.location.file, problem.location.line}.ToString() + ": " + problem.message;
  }
  return outcome;
}

std::vector<Import> Simulator::imports() const {
  std::vector<Import> imports;
  absl::flat_hash_set<std::tuple<ModuleId, ModuleId, Value, Certainty>> seen;
  for (const Machine::Edge& edge : impl_->machine().edges()) {
    if (edge.importer != edge.module &&
        seen.emplace(edge.importer, edge.module, edge.site, edge.certainty).second) {
      imports.push_back(ExplainEdge(impl_->machine(), edge));
    }
  }
  return imports;
}

std::vector<Import> Simulator::loaded() const {
  namespace graph = lazyplug::graph;
  Machine& machine = impl_->machine();
  ModuleId count = 1;
  for (const Machine::Edge& edge : machine.edges())
    count = std::max({count, edge.module + 1, edge.importer + 1});

  std::vector<Import> loaded;
  std::vector<bool> listed(count);
  for (const Certainty certainty : {Certainty::kCertain, Certainty::kConditional, Certainty::kPossible}) {
    std::vector<graph::Edge> edges;
    for (const Machine::Edge& edge : machine.edges()) {
      if (edge.certainty <= certainty) edges.push_back({edge.importer, edge.module});
    }
    const graph::Node prompt[] = {kNoModule};
    const graph::Reach reach(graph::Digraph(count, std::move(edges)), prompt);
    for (const Machine::Edge& edge : machine.edges()) {
      if (edge.certainty > certainty || !reach.contains(edge.importer) || listed[edge.module]) continue;
      if (edge.importer != kNoModule && !listed[edge.importer]) continue;
      listed[edge.module] = true;
      const ModuleState& module = machine.module(edge.module);
      if (module.presence != ModuleState::Presence::kCut && machine.Read(module.loaded) == kUnbound)
        continue;  // it failed
      loaded.push_back(ExplainEdge(machine, edge));
      loaded.back().certainty = certainty;
    }
  }
  return loaded;
}

}  // namespace plugcheck::python
