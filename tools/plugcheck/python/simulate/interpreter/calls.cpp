// Calls made at import time.
#include <algorithm>

#include "plugcheck/python/simulate/interpreter/interpreter.hpp"

namespace plugcheck::python {
namespace {

constexpr int kMaxCallDepth = 24;
constexpr int kMaxRecursion = 3;
// What one call from a module's body may spend before the calls that it makes in turn are left unread.
constexpr std::size_t kMaxCallSteps = 4000;

}  // namespace

Value Interpreter::EvalCall(const Node& node) {
  const Value callee = Eval(*node.first());
  return Call(callee, EvalArguments(node.children(1)), node);
}

Interpreter::Arguments Interpreter::EvalArguments(Node::Range nodes) {
  Arguments arguments;
  for (const Node& node : nodes) {
    if (node.is(N::kKeyword)) {
      arguments.keywords.insert(arguments.keywords.end(), {NameOf(*node.first()), Eval(*node.last())});
    } else if (node.is(N::kStarred)) {
      const bool named = node.op == TokenKind::kDoubleStar;
      const Value contents = Contents(Eval(*node.first()));
      arguments.open |= !values_.Is(contents, named ? Kind::kDict : Kind::kTuple);
      ValueList& list = named ? arguments.keywords : arguments.positional;
      if (!arguments.open)
        list.insert(list.end(), values_.Items(contents).begin(), values_.Items(contents).end());
    } else {
      // A generator that is passed on is most likely consumed.
      const bool generates = node.is(N::kComprehension) && node.op == TokenKind::kLeftParen;
      const Value value = generates ? Maybe(node, [&] { return EvalComprehension(node); }) : Eval(node);
      if (!arguments.open) arguments.positional.push_back(value);
    }
  }
  return arguments;
}

Value Interpreter::Argument(const Arguments& arguments, std::size_t index, std::string_view keyword,
                            Value absent) {
  if (index < arguments.positional.size()) return arguments.positional[index];
  for (std::size_t i = 0; i < arguments.keywords.size(); i += 2) {
    if (arguments.keywords[i] == values_.Name(keyword)) return arguments.keywords[i + 1];
  }
  return arguments.open ? kUnknown : absent;
}

Value Interpreter::Call(Value callee, Arguments arguments, const Node& at) {
  const Override nesting(machine_.nesting, Deeper());
  const Term term = values_[callee];
  if (term.kind == Kind::kBuiltinMethod) return CallMethod(term.a, term.b, arguments, at);
  if (term.kind == Kind::kOutside) {
    const Intrinsic intrinsic = words_.IntrinsicOf(callee);
    if (intrinsic != Intrinsic::kNotIntrinsic) return CallIntrinsic(intrinsic, arguments, at);
    if (term.a == words_.meta_path) machine_.Write(Machine::kCustomFinder, kTrue);
  }
  // Whoever is handed a module's namespace may fill it.
  for (const ValueList* list : {&arguments.positional, &arguments.keywords}) {
    for (const Value argument : *list) {
      const Term passed = values_[argument];
      if (passed.kind == Kind::kGlobals || (passed.kind == Kind::kModule && passed.a == running_))
        Open(passed.a);
    }
  }
  switch (term.kind) {
    case Kind::kFunction:
      return CallFunction(callee, arguments, at);
    case Kind::kMethod:
      arguments.positional.insert(arguments.positional.begin(), term.b);
      return CallFunction(term.a, arguments, at, callee);
    case Kind::kClass: {
      const Value instance = values_.Make({Kind::kInstance, callee});
      // __new__ may return anything, and then __init__ does not run.
      const Value allocate = ClassAttribute(callee, values_.Name("__new__"), callee);
      if (values_.Is(allocate, Kind::kFunction)) {
        arguments.positional.insert(arguments.positional.begin(), callee);
        CallFunction(allocate, arguments, at);
        return kUnknown;
      }
      const Value initialize = ClassAttribute(callee, values_.Name("__init__"), instance);
      if (!values_.Is(initialize, Kind::kMethod)) {  // a dataclass makes its own
        const Value hook = ClassAttribute(callee, values_.Name("__post_init__"), instance);
        if (values_.Is(hook, Kind::kMethod)) Call(hook, {.open = true}, at);
      }
      Call(initialize, std::move(arguments), at);
      return instance;
    }
    case Kind::kInstance: {
      const Value method = ClassAttribute(term.a, values_.Name("__call__"), callee);
      return values_.Is(method, Kind::kMethod) ? Call(method, std::move(arguments), at) : kUnknown;
    }
    case Kind::kOrNone:
      return Call(term.a, std::move(arguments), at);
    case Kind::kWrapped:
      Maybe(at, [&] { return CallFunction(term.a, {.open = true, .resumed = true}, at); });
      return kUnknown;
    case Kind::kModule:
      if (machine_.Read(machine_.module(term.a).open) != kUnbound ||
          machine_.TricksOf(term.a).binds_dynamically)
        return kUnknown;
      return Fail(machine_.MakeException(FaultKind::kNotCallable, term.a, kUnbound, SiteOf(at),
                                         values_.Name("TypeError")),
                  true);
    default:
      return kUnknown;
  }
}

Value Interpreter::CallFunction(Value function, const Arguments& arguments, const Node& at, Value method,
                                bool as_getattr) {
  if (calls_ == kMaxCallDepth || !(HasBudget() || as_getattr)) return kUnknown;
  const Machine::Code& code = machine_.CodeAt(values_[function].a);
  if ((code.node->has(Node::kDeferred) && !arguments.resumed) ||
      std::ranges::count(call_stack_, &code) == kMaxRecursion)
    return kUnknown;

  Frame frame{Frame::Scope::kFunction, code.module, machine_.module(code.module).file->tree()};
  frame.caller = SiteOf(at);
  frame.in_getattr = as_getattr || frame_->in_getattr;
  frame.code = &code;
  frame.method = method;
  BindParameters(frame, function, arguments);

  const Override limit(step_limit_, std::min(step_limit_, steps_ + kMaxCallSteps));
  const Override calls(calls_, calls_ + 1);
  const Override depth(expression_depth_, 0);
  const Entered entered(*this, frame);
  const std::uint32_t risks = risks_;
  call_stack_.push_back(&code);
  const Value exception = Run([&] {
    if (code.node->is(N::kLambda)) {
      frame.result = Eval(*code.node->last());
    } else if ((ExecFrom(code.node->last()->first()) & kNext) != 0) {
      // After an arm that raised or was skipped, reaching the end does not prove None.
      frame.result = frame.result == kUnbound && risks_ == risks ? kNone : kUnknown;
    }
  });
  call_stack_.pop_back();
  if (exception == kUnbound) return frame.result == kUnbound ? kUnknown : frame.result;
  // A function's own `raise` may rest on state that is not tracked, so it counts only where it is expected.
  const bool raised_here =
      FaultOf(exception) == FaultKind::kRaise && values_.Items(values_[exception].d).empty();
  if (raised_here && !IsCaught(values_[exception].b)) return kUnknown;
  throw Raised{exception};
}

void Interpreter::BindParameters(Frame& frame, Value function, const Arguments& arguments) {
  const FunctionOutline& outline = *frame.code->outline;
  const std::span<const Value> defaults = values_.Items(values_[function].c);
  std::span<const Value> positional = arguments.positional;
  ValueList keywords = arguments.keywords;
  std::size_t index = 0;
  std::size_t default_index = 0;
  for (const Node& parameter : frame.code->node->child(frame.code->node->is(N::kLambda) ? 0 : 3).children()) {
    const Symbol name = outline.parameters[index++];
    const Value fallback = parameter.last()->is(N::kEmpty) ? kUnknown : defaults[default_index++];
    Value value = arguments.open ? kUnknown : fallback;
    if (parameter.op == TokenKind::kStar) {
      if (!arguments.open) value = values_.Tuple(positional);
    } else if (parameter.op == TokenKind::kDoubleStar) {
      if (!arguments.open) value = NewContainer(values_.Dict(keywords));
    } else if (!positional.empty() && !parameter.has(Node::kKeywordOnly)) {
      value = positional.front();
      positional = positional.subspan(1);
    } else {
      for (auto keyword = keywords.begin(); keyword != keywords.end(); keyword += 2) {
        if (*keyword != name) continue;
        value = keyword[1];
        keywords.erase(keyword, keyword + 2);
        break;
      }
    }
    frame.variables.emplace_back(name, std::ranges::count(outline.nonlocals, name) == 0 ? value : kUnknown);
  }
  for (const Symbol name : outline.locals) frame.variables.emplace_back(name, kUnbound);
  // The first of a name wins, so captured variables come last.
  const std::span<const Value> captured = values_.Items(values_[function].b);
  for (std::size_t i = 0; i < captured.size(); i += 2)
    frame.variables.emplace_back(captured[i], captured[i + 1]);
  steps_ += frame.variables.size() / 8;
}

}  // namespace plugcheck::python
