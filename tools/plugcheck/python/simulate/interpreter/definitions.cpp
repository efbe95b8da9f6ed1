// `def`, `lambda` and `class`: what runs when they are defined, and what is kept of them.
#include "plugcheck/python/simulate/interpreter/interpreter.hpp"

namespace plugcheck::python {
namespace {

constexpr int kFirstMinorWithDeferredAnnotations = 14;
constexpr int kMaxInheritanceDepth = 12;

}  // namespace

void Interpreter::ExecDefinition(const Node& node) {
  absl::InlinedVector<std::pair<Value, const Node*>, 4> decorators;
  for (const Node& decorator : node.first()->children()) decorators.emplace_back(Eval(decorator), &decorator);

  const auto make = [&] { return node.is(N::kClass) ? MakeClass(node) : MakeFunction(node); };
  Value value = kUnknown;
  if (const Node& type_parameters = node.child(2); type_parameters.first() == nullptr) {
    value = make();
  } else {
    Frame frame{Frame::Scope::kInline, frame_->module, frame_->tree, frame_};
    const Entered entered(*this, frame);
    for (const Node& parameter : type_parameters.children()) Store(NameOf(*parameter.first()), kUnknown);
    value = make();
  }

  for (; !decorators.empty(); decorators.pop_back()) {
    const Value result = Call(decorators.back().first, {{value}}, *decorators.back().second);
    if (result != kUnknown) {
      value = result;
    } else if (values_.Is(value, Kind::kFunction)) {
      value = values_.Make({Kind::kWrapped, value});
    } else if (!values_.Is(value, Kind::kClass) && !values_.Is(value, Kind::kWrapped)) {
      value = kUnknown;  // but a class decorator as a rule returns its class
    }
  }
  Store(NameOf(node.child(1)), value);
}

void Interpreter::EvalAnnotation(const Node& node) {
  if (node.is(N::kEmpty) || node.is(N::kString) || node.is(N::kConstant)) return;
  if (machine_.options().python_minor < kFirstMinorWithDeferredAnnotations &&
      !PostponesAnnotations(*frame_->tree))
    Eval(node);
}

Value Interpreter::MakeFunction(const Node& node) {
  const Node& parameters = node.child(node.is(N::kLambda) ? 0 : 3);
  ValueList defaults;
  for (const Node& parameter : parameters.children()) {
    if (!parameter.last()->is(N::kEmpty)) defaults.push_back(Eval(*parameter.last()));
  }
  if (node.is(N::kFunction)) {
    for (const Node& parameter : parameters.children()) EvalAnnotation(parameter.child(1));
    EvalAnnotation(*parameters.next());
  }
  // A closure keeps the values of now. A variable that is bound later is unknown to it.
  ValueList captured;
  for (const Frame* frame = frame_; frame != nullptr; frame = frame->outer) {
    if (frame->scope == Frame::Scope::kClass) continue;
    for (const auto& [name, value] : frame->variables) captured.insert(captured.end(), {name, value});
  }
  const Value variables = values_.Dict(captured);
  const Value default_values = values_.Tuple(defaults);
  if (variables == kUnknown || default_values == kUnknown) return kUnknown;
  return values_.Make({Kind::kFunction, machine_.CodeOf(node, frame_->module), variables, default_values});
}

// A class keeps only its methods and inner classes: data may change through any instance.
Value Interpreter::MakeClass(const Node& node) {
  const Arguments bases = EvalArguments(node.child(3).children());
  ValueList members;
  {
    Frame frame{Frame::Scope::kClass, frame_->module, frame_->tree, frame_};
    const Entered entered(*this, frame);
    ExecFrom(node.last()->first());
    for (const auto& [name, value] : frame.variables) {
      const Kind kind = values_[value].kind;
      const bool is_code = kind == Kind::kFunction || kind == Kind::kDescriptor || kind == Kind::kClass;
      members.insert(members.end(), {name, is_code ? value : kUnknown});
    }
  }
  // A metaclass decides what a call of the class does.
  ValueList parents = bases.positional;
  const Value metaclass = Argument(bases, SIZE_MAX, "metaclass", kUnbound);
  if (values_.Is(metaclass, Kind::kClass)) Call(metaclass, {.open = true}, node.child(1));
  if (metaclass != kUnbound || bases.open) parents.push_back(kUnknown);
  const Value parent_list = values_.Tuple(parents);
  if (parent_list == kUnknown) return kUnknown;
  const Value type = values_.Make({Kind::kClass, values_.Dict(members), parent_list, NameOf(node.child(1))});

  const Value hook = ClassAttribute(type, values_.Name("__init_subclass__"), type, true);
  if (values_.Is(hook, Kind::kMethod))
    Call(hook, {.keywords = bases.keywords, .open = bases.open}, node.child(1));
  return type;
}

// Searches a class and its bases, depth first, and binds what it finds to `self`. kUnbound if none has it.
Value Interpreter::ClassAttribute(Value type, Symbol name, Value self, bool skip_own, int depth) {
  if (!values_.Is(type, Kind::kClass) || depth == kMaxInheritanceDepth) return kUnknown;
  ++steps_;
  const Value member = skip_own ? kUnbound : values_.Find(values_[type].a, name);
  if (member == kUnbound) {
    for (const Value base : values_.Items(values_[type].b)) {
      const Value inherited = HasBudget() ? ClassAttribute(base, name, self, false, depth + 1) : kUnknown;
      if (inherited != kUnbound) return inherited;
    }
    return kUnbound;
  }
  const bool on_instance = values_.Is(self, Kind::kInstance);
  const Term term = values_[member];
  if (term.kind == Kind::kFunction && (on_instance || values_.Text(name) == "__init_subclass__")) {
    return values_.Make({Kind::kMethod, member, self, type});
  }
  if (term.kind != Kind::kDescriptor) return member;
  switch (static_cast<Intrinsic>(term.b)) {
    case Intrinsic::kStaticmethod:
      return term.a;
    case Intrinsic::kClassmethod:
      return values_.Make({Kind::kMethod, term.a, on_instance ? values_[self].a : self, type});
    default:
      return on_instance ? member : kUnknown;
  }
}

}  // namespace plugcheck::python
