// Attributes, and above all those of modules that have not finished.
#include <algorithm>

#include "plugcheck/python/simulate/interpreter/interpreter.hpp"

namespace plugcheck::python {

Value Interpreter::GetAttribute(Value object, Symbol name, const Node& at) {
  const Term term = values_[object];
  const std::string_view text = values_.Text(name);
  if (text == "f_globals") Open(running_);  // a caller's namespace, reached through the stack
  switch (term.kind) {
    case Kind::kModule: {
      Value swallowed = kUnbound;
      const Value value = FindInModule(term.a, name, at, swallowed);
      if (value != kUnbound) return value;
      if (swallowed != kUnbound) throw Raised{swallowed};
      return Missing(term.a, name, words_.attribute_error, at);
    }
    case Kind::kOutside: {
      if (object == words_.sys_modules) return values_.Make({Kind::kBuiltinMethod, object, name});
      const Value value = values_.Make({Kind::kOutside, object, name});
      // Nothing else can be known of unread code, so reading a cut module's name is taken to load it.
      if (const ModuleId cut = machine_.CutModuleOf(value); cut != kNoModule) Import(cut, at);
      return words_.Resolve(value);
    }
    case Kind::kLazyModule:
      return text == "__name__" ? values_.Name(machine_.module(term.a).name)
                                : GetAttribute(Import(term.a, at), name, at);
    case Kind::kOrNone:
      return GetAttribute(term.a, name, at);
    case Kind::kFunction:
    case Kind::kClass:
    case Kind::kInstance:
    case Kind::kSuper: {
      if (term.kind == Kind::kFunction) {
        const Machine::Code& code = machine_.CodeAt(term.a);
        const ModuleState& home = machine_.module(code.module);
        if (text == "__module__") return values_.Name(home.name);
        const bool named =
            text == "__name__" && code.node->is(N::kFunction) && code.node->first()->first() == nullptr;
        return named ? values_.Name(home.file->tree()->Text(code.node->child(1))) : kUnknown;
      }
      if (term.kind == Kind::kClass && text == "__name__") return term.c;
      const bool is_super = term.kind == Kind::kSuper;
      const Value self = is_super ? term.b : object;
      const Value member = ClassAttribute(term.kind == Kind::kClass ? object : term.a, name, self, is_super);
      if (values_.Is(member, Kind::kDescriptor)) return CallFunction(values_[member].a, {{self}}, at);
      return member == kUnbound ? kUnknown : member;
    }
    case Kind::kTuple: {
      const std::span<const Value> items = values_.Items(object);
      if (object == words_.version_info && (text == "major" || text == "minor"))
        return items[text == "major" ? 0 : 1];
      const bool is_module_info = items.size() == 3 && items[0] == words_.module_finder;
      return is_module_info && (text == "name" || text == "ispkg") ? items[text == "name" ? 1 : 2] : kUnknown;
    }
    case Kind::kString:
    case Kind::kContainer:
    case Kind::kGlobals:
      return values_.Make({Kind::kBuiltinMethod, object, name});
    default:
      return kUnknown;
  }
}

// A value of kUnbound deletes.
void Interpreter::SetAttribute(Value object, Value name, Value value) {
  if (values_.Is(object, Kind::kOrNone)) object = values_[object].a;
  const bool named = values_.Is(name, Kind::kString);
  if (object == words_.builtins && named) StoreGlobal(machine_.ModuleNamed("builtins"), name, value);
  if (!values_.Is(object, Kind::kModule)) return;
  named&& values_.Text(name) != "__class__" ? StoreGlobal(values_[object].a, name, value)
                                            : Open(values_[object].a);
}

// kUnbound if the module has no such attribute. `swallowed` gets an AttributeError that came from deeper
// down.
Value Interpreter::FindInModule(ModuleId id, Symbol name, const Node& at, Value& swallowed) {
  const ModuleState& module = machine_.module(id);
  if (const Value value = machine_.Read(machine_.GlobalSlot(id, name)); value != kUnbound) {
    if (values_.Is(value, Kind::kMaybeBound) && id != running_ && machine_.IsRunning(id)) {
      Fail(machine_.MakeException(FaultKind::kNotYetBound, id, name, SiteOf(at), words_.attribute_error),
           false);
    }
    // Were the earlier sites cut, __getattr__ would be asked for this submodule here.
    if (!machine_.options().cut.empty() && machine_.Submodule(id, name) != kNoModule && !frame_->in_getattr &&
        !machine_.OutlineOf(id).variables.contains(name)) {
      CallGetattr(id, name, at, swallowed);
    }
    return Settled(value, at);
  }
  if (const Value value = SpecialAttribute(id, name); value != kUnbound) return value;
  const Value table = machine_.Read(module.table);
  if (table != kUnbound && values_.Find(table, name) != kUnbound) return FindInTable(id, table, name, at);
  if (const Value value = CallGetattr(id, name, at, swallowed); value != kUnbound) return value;

  const ModuleId child = machine_.Submodule(id, name);
  if (child == kNoModule || values_.Text(name).starts_with("__")) return kUnbound;
  return table != kUnbound || machine_.Read(machine_.module(child).promised) != kUnbound ? Import(child, at)
                                                                                         : kUnbound;
}

Value Interpreter::SpecialAttribute(ModuleId id, Symbol name) {
  const std::string_view text = values_.Text(name);
  if (!text.starts_with("__")) return kUnbound;
  const ModuleState& module = machine_.module(id);
  if (text == "__name__") return values_.Name(module.name);
  if (text == "__package__") return values_.Name(PackageOf(id));
  if (text == "__dict__") return values_.Make({Kind::kGlobals, id});
  if (text == "__path__" && !module.file->directories.empty())
    return values_.Tuple({values_.Make({Kind::kPackagePath, id})});
  constexpr std::string_view kAlwaysThere[] = {
      "__annotations__", "__builtins__",     "__cached__", "__class__",   "__dir__", "__doc__",
      "__file__",        "__getattribute__", "__loader__", "__setattr__", "__spec__"};
  return std::ranges::count(kAlwaysThere, text) != 0 ? kUnknown : kUnbound;
}

// kUnbound if the module has no __getattr__, or that raises AttributeError.
Value Interpreter::CallGetattr(ModuleId id, Symbol name, const Node& at, Value& swallowed) {
  Value hook = machine_.Read(machine_.GlobalSlot(id, words_.getattr));
  if (hook == kUnbound) return kUnbound;
  if (values_.Is(hook, Kind::kMaybeBound)) hook = values_[hook].a;
  const std::uint32_t risks = risks_;
  Value value = kUnknown;
  const Value exception = Catch({.outer = guard_, .type = words_.attribute_error}, [&] {
    const Term term = values_[hook];
    if (term.kind == Kind::kFunction) value = CallFunction(hook, {{name}}, at, kUnbound, true);
    if (term.kind == Kind::kLazyGetattr) value = FindInTable(term.a, term.b, name, at);
  });
  if (exception == kUnbound) {
    if (value == kUnknown) risks_ = risks + 1;  // it may as well have raised
    return value;
  }
  if (FaultOf(exception) != FaultKind::kRaise) swallowed = exception;
  return kUnbound;
}

// Raises, or else takes the name to exist after all.
Value Interpreter::Missing(ModuleId id, Symbol name, Symbol type, const Node& at) {
  const Value value = JudgeMissing(id, name, type, at);
  ++risks_;
  return value;
}

Value Interpreter::JudgeMissing(ModuleId id, Symbol name, Symbol type, const Node& at) {
  const ModuleState& module = machine_.module(id);
  const auto fail = [&](FaultKind kind, ModuleId about, bool sure) {
    return Fail(machine_.MakeException(kind, about, name, SiteOf(at), type), sure);
  };
  const ModuleId child = machine_.Submodule(id, name);
  if (machine_.module(child).presence == ModuleState::Presence::kCut) return machine_.module(child).value;

  const bool open = machine_.Read(module.open) != kUnbound;
  const bool running = machine_.IsRunning(id);
  const ModuleOutline& outline = machine_.OutlineOf(id);
  const ModuleTricks& tricks = machine_.TricksOf(id);
  // Python compares names in a normal form, and the simulator byte by byte.
  const bool plain = std::ranges::all_of(values_.Text(name), [](char c) { return (c & 0x80) == 0; });
  const bool set_by_function = tricks.globals.contains(name);
  // A module that misses a name of its own, as in `from . import absent`, is in no cycle.
  const bool own_variable =
      id == running_ && frame_->module == id && (type == words_.name_error || at.is(N::kImportFrom));

  if (running && outline.variables.contains(name) && !own_variable)
    return fail(FaultKind::kNotYetBound, id, !open);
  if (child != kNoModule && machine_.IsRunning(child))
    return fail(FaultKind::kUnfinishedSubmodule, child, true);
  if (open || !plain) return kUnknown;
  if (const Value source = machine_.Read(module.starred); source != kUnbound) {
    if (machine_.MayBind(values_[source].a, name))
      return fail(FaultKind::kLostByStar, values_[source].a, true);
  }
  const bool sure = machine_.Read(Machine::kLostTrack) == kUnbound;
  if (child != kNoModule && type != words_.name_error) {
    if (running && id != running_) return fail(FaultKind::kNotYetImported, id, sure);
    return sure ? fail(FaultKind::kUnimportedSubmodule, id, true) : kUnknown;
  }
  if (running && !own_variable && (set_by_function || machine_.MayBind(id, name)))
    return fail(FaultKind::kNotYetBound, id, true);
  if (own_variable && outline.variables.contains(name) && !set_by_function)
    return fail(FaultKind::kMissingName, id, true);
  // The package's compiled code can set attributes on any of its modules.
  if (tricks.binds_dynamically || set_by_function || (!sure && type != words_.import_error)) return kUnknown;
  return fail(FaultKind::kMissingName, id, sure);
}

}  // namespace plugcheck::python
