// Raising and catching. Handlers are matched by the names of their types.
#include <algorithm>
#include <cctype>

#include "plugcheck/python/simulate/interpreter/interpreter.hpp"

namespace plugcheck::python {
namespace {

// The last part of the name in `Error`, `module.Error` or `Error(...)`.
std::string_view TypeName(const Tree& tree, const Node& node) {
  const Node& type = node.is(NodeKind::kCall) ? *node.first() : node;
  return tree.Text(type.is(NodeKind::kAttribute) ? *type.last() : type);
}

bool TypeCatches(const Tree& tree, const Node& node, std::string_view type) {
  if (node.is(NodeKind::kTuple)) {
    for (const Node& element : node.children()) {
      if (TypeCatches(tree, element, type)) return true;
    }
    return false;
  }
  const std::string_view name = TypeName(tree, node);
  if (node.is(NodeKind::kEmpty) || name == type || name == "BaseException") return true;
  if (name == "Exception") return type != "SystemExit";
  if (type == "ModuleNotFoundError" && name == "ImportError") return true;
  // The bases of other exceptions are not tracked, nor what a variable of another shape holds.
  constexpr std::string_view kTracked[] = {"AttributeError", "ImportError", "ModuleNotFoundError",
                                           "NameError",      "SyntaxError", "SystemExit",
                                           "TypeError"};
  const bool is_class = name.size() > 1 && std::isupper(static_cast<unsigned char>(name[0])) != 0 &&
                        name.find_first_of("abcdefghijklmnopqrstuvwxyz") != std::string_view::npos;
  return !is_class || std::ranges::count(kTracked, type) == 0;
}

// The kHandler of a kTry, or the kWithItem of a `with suppress(...)`, that takes an exception.
const Node* FindHandler(const Tree& tree, const Node& node, std::string_view type) {
  for (const Node& part : node.children()) {
    if (part.is(NodeKind::kHandler) && TypeCatches(tree, *part.first(), type)) return &part;
    if (!part.is(NodeKind::kWithItem) || !part.first()->is(NodeKind::kCall)) continue;
    for (const Node& argument : part.first()->children(1)) {
      if (TypeName(tree, *part.first()) == "suppress" && TypeCatches(tree, argument, type)) return &part;
    }
  }
  return nullptr;
}

bool Recovers(const Node& handler) {
  return handler.is(NodeKind::kHandler) && !handler.last()->last()->is(NodeKind::kRaise);
}

}  // namespace

Interpreter::Flow Interpreter::ExecTry(const Node& node) {
  const Node* const finally = node.last()->first();
  bool may_recover = false;
  for (const Node& part : node.children()) may_recover |= Recovers(part);
  if (finally == nullptr) return ExecGuarded(node, node.first()->first(), may_recover);
  Flow flow = kNext;
  const Value exception = Run([&] { flow = ExecGuarded(node, node.first()->first(), may_recover); });
  const Flow last = ExecFrom(finally);
  if ((last & kNext) == 0) return last;
  if (exception != kUnbound) throw Raised{exception};
  return flow | (last & ~kNext);
}

Interpreter::Flow Interpreter::ExecWith(const Node& node) {
  bool suppresses = false;
  for (const Node* item = node.first(); item != node.last(); item = item->next()) {
    Value manager = Eval(*item->first());
    suppresses |= item->first()->is(N::kCall) && TypeName(*frame_->tree, *item->first()) == "suppress";
    const bool followed = values_.Is(manager, Kind::kInstance);
    manager = followed ? Call(GetAttribute(manager, values_.Name("__enter__"), *item), {}, *item) : kUnknown;
    if (item->last() != item->first()) Assign(*item->last(), manager);
  }
  return suppresses ? ExecGuarded(node, node.last()->first(), true) : ExecFrom(node.last()->first());
}

// Runs the body of a `try` or `suppress` from `statement` on. After one that may raise unseen, such as the
// import of an optional dependency, either the rest runs or a handler does.
Interpreter::Flow Interpreter::ExecGuarded(const Node& node, const Node* statement, bool may_fork) {
  const std::uint32_t risks = risks_;
  const Node* risky = &node;
  Flow flow = kNext;
  const Value exception = Catch({guard_, frame_->tree, &node}, [&] {
    while (statement != nullptr && !(may_fork && risks_ != risks)) {
      risky = std::exchange(statement, statement->next());
      flow = Exec(*risky);
      if (flow != kNext) flow = Resume(flow, *risky, std::exchange(statement, nullptr));
    }
  });
  if (exception != kUnbound) return Handle(node, exception);

  const auto finish = [&]() -> Flow {
    if (statement != nullptr) return ExecGuarded(node, statement, false);
    if (node.is(N::kWith) || (flow & kNext) == 0) return flow;
    const Node* otherwise = node.first();
    while (otherwise->next() != node.last()) otherwise = otherwise->next();
    return flow == kNext ? ExecFrom(otherwise->first()) : Resume(flow, *risky, otherwise->first());
  };
  if (!may_fork || risks_ == risks) return finish();

  std::vector<Arm> arms{{.run = finish, .likely = true}};
  if (node.is(N::kWith)) arms.emplace_back();
  for (const Node& part : node.children()) {
    if (!Recovers(part)) continue;
    const auto recover = [this, &part] {
      if (part.child(1).is(N::kName)) Store(NameOf(part.child(1)), kUnknown);
      return ExecFrom(part.last()->first());
    };
    arms.push_back({.code = &part, .run = recover});
  }
  return Fork(*risky, arms);
}

Interpreter::Flow Interpreter::Handle(const Node& node, Value exception) {
  const Node& handler = *FindHandler(*frame_->tree, node, values_.Text(values_[exception].b));
  Flow flow = kNext;
  if (handler.is(N::kHandler)) {
    const Override handling(handling_, exception);
    if (handler.child(1).is(N::kName)) Store(NameOf(handler.child(1)), exception);
    flow = ExecFrom(handler.last()->first());
  }
  if (IsCycle(FaultOf(exception))) Remark(RemarkKind::kSwallowed, exception, SiteOf(handler));
  return flow;
}

void Interpreter::ExecRaise(const Node& node) {
  const Value raised = node.first() == nullptr ? handling_ : Eval(*node.first());
  if (values_.Is(raised, Kind::kException)) throw Raised{raised};
  RaiseOnPurpose(values_.Name(node.first() == nullptr ? "Exception" : TypeName(*frame_->tree, *node.first())),
                 node);
}

void Interpreter::RaiseOnPurpose(Symbol type, const Node& at) {
  // In a handler, the exception being handled is still the root cause.
  if (handling_ != kUnbound) throw Raised{Retyped(handling_, type)};
  throw Raised{machine_.MakeException(FaultKind::kRaise, frame_->module, kUnbound, SiteOf(at), type)};
}

// The exception that the guard takes, or kUnbound. Others pass through.
Value Interpreter::Catch(Guard guard, absl::FunctionRef<void()> body) {
  const Override<const Guard*> guarded(guard_, &guard);
  const Value exception = Run(body);
  if (exception != kUnbound && !Catches(guard, values_[exception].b)) throw Raised{exception};
  return exception;
}

bool Interpreter::Catches(const Guard& guard, Symbol type) const {
  return guard.node == nullptr ? guard.type == type
                               : FindHandler(*guard.tree, *guard.node, values_.Text(type)) != nullptr;
}

bool Interpreter::IsCaught(Symbol type) const {
  for (const Guard* guard = guard_; guard != nullptr; guard = guard->outer) {
    if (Catches(*guard, type)) return true;
  }
  return false;
}

// Raises if the fault is sure and can be trusted. Otherwise the operation goes on with an unknown result.
Value Interpreter::Fail(Value exception, bool sure) {
  const bool caught = IsCaught(values_[exception].b);
  const ModuleState& subject = machine_.module(values_[values_[exception].a].b);

  // Compilers such as mypyc and Cython resolve cycles in ways of their own.
  sure &= !(IsCycle(FaultOf(exception)) && subject.file != nullptr && subject.file->also_compiled);
  // Other packages are taken to work, since a fault there is more likely the simulator's.
  const bool judged = subject.own && machine_.options().cut.empty() &&
                      (machine_.mode() == Machine::Mode::kSpeculative || IsCycle(FaultOf(exception)));
  if (sure && (caught || judged)) throw Raised{exception};
  ++risks_;
  // A condition around a name that some builds lack is there to tell those builds apart.
  const bool guarded =
      caught || (doubt_.certainty != Certainty::kCertain && FaultOf(exception) == FaultKind::kMissingName);
  if (judged && !guarded) Remark(RemarkKind::kUnsure, exception);
  return kUnknown;
}

Value Interpreter::Retyped(Value exception, Symbol type) {
  Term term = values_[exception];
  term.b = type;
  return values_.Make(term);
}

}  // namespace plugcheck::python
