// Expressions, in Python's order of evaluation.
#include <charconv>

#include "plugcheck/python/simulate/interpreter/interpreter.hpp"
#include "plugcheck/python/syntax/import_statements.hpp"

namespace plugcheck::python {
namespace {

// A long chain such as a + b + ... is a deep tree. Its far end is left unread.
constexpr int kMaxEvaluatedDepth = 150;

}  // namespace

Value Interpreter::Eval(const Node& node) {
  if (expression_depth_ == kMaxEvaluatedDepth) return kUnknown;
  const Override depth(expression_depth_, expression_depth_ + 1);
  const Override nesting(machine_.nesting, Deeper());
  const Value value = EvalNode(node);
  const bool may_raise =
      node.is(N::kCall) || node.is(N::kAttribute) || node.is(N::kSubscript) || node.is(N::kBinary);
  const bool is_unread =
      values_.Is(value, Kind::kOutside) && words_.IntrinsicOf(value) == Intrinsic::kNotIntrinsic;
  if (may_raise && (value == kUnknown || is_unread)) ++risks_;
  return value;
}

Value Interpreter::EvalNode(const Node& node) {
  switch (node.kind) {
    case N::kName:
      return Load(node);
    case N::kNumber: {
      const std::string_view text = frame_->tree->Text(node);
      std::int32_t number = 0;
      const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
      return error == std::errc() && end == text.data() + text.size() ? values_.Int(number) : kUnknown;
    }
    case N::kConstant:
      return node.op == TokenKind::kEllipsis ? kUnknown
             : node.op == TokenKind::kNone   ? kNone
                                             : Bool(node.op == TokenKind::kTrue);
    case N::kString:
    case N::kFormatString:
    case N::kFormatText:
    case N::kFormatField:
    case N::kConcatenation:
      return EvalText(node);
    case N::kAttribute:
      return GetAttribute(Eval(*node.first()), NameOf(*node.last()), *node.last());
    case N::kSubscript:
      return EvalSubscript(node);
    case N::kCall:
      return EvalCall(node);
    case N::kTuple:
    case N::kList:
    case N::kSet:
    case N::kDict:
      return EvalDisplay(node);
    case N::kComprehension:
      if (node.op != TokenKind::kLeftParen) return EvalComprehension(node);
      Eval(node.child(1).child(1));  // all that a generator does until it is consumed
      return kUnknown;
    case N::kUnary: {
      if (node.op == TokenKind::kNot) return Not(Test(*node.first()));
      const Value operand = Eval(*node.first());
      const bool negates = node.op == TokenKind::kMinus && values_.Is(operand, Kind::kInt);
      return negates ? values_.Int(-std::int64_t{values_.Number(operand)}) : kUnknown;
    }
    case N::kBinary:
      return EvalBinary(node);
    case N::kConditional:
      return EvalConditional(node);
    case N::kLambda:
      return MakeFunction(node);
    case N::kNamed: {
      const Value value = Eval(*node.last());
      Frame* frame = frame_;
      while (frame->scope == Frame::Scope::kInline) frame = frame->outer;
      Store(NameOf(*node.first()), value, frame);
      return value;
    }
    default:
      for (const Node& child : node.children()) Eval(child);
      return kUnknown;
  }
}

// kTrue, kFalse or kUnknown.
Value Interpreter::Test(const Node& node) {
  if (node.is(N::kBinary) && (node.op == TokenKind::kAnd || node.op == TokenKind::kOr) &&
      expression_depth_ < kMaxEvaluatedDepth) {
    // Unlike its value, the truth of `unknown and False` is known.
    const Override depth(expression_depth_, expression_depth_ + 1);
    const Override nesting(machine_.nesting, Deeper());
    const Value decisive = Bool(node.op == TokenKind::kOr);
    const Value left = Test(*node.first());
    if (left != kUnknown) return left == decisive ? left : Test(*node.last());
    if (IsTypeChecking(*frame_->tree, *node.last())) return decisive == kFalse ? kFalse : kUnknown;
    return Maybe(*node.first(), [&] { return Test(*node.last()); }) == decisive ? decisive : kUnknown;
  }
  const Value truth = TruthOf(values_, Contents(Eval(node)));
  return truth == kUnknown && IsTypeChecking(*frame_->tree, node) ? kFalse : truth;
}

Value Interpreter::EvalBinary(const Node& node) {
  using T = TokenKind;
  const Value left = Eval(*node.first());
  if (node.op == T::kAnd || node.op == T::kOr) {
    const Value truth = TruthOf(values_, Contents(left));
    if (truth != kUnknown) return truth == Bool(node.op == T::kOr) ? left : Eval(*node.last());
    Maybe(*node.first(), [&] { return Eval(*node.last()); });
    return kUnknown;
  }
  if (node.has(Node::kChained)) {
    if (left == kFalse) return kFalse;
    const Value right = Eval(*node.last());
    // The middle operand is needed again, so it must be free of effects.
    const Node& middle = *node.first()->last();
    if (left != kTrue || middle.subtree().size() > 3 || middle.is(N::kCall)) return kUnknown;
    return Compare(values_, node.op, Contents(Eval(middle)), Contents(right));
  }
  const Value right = Eval(*node.last());
  if (node.op == T::kIn || node.op == T::kNotIn)
    return node.op == T::kIn ? HasItem(right, left) : Not(HasItem(right, left));
  if (node.op == T::kIs || node.op == T::kIsNot) {
    if (values_.Is(left, Kind::kContainer) && right == kNone) return Bool(node.op == T::kIsNot);
    return Compare(values_, node.op, left, right);
  }
  if (node.op >= T::kLess && node.op <= T::kNotEqual)
    return Compare(values_, node.op, Contents(left), Contents(right));
  if (node.op != T::kPlus && node.op != T::kPercent) return kUnknown;
  const Value result = Arithmetic(values_, node.op, Contents(left), Contents(right));
  return values_.Is(left, Kind::kContainer) ? NewContainer(result) : result;
}

Value Interpreter::EvalConditional(const Node& node) {
  const Node& test = node.child(1);
  const Value truth = Test(test);
  if (truth != kUnknown) return Eval(truth == kTrue ? *node.first() : *node.last());
  const Value first = Maybe(test, [&] { return Eval(*node.first()); });
  return Either(values_, first, Maybe(test, [&] { return Eval(*node.last()); }));
}

Value Interpreter::EvalText(const Node& node) {
  if (node.is(N::kString) || node.is(N::kFormatText)) {
    const auto text =
        node.end - node.begin > kMaxStringLength ? std::nullopt : frame_->tree->StringValue(node);
    return text ? values_.String(*text) : kUnknown;
  }
  Value text = values_.Name("");
  for (const Node& part : node.children()) text = Concatenate(values_, text, Eval(part));
  return node.has(Node::kConverted) ? kUnknown : text;
}

Value Interpreter::EvalDisplay(const Node& node) {
  const bool is_dict = node.is(N::kDict);
  ValueList items;
  bool known = true;
  for (const Node& element : node.children()) {
    if (element.is(N::kPair)) {
      items.push_back(Eval(*element.first()));
      items.push_back(Eval(*element.last()));
    } else if (element.is(N::kStarred)) {
      const Value contents = Contents(Eval(*element.first()));
      const Value more = is_dict ? contents : Elements(values_, contents);
      known &= values_.Is(more, is_dict ? Kind::kDict : Kind::kTuple) && items.size() <= kMaxItems;
      if (known) items.insert(items.end(), values_.Items(more).begin(), values_.Items(more).end());
    } else {
      items.push_back(Eval(element));
    }
  }
  const Value contents = !known ? kUnknown : is_dict ? values_.Dict(items) : values_.Tuple(items);
  return node.is(N::kTuple) ? contents : NewContainer(contents);
}

Value Interpreter::EvalSubscript(const Node& node) {
  const Value object = Eval(*node.first());
  const Node& index = *node.last();
  if (!index.is(N::kSlice)) return GetItem(object, Eval(index), node);
  ValueList bounds;
  for (const Node& bound : index.children()) bounds.push_back(bound.is(N::kEmpty) ? kNone : Eval(bound));
  const Value part = bounds.size() == 2 ? Slice(values_, Contents(object), bounds[0], bounds[1]) : kUnknown;
  return values_.Is(object, Kind::kContainer) ? NewContainer(part) : part;
}

Value Interpreter::EvalComprehension(const Node& node) {
  const Node& element = *node.first();
  const Value iterable = Eval(element.next()->child(1));
  Frame frame{Frame::Scope::kInline, frame_->module, frame_->tree, frame_};
  const Entered entered(*this, frame);
  std::vector<Value> items;
  if (!RunClauses(element, element.next(), iterable, items) || element.is(N::kStarred)) return kUnknown;
  return NewContainer(element.is(N::kPair) ? values_.Dict(items) : values_.Tuple(items));
}

// False if the items are not all known.
bool Interpreter::RunClauses(const Node& element, const Node* clause, Value iterable,
                             std::vector<Value>& items) {
  const Override nesting(machine_.nesting, Deeper());
  const auto produce = [&] {
    if (const Node* inner = clause->next()) return RunClauses(element, inner, Eval(inner->child(1)), items);
    if (element.is(N::kPair)) items.push_back(Eval(*element.first()));
    items.push_back(Eval(element.is(N::kPair) ? *element.last() : element));
    return true;
  };
  const auto round = [&](Value item) {
    Assign(*clause->first(), item);
    for (const Node& condition : clause->children(2)) {
      const Value truth = Test(condition);
      if (truth == kUnknown) Maybe(condition, [&] { return Bool(produce()); });
      if (truth != kTrue) return truth == kFalse;
    }
    return produce();
  };
  const Value elements = Elements(values_, Contents(iterable));
  if (elements == kUnknown) {
    Maybe(*clause, [&] { return Bool(round(kUnknown)); });
    return false;
  }
  bool known = true;
  for (const Value item : values_.Items(elements)) {
    if (!HasBudget()) return false;
    known &= round(item);
  }
  return known;
}

}  // namespace plugcheck::python
