// Reading and binding names, by Python's rules of scope.
#include <algorithm>

#include "plugcheck/python/simulate/interpreter/interpreter.hpp"

namespace plugcheck::python {
namespace {

// Frames are searched linearly. One with more variables than this knows nothing of any further name.
constexpr std::size_t kMaxVariables = 512;

}  // namespace

Value Interpreter::Load(const Node& name) {
  const Symbol symbol = NameOf(name);
  for (const Frame* frame = frame_; frame != nullptr && frame->scope != Frame::Scope::kModule;
       frame = frame->outer) {
    const auto found = std::ranges::find(frame->variables, symbol, &std::pair<Symbol, Value>::first);
    if (found != frame->variables.end() && found->second != kUnbound) return Settled(found->second, name);
    if (frame->variables.size() >= kMaxVariables) return kUnknown;
    if (found != frame->variables.end() && frame->scope == Frame::Scope::kFunction) return kUnknown;
  }
  return LoadGlobal(symbol, name);
}

Value Interpreter::LoadGlobal(Symbol name, const Node& at) {
  const ModuleId id = frame_->module;
  if (const Value value = machine_.Read(machine_.GlobalSlot(id, name)); value != kUnbound)
    return Settled(value, at);
  if (const Value value = SpecialAttribute(id, name); value != kUnbound) return value;
  if (IsBuiltin(values_.Text(name)) ||
      machine_.Read(machine_.GlobalSlot(machine_.ModuleNamed("builtins"), name)) != kUnbound) {
    return values_.Make({Kind::kOutside, words_.builtins, name});
  }
  // lazyplug.attach binds an export as soon as its source has been imported.
  if (const Value table = machine_.Read(machine_.module(id).table); table != kUnbound) {
    const Value row = values_.Find(table, name);
    if (row != kUnbound && machine_.Read(machine_.module(values_[row].a).loaded) != kUnbound) return kUnknown;
  }
  return Missing(id, name, words_.name_error, at);
}

// The object that a variable holds, now that it is used.
Value Interpreter::Settled(Value value, const Node& at) {
  if (values_.Is(value, Kind::kMaybeBound)) {
    ++risks_;
    value = values_[value].a;
  }
  return values_.Is(value, Kind::kLazyName) ? Reify(value, at) : value;
}

void Interpreter::Store(Symbol name, Value value, Frame* frame) {
  if (frame == nullptr) frame = frame_;
  if (frame->scope == Frame::Scope::kModule) return StoreGlobal(frame->module, name, value);
  if (frame->code != nullptr) {
    const FunctionOutline& outline = *frame->code->outline;
    if (std::ranges::count(outline.globals, name) != 0) return StoreGlobal(frame->module, name, value);
    if (std::ranges::count(outline.nonlocals, name) != 0) value = kUnknown;
  }
  auto& variables = frame->variables;
  const auto index = static_cast<std::uint32_t>(
      std::ranges::find(variables, name, &std::pair<Symbol, Value>::first) - variables.begin());
  if (index == variables.size()) {
    if (index >= kMaxVariables) return;
    variables.emplace_back(name, kUnbound);
  }
  Put({frame, index}, value);
}

void Interpreter::StoreGlobal(ModuleId id, Symbol name, Value value) {
  Put({nullptr, machine_.GlobalSlot(id, name)}, value);
}

Value Interpreter::Get(Place place) {
  return place.frame == nullptr ? machine_.Read(place.index) : place.frame->variables[place.index].second;
}

void Interpreter::Put(Place place, Value value) {
  // A frame that was entered inside an arm is gone before the arm ends.
  if ((place.frame == nullptr ? 0 : place.frame->depth) <= doubt_.frame_depth)
    changes_.push_back({place, Get(place)});
  if (place.frame == nullptr) {
    machine_.Write(place.index, value);
  } else {
    place.frame->variables[place.index].second = value;
  }
}

}  // namespace plugcheck::python
