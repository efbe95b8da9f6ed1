// Conditions that cannot be decided: each side runs from the same variables, and the results are merged.
#include <algorithm>

#include "plugcheck/python/simulate/interpreter/interpreter.hpp"
#include "plugcheck/python/syntax/bindings.hpp"

namespace plugcheck::python {
namespace {

// Code behind more undecided conditions than this, inside functions, is too unlikely to run to be followed.
constexpr int kMaxDoubtsInFunctions = 2;

}  // namespace

Interpreter::Arm Interpreter::BlockArm(const Node& block) {
  return {.code = &block, .run = [this, &block] { return ExecFrom(block.first()); }};
}

Interpreter::Flow Interpreter::Fork(const Node& condition, std::span<const Arm> arms) {
  struct Merged {
    Place place;
    Value before;
    Value after = kUnbound;
    int arms = 0;  // how many of the surviving arms assign it
    const Arm* last_arm = nullptr;
  };
  std::vector<Merged> merged;
  absl::flat_hash_map<std::pair<Frame*, std::uint32_t>, std::size_t> positions;
  const std::size_t start = changes_.size();
  Flow flow = 0;
  int survivors = 0;
  for (const Arm& arm : arms) {
    const Flow arm_flow = arm.run ? RunArm(condition, arm) : arm.flow;
    flow |= arm_flow;
    survivors += arm_flow != 0 ? 1 : 0;
    const Override unlogged(doubt_.frame_depth, -1);
    for (std::size_t i = start; i < changes_.size(); ++i) {
      const auto [place, before] = changes_[i];
      const auto [found, is_new] = positions.try_emplace({place.frame, place.index}, merged.size());
      Merged& variable = is_new ? merged.emplace_back(Merged{place, before}) : merged[found->second];
      if (std::exchange(variable.last_arm, &arm) == &arm) continue;
      if (arm_flow != 0)
        variable.after = variable.arms++ == 0 ? Get(place) : Either(values_, variable.after, Get(place));
      Put(place, variable.before);
    }
    changes_.resize(start);
  }
  for (const Merged& variable : merged) {
    if (variable.arms == 0) continue;
    Put(variable.place,
        variable.arms == survivors ? variable.after : Either(values_, variable.after, variable.before));
  }
  return flow == 0 ? kNext : flow;
}

// 0 if the arm raises.
Interpreter::Flow Interpreter::RunArm(const Node& condition, const Arm& arm) {
  const Certainty certainty = InFunction() ? Certainty::kPossible : Certainty::kConditional;
  const Override doubt(doubt_, {std::max(doubt_.certainty, certainty),
                                doubt_.in_functions + (InFunction() ? 1 : 0), frame_->depth});
  const bool skipped =
      machine_.mode() == Machine::Mode::kCautious || doubt_.in_functions > kMaxDoubtsInFunctions;
  if (skipped && !arm.likely) return SkipArm(arm);
  try {
    return arm.run();
  } catch (const Raised& raised) {
    ++risks_;
    const bool on_purpose = FaultOf(raised.exception) == FaultKind::kRaise;
    if (!on_purpose && !IsCaught(values_[raised.exception].b)) {
      Remark(RemarkKind::kConditional, raised.exception, SiteOf(condition));
    }
    return 0;
  }
}

Interpreter::Flow Interpreter::SkipArm(const Arm& arm) {
  ++risks_;
  Flow flow = kNext;
  for (const Node* code = arm.code; code != nullptr; code = arm.whole_rest ? code->next() : nullptr) {
    const std::span<const Node> nodes = code->subtree();
    steps_ += nodes.size() / 16;
    Forget(*code);
    constexpr std::uint32_t kNoLoop = UINT32_MAX;
    std::uint32_t loop_start = kNoLoop;  // of a loop within the code, whose `break` stays inside
    for (std::size_t left = nodes.size(); left > 0; --left) {
      const Node& node = nodes[left - 1];
      if (node.is(N::kFunction)) left -= node.subtree().size() - 1;
      if (node.is(N::kReturn)) flow |= kReturn;
      if (node.end <= loop_start) loop_start = kNoLoop;
      if (node.is(N::kFor) || node.is(N::kWhile)) loop_start = std::min(loop_start, node.begin);
      if (loop_start == kNoLoop) flow |= node.is(N::kBreak) ? kBreak : node.is(N::kContinue) ? kContinue : 0;
    }
  }
  if ((flow & kReturn) != 0) frame_->result = kUnknown;
  return flow;
}

// Goes on with `rest` after a statement that may have left the block.
Interpreter::Flow Interpreter::Resume(Flow flow, const Node& exit, const Node* rest) {
  if ((flow & kNext) == 0 || rest == nullptr) return flow;
  const Arm arms[] = {{.code = rest, .run = [this, rest] { return ExecFrom(rest); }, .whole_rest = true},
                      {.flow = flow & ~kNext}};
  return Fork(exit, arms);
}

Value Interpreter::Maybe(const Node& condition, absl::FunctionRef<Value()> compute) {
  Value value = kUnknown;
  const auto run = [&] {
    value = compute();
    return kNext;
  };
  const Arm arms[] = {{.run = run}, {}};
  Fork(condition, arms);
  return value;
}

// Makes whatever the code may bind unknown.
void Interpreter::Forget(const Node& code) {
  for (const Binding& binding : FindBindings(*frame_->tree, code)) {
    binding.node->is(N::kWildcard) ? Open(frame_->module) : Store(values_.Name(binding.name), kUnknown);
  }
}

void Interpreter::Remark(RemarkKind kind, Value exception, Value site) {
  machine_.Report(values_.Make({Kind::kRemark, static_cast<std::uint32_t>(kind), exception, site,
                                static_cast<std::uint32_t>(doubt_.certainty)}));
}

}  // namespace plugcheck::python
