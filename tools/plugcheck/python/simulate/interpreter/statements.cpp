// Assignments and control flow.
#include "plugcheck/python/simulate/interpreter/interpreter.hpp"

namespace plugcheck::python {
namespace {

bool EndsInRaise(const Node& block) { return block.last()->is(NodeKind::kRaise); }

}  // namespace

Interpreter::Flow Interpreter::ExecFrom(const Node* statement) {
  for (; statement != nullptr; statement = statement->next()) {
    if (const Flow flow = Exec(*statement); flow != kNext) return Resume(flow, *statement, statement->next());
  }
  return kNext;
}

Interpreter::Flow Interpreter::Exec(const Node& statement) {
  const Override nesting(machine_.nesting, Deeper());
  switch (statement.kind) {
    case N::kImport:
      ExecImport(statement);
      break;
    case N::kImportFrom:
      ExecImportFrom(statement);
      break;
    case N::kExpression:
    case N::kAssert:
      if (!statement.first()->is(N::kString)) Eval(*statement.first());
      risks_ += statement.is(N::kAssert) ? 1 : 0;
      break;
    case N::kAssign:
    case N::kAugAssign:
    case N::kAnnAssign:
      ExecAssignment(statement);
      break;
    case N::kTypeAlias:
      Store(NameOf(*statement.first()), kUnknown);
      break;
    case N::kDelete:
      for (const Node& target : statement.children()) Assign(target, kUnbound, true);
      break;
    case N::kReturn: {
      const Value value = statement.first() == nullptr ? kNone : Eval(*statement.first());
      frame_->result = frame_->result == kUnbound ? value : Either(values_, frame_->result, value);
      return kReturn;
    }
    case N::kRaise:
      ExecRaise(statement);
      break;
    case N::kBreak:
      return kBreak;
    case N::kContinue:
      return kContinue;
    case N::kIf:
      return ExecIf(statement.first());
    case N::kWhile:
      return ExecWhile(statement);
    case N::kFor:
      return ExecFor(statement);
    case N::kTry:
      return ExecTry(statement);
    case N::kWith:
      return ExecWith(statement);
    case N::kMatch:
      return ExecMatch(statement);
    case N::kFunction:
    case N::kClass:
      ExecDefinition(statement);
      break;
    default:
      break;
  }
  return kNext;
}

void Interpreter::ExecAssignment(const Node& node) {
  const Node& target = *node.first();
  if (node.is(N::kAssign)) {
    const Value value = Eval(*node.last());
    for (const Node* each = &target; each != node.last(); each = each->next()) Assign(*each, value);
  } else if (node.is(N::kAnnAssign)) {
    if (target.next() != node.last()) Assign(target, Eval(*node.last()));
    if (frame_->scope != Frame::Scope::kFunction) EvalAnnotation(*target.next());
  } else {
    const Value old = Eval(target);
    const Value operand = Contents(Eval(*node.last()));
    const bool adds = node.op == TokenKind::kPlusAssign;
    if (values_.Is(old, Kind::kContainer)) {
      Extend(old, adds ? Elements(values_, operand) : kUnknown);
    } else {
      Assign(target, adds ? Arithmetic(values_, TokenKind::kPlus, old, operand) : kUnknown);
    }
  }
}

void Interpreter::Assign(const Node& target, Value value, bool deleting) {
  if (target.is(N::kName)) {
    Store(NameOf(target), value);
  } else if (target.is(N::kAttribute)) {
    SetAttribute(Eval(*target.first()), NameOf(*target.last()), value);
  } else if (target.is(N::kSubscript)) {
    const Value container = Eval(*target.first());
    SetItem(container, Eval(*target.last()), value);
  } else {
    const Value elements = target.is(N::kStarred) ? kUnknown : Elements(values_, Contents(value));
    std::span<const Value> left = elements == kUnknown ? std::span<const Value>() : values_.Items(elements);
    for (const Node& element : target.children()) {
      if (element.is(N::kStarred)) left = {};
      Assign(element, deleting ? kUnbound : left.empty() ? kUnknown : left.front(), deleting);
      if (!left.empty()) left = left.subspan(1);
    }
  }
}

// Runs an `if` from one of its tests, or from its `else`.
Interpreter::Flow Interpreter::ExecIf(const Node* part) {
  const Override nesting(machine_.nesting, Deeper());
  for (; part != nullptr; part = part->next()->next()) {
    if (part->is(N::kBlock)) return ExecFrom(part->first());
    const Value truth = Test(*part);
    const Node& block = *part->next();
    const Node* const rest = block.next();
    if (truth == kTrue) return ExecFrom(block.first());
    if (truth == kFalse) continue;
    // A side that only leads to `raise` is a check that working code passes.
    if (EndsInRaise(block)) {
      ++risks_;
      continue;
    }
    if (rest != nullptr && rest->is(N::kBlock) && EndsInRaise(*rest)) {
      ++risks_;
      return ExecFrom(block.first());
    }
    Arm otherwise;
    if (rest != nullptr)
      otherwise = {.code = rest, .run = [this, rest] { return ExecIf(rest); }, .whole_rest = true};
    const Arm arms[] = {BlockArm(block), otherwise};
    return Fork(*part, arms);
  }
  return kNext;
}

Interpreter::Flow Interpreter::ExecFor(const Node& node) {
  const Node& iterable = node.child(1);
  const Node& body = *iterable.next();
  const Value elements = Elements(values_, Contents(Eval(iterable)));
  Flow exits = 0;
  bool finished = elements != kUnknown;
  if (finished) {
    for (const Value element : values_.Items(elements)) {
      // Once the loop may have been left, one more round in doubt stands for all the rest.
      if (exits != 0 || !HasBudget()) {
        finished = false;
        break;
      }
      Assign(*node.first(), element);
      const Flow flow = ExecFrom(body.first());
      exits = flow & (kBreak | kReturn);
      if (flow == exits) return AfterLoop(body, exits);
    }
  }
  if (!finished) {
    const auto round = [&] {
      Assign(*node.first(), kUnknown);
      return ExecFrom(body.first());
    };
    const Arm arms[] = {{.code = &node, .run = round}, {}};
    exits |= Fork(iterable, arms);
  }
  return AfterLoop(body, exits | kNext);
}

// The first round is run, and stands for all the others.
Interpreter::Flow Interpreter::ExecWhile(const Node& node) {
  const Node& body = node.child(1);
  const Value truth = Test(*node.first());
  if (truth == kFalse) return AfterLoop(body, kNext);
  const Arm arms[] = {BlockArm(body), {}};
  const Flow flow = truth == kTrue ? ExecFrom(body.first()) : Fork(*node.first(), arms);
  if ((flow & (kNext | kContinue)) == 0) return AfterLoop(body, flow);
  Forget(body);
  if (frame_->result != kUnbound) frame_->result = kUnknown;
  return AfterLoop(body, flow | kNext);
}

// `flow` has kNext if the loop may have run to its end, and so reaches its `else`.
Interpreter::Flow Interpreter::AfterLoop(const Node& body, Flow flow) {
  const Flow left = (flow & kReturn) | ((flow & kBreak) != 0 ? kNext : 0);
  if ((flow & kNext) == 0) return left;
  if (body.next() == nullptr) return left | kNext;
  if (left == 0) return ExecFrom(body.next()->first());
  const Arm arms[] = {BlockArm(*body.next()), {.flow = left}};
  return Fork(body, arms);
}

Interpreter::Flow Interpreter::ExecMatch(const Node& node) {
  Eval(*node.first());
  std::vector<Arm> arms(1);
  for (const Node& arm : node.children(1)) {
    const auto run = [this, &arm] {
      for (const Node& part : arm.first()->children()) {
        part.has(Node::kStore) ? Store(NameOf(part), kUnknown) : void(Eval(part));
      }
      Eval(arm.child(1));
      return ExecFrom(arm.last()->first());
    };
    arms.push_back({.code = &arm, .run = run});
  }
  return Fork(*node.first(), arms);
}

}  // namespace plugcheck::python
