#include "plugcheck/python/simulate/simulator.hpp"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <future>
#include <map>
#include <optional>
#include <utility>

#include "graph/reach.hpp"
#include "plugcheck/platform/stack.hpp"
#include "plugcheck/python/simulate/explain.hpp"
#include "plugcheck/python/simulate/session.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck::python {

namespace {

void Doubt(Problem& problem, std::string_view why) {
  problem.effect = Problem::Effect::kUndecided;
  problem.message.insert(0, why);
}

// What was imported on a guess may have pinned a safe order. This is the cycle that raises without it.
std::optional<Problem> FindHiddenCycle(Session& cautious, std::string_view entry) {
  try {
    const Value exception = cautious.Run(entry);
    if (exception == kUnbound) return std::nullopt;
    Problem problem = ExplainException(cautious.machine(), exception);
    Doubt(problem, "unless a conditional import comes first, ");
    return problem.cause == Problem::Cause::kCycle ? std::optional(problem) : std::nullopt;
  } catch (const LimitReached&) {
    return std::nullopt;
  }
}

// The problem that decides the verdict, or null if that is kOk.
const Problem* Decisive(const std::vector<const Problem*>& problems) {
  if (!problems.empty() && problems.back()->effect == Problem::Effect::kRaises) return problems.back();
  const auto found = std::ranges::find(problems, Problem::Effect::kUndecided, &Problem::effect);
  return found == problems.end() ? nullptr : *found;
}

Verdict VerdictOf(const Problem* decisive) {
  if (decisive == nullptr) return Verdict::kOk;
  return decisive->effect == Problem::Effect::kRaises ? Verdict::kRaises : Verdict::kUnknown;
}

}  // namespace

// An entry runs with the code behind undecided conditions and, if that imported anything, again without it.
class Simulator::Impl {
 public:
  struct Result {
    std::vector<const Problem*> problems;  // they live as long as this class
    bool needs_cautious_run = false;
  };

  Impl(const Package& package, const SimulatorOptions& options)
      : speculative_(package, options, Machine::Mode::kSpeculative),
        cautious_(package, {options.python_minor, options.exact_version}, Machine::Mode::kCautious) {}

  Machine& machine() { return speculative_.machine(); }
  Session& speculative() { return speculative_; }
  Session& cautious() { return cautious_; }

  Result Run(std::string_view entry) {
    try {
      return Collect(speculative_.Run(entry));
    } catch (const LimitReached& limit) {
      const Module* file = machine().package().Find(entry.substr(0, entry.find(':')));
      return {{&limits_.emplace_back(Problem{Problem::Effect::kUndecided,
                                             Problem::Cause::kLimit,
                                             limit.reason,
                                             {file == nullptr ? "" : file->path}})}};
    }
  }

 private:
  Result Collect(Value exception) {
    const Values& values = machine().values();
    Result result;
    bool order_is_known = true;
    absl::flat_hash_set<Value> seen;
    for (const Machine::Remark& remark : machine().remarks()) {
      const Term term = values[remark.remark];
      const Term fault = values[values[term.b].a];
      const auto kind = static_cast<FaultKind>(fault.a);
      // Of code that a function merely may run, only a cycle that would raise is worth a word.
      const bool remote = std::max(remark.certainty, static_cast<Certainty>(term.d)) == Certainty::kPossible;
      const bool unread =
          kind == FaultKind::kUnparsed && static_cast<RemarkKind>(term.a) == RemarkKind::kUnsure;
      if (remote && !unread &&
          !(IsCycle(kind) && static_cast<RemarkKind>(term.a) == RemarkKind::kConditional))
        continue;
      if (!machine().module(fault.b).own || !seen.insert(remark.remark).second) continue;
      order_is_known &= kind != FaultKind::kComputedName;
      // Most remarks come from the parents, and so are the same for many entries.
      std::optional<Problem>& problem = explained_[{remark.remark, remark.stack}];
      if (!problem) problem = ExplainRemark(machine(), remark);
      // A module that probes its own namespace expects either answer.
      if (problem->effect != Problem::Effect::kSilent || problem->cycle.size() > 1)
        result.problems.push_back(&*problem);
    }
    if (exception == kUnbound) {
      result.needs_cautious_run =
          machine().options().cut.empty() && machine().Read(Machine::kSpeculated) != kUnbound;
      return result;
    }
    std::optional<Problem>& problem = explained_[{exception, order_is_known ? kTrue : kFalse}];
    if (!problem) {
      problem = ExplainException(machine(), exception);
      if (!order_is_known && problem->cause == Problem::Cause::kCycle)
        Doubt(*problem, "unless a computed import changes the order, ");
    }
    result.problems.push_back(&*problem);
    return result;
  }

  Session speculative_;
  Session cautious_;
  std::map<std::pair<Value, Value>, std::optional<Problem>> explained_;
  std::deque<Problem> limits_;
};

Simulator::Simulator(const Package& package, const SimulatorOptions& options)
    : impl_(std::make_unique<Impl>(package, options)) {}

Simulator::~Simulator() = default;

Outcome Simulator::Run(std::string_view entry) {
  Impl::Result result = impl_->Run(entry);
  const auto hidden = result.needs_cautious_run ? FindHiddenCycle(impl_->cautious(), entry) : std::nullopt;
  if (hidden) result.problems.push_back(&*hidden);
  const Problem* decisive = Decisive(result.problems);
  Outcome outcome{VerdictOf(decisive)};
  if (decisive != nullptr)
    outcome.reason =
        Location{decisive->location.file, decisive->location.line}.ToString() + ": " + decisive->message;
  for (const Problem* problem : result.problems) outcome.problems.push_back(*problem);
  return outcome;
}

Survey Simulator::RunAll(const std::vector<std::string>& entries) {
  std::vector<std::optional<Problem>> hidden(entries.size());
  std::vector<Impl::Result> results(entries.size());
  // std::async makes do without a thread if it must.
  std::future<void> second = std::async(platform::WithUsualStack, [&] {
    impl_->cautious().ForEach(
        entries.size(), [&](std::size_t i) { hidden[i] = FindHiddenCycle(impl_->cautious(), entries[i]); });
  });
  impl_->speculative().ForEach(entries.size(), [&](std::size_t i) { results[i] = impl_->Run(entries[i]); });
  second.get();

  Survey survey;
  absl::flat_hash_map<const Problem*, std::size_t> positions;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (results[i].needs_cautious_run && hidden[i]) results[i].problems.push_back(&*hidden[i]);
    survey.verdicts.push_back(VerdictOf(Decisive(results[i].problems)));
    for (const Problem* problem : results[i].problems) {
      const auto [found, is_new] = positions.try_emplace(problem, survey.problems.size());
      if (is_new) survey.problems.push_back({*problem, {}});
      survey.problems[found->second].second.emplace_back(entries[i]);
    }
  }
  return survey;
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

bool Simulator::HasLoaded(std::string_view module) const try {
  Machine& machine = impl_->machine();
  return machine.Read(machine.module(machine.ModuleNamed(module)).loaded) != kUnbound;
} catch (const LimitReached&) {
  return false;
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
