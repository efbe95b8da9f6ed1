// Lists, sets and dicts, with globals() and sys.modules among them.
#include <algorithm>

#include "plugcheck/python/simulate/interpreter/interpreter.hpp"

namespace plugcheck::python {
namespace {

// Each change copies the contents, so a container that keeps growing is given up.
constexpr std::size_t kMaxGrowingItems = 1024;

constexpr std::string_view kConstMethods[] = {
    "__contains__", "copy",       "count",    "difference", "get",   "index", "intersection",
    "items",        "isdisjoint", "issubset", "keys",       "union", "values"};

}  // namespace

Value Interpreter::NewContainer(Value contents) {
  return contents == kUnknown ? kUnknown
                              : values_.Make({Kind::kContainer, running_, ++containers_, contents});
}

// What a container holds now; any other value is returned as it is.
Value Interpreter::Contents(Value value) {
  const Term term = values_[value];
  if (term.kind != Kind::kContainer) return value;
  const Value changed = machine_.Read(machine_.ContentsSlot(value));
  if (changed != kUnbound) return changed;
  // Another module's empty container is a registry, which code that was not followed may have filled.
  return term.a != running_ && values_.Items(term.c).empty() ? kUnknown : term.c;
}

// Only a module's own sure changes are tracked: what others add depends on the order of imports.
void Interpreter::Extend(Value container, Value more) {
  Value contents = kUnknown;
  if (more != kUnknown && values_[container].a == running_ && doubt_.certainty == Certainty::kCertain) {
    const Value old = Contents(container);
    const bool small = old != kUnknown && values_.Items(old).size() < kMaxGrowingItems;
    if (small ||
        (old != kUnknown && values_[old].kind == values_[more].kind && values_.Items(more).size() > 2)) {
      contents = Extended(values_, old, more);
      steps_ += values_.Items(old).size() / 16;
    }
  }
  machine_.Write(machine_.ContentsSlot(container), contents);
}

// A value of kUnbound deletes.
void Interpreter::SetItem(Value container, Value key, Value value) {
  const bool named = values_.Is(key, Kind::kString);
  if (values_.Is(container, Kind::kGlobals)) {
    named ? StoreGlobal(values_[container].a, key, value) : Open(values_[container].a);
  } else if (values_.Is(container, Kind::kContainer)) {
    const bool adds =
        named && value != kUnbound && values_[container].a == running_ && HasItem(container, key) == kFalse;
    const Value pair[] = {key, value};
    Extend(container, adds ? values_.Dict(pair) : kUnknown);
  } else if (container == words_.sys_modules && value != kUnbound) {
    const ModuleId id = ModuleFor(key, "");
    machine_.Write(id == kNoModule ? Machine::kCustomFinder : machine_.module(id).loaded,
                   id == kNoModule  ? kTrue
                   : value == kNone ? kUnknown
                                    : value);
  }
}

Value Interpreter::GetItem(Value container, Value key, const Node& at) {
  Value found = kUnbound;
  if (values_.Is(container, Kind::kGlobals)) {
    if (values_.Is(key, Kind::kString)) found = machine_.Read(machine_.GlobalSlot(values_[container].a, key));
  } else if (container == words_.sys_modules) {
    if (const ModuleId id = ModuleFor(key, ""); id != kNoModule)
      found = machine_.Read(machine_.module(id).loaded);
  } else if (values_.Is(container, Kind::kClass)) {
    return container;  // Generic[T]
  } else {
    return IsConstant(values_, key) ? ItemAt(values_, Contents(container), key) : kUnknown;
  }
  return found == kUnbound ? kUnknown : Settled(found, at);
}

Value Interpreter::HasItem(Value container, Value key) {
  if (values_.Is(container, Kind::kGlobals) && values_.Is(key, Kind::kString)) {
    const ModuleId id = values_[container].a;
    const Value value = machine_.Read(machine_.GlobalSlot(id, key));
    if (value != kUnbound) return values_.Is(value, Kind::kMaybeBound) ? kUnknown : kTrue;
    return machine_.Read(machine_.module(id).open) == kUnbound && !values_.Text(key).starts_with("__")
               ? kFalse
               : kUnknown;
  }
  if (container == words_.sys_modules) {
    const ModuleId id = ModuleFor(key, "");
    if (id == kNoModule) return kUnknown;
    const ModuleState& module = machine_.module(id);
    if (machine_.Read(module.loaded) != kUnbound) return kTrue;
    const bool tracked = module.own && machine_.Read(Machine::kLostTrack) == kUnbound;
    return tracked || module.presence == ModuleState::Presence::kCut ? kFalse : kUnknown;
  }
  return IsConstant(values_, key) ? Compare(values_, TokenKind::kIn, key, Contents(container)) : kUnknown;
}

Value Interpreter::CallMethod(Value self, Symbol name, const Arguments& arguments, const Node& at) {
  const std::string_view method = values_.Text(name);
  const bool plain = !arguments.open && arguments.keywords.empty();
  const Value first = plain && !arguments.positional.empty() ? arguments.positional[0] : kUnknown;
  const Value second = plain && arguments.positional.size() > 1 ? arguments.positional[1] : kNone;
  const bool changes = std::ranges::count(kConstMethods, method) == 0;

  if (values_.Is(self, Kind::kGlobals) || self == words_.sys_modules) {
    if (method == "get") return HasItem(self, first) == kFalse ? second : GetItem(self, first, at);
    if (method == "setdefault" && HasItem(self, first) != kTrue) SetItem(self, first, second);
    if (method != "update") return kUnknown;
    const Value more = Contents(first);
    if (!values_.Is(more, Kind::kDict)) {
      SetItem(self, kUnknown, kUnknown);
      return kNone;
    }
    const std::span<const Value> items = values_.Items(more);
    for (std::size_t i = 0; i < items.size(); i += 2) SetItem(self, items[i], items[i + 1]);
    return kNone;
  }
  if (values_.Is(self, Kind::kContainer) && changes) {
    Value more = kUnknown;
    if (plain && (method == "append" || method == "add")) more = values_.Tuple({first});
    if (method == "extend" || method == "update") more = Contents(first);
    if (method == "extend") more = Elements(values_, more);
    Extend(self, more);
    return kUnknown;
  }
  if (!plain) return kUnknown;
  if (method == "copy") return NewContainer(values_.Is(self, Kind::kContainer) ? Contents(self) : kUnknown);
  ValueList operands = arguments.positional;
  if (method == "join" && !operands.empty()) operands[0] = Contents(operands[0]);
  const Value result = CallConstMethod(values_, Contents(self), method, operands);
  return method.ends_with("split") ? NewContainer(result) : result;
}

}  // namespace plugcheck::python
