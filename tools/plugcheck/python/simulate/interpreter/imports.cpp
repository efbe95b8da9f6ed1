// The import statements, importlib.import_module and __import__.
#include <algorithm>

#include "plugcheck/python/package/module_names.hpp"
#include "plugcheck/python/simulate/interpreter/interpreter.hpp"

namespace plugcheck::python {

Value Interpreter::Import(ModuleId id, const Node& at) {
  return Imported(id, machine_.Import(id, SiteOf(at), doubt_.certainty));
}

// Raises what the import raised, and counts the chance that it fails for want of a dependency.
Value Interpreter::Imported(ModuleId id, Value result) {
  if (values_.Is(result, Kind::kException)) return Fail(result, true);
  const ModuleState& module = machine_.module(id);
  if (guard_ != nullptr && !module.standard) {
    const bool read = module.presence == ModuleState::Presence::kRead;
    if (!read || machine_.Read(Machine::kSawThirdParty) != kUnbound) ++risks_;
  }
  return result;
}

std::string_view Interpreter::PackageOf(ModuleId id) const {
  const Module* file = machine_.module(id).file;
  return file == nullptr ? std::string_view() : file->package();
}

// kNoModule if the dots lead above the top package.
ModuleId Interpreter::Resolve(std::string_view package, std::size_t level, std::string_view name,
                              const Node& at) {
  if (const auto absolute = AbsoluteName(package, level, name)) return machine_.ModuleNamed(*absolute);
  Fail(
      machine_.MakeException(FaultKind::kAboveTop, frame_->module, kUnbound, SiteOf(at), words_.import_error),
      true);
  return kNoModule;
}

void Interpreter::ExecImport(const Node& node) {
  for (const Node& alias : node.children()) {
    const ModuleId id = machine_.ModuleNamed(frame_->tree->DottedName(*alias.first()));
    const bool renamed = alias.last()->is(N::kName);
    const Symbol variable = values_.Name(frame_->tree->BoundName(alias));
    absl::InlinedVector<ModuleId, 6> parts;  // from the top down
    for (ModuleId part = id; part != kNoModule; part = machine_.module(part).parent)
      parts.insert(parts.begin(), part);

    if (IsLazy(node, id)) {
      for (const ModuleId part : parts) machine_.Write(machine_.module(part).promised, kTrue);
      const bool parts_are_tracked = machine_.module(parts[0]).presence == ModuleState::Presence::kRead;
      Store(variable,
            renamed ? LazyName(id, kUnbound)
                    : values_.Make({Kind::kLazyName, parts_are_tracked ? parts[0] : id, kUnbound, parts[0]}));
      continue;
    }
    Value value = Import(id, node);
    if (parts.size() > 1) {
      const ModuleState& top = machine_.module(parts[0]);
      const Value loaded = machine_.Read(top.loaded);
      const Value last = std::exchange(value, loaded == kUnbound ? top.value : loaded);
      // `import a.b as c` takes the attribute b, and only failing that the module a.b.
      if (renamed) {
        const ModuleState& module = machine_.module(id);
        const bool shadowable = !machine_.OutlineOf(module.parent).stars.empty() ||
                                machine_.OutlineOf(module.parent).variables.contains(module.last_part);
        const Value attribute =
            shadowable && values_.Is(last, Kind::kModule) ? machine_.Read(module.binding) : kUnbound;
        value = attribute == kUnbound ? last : Settled(attribute, node);
      }
    }
    Store(variable, value);
  }
}

void Interpreter::ExecImportFrom(const Node& node) {
  const Node& source = *node.first();
  const ModuleId id =
      Resolve(PackageOf(frame_->module), source.level, frame_->tree->DottedName(source), node);
  if (id == kNoModule) return Forget(node);
  if (node.last()->is(N::kWildcard)) return ImportStar(id, Import(id, node), node);

  const bool lazy = IsLazy(node, id);
  const Value module = lazy ? kUnbound : Import(id, node);
  for (const Node& alias : node.children(1)) {
    const Symbol name = NameOf(*alias.first());
    const Symbol variable = alias.last()->is(N::kName) ? NameOf(*alias.last()) : name;
    const Value value = lazy ? LazyName(id, name) : ImportName(id, module, name, node, words_.import_error);
    if (!lazy && values_.Is(module, Kind::kModule) && id != running_) {
      const ModuleOutline& outline = machine_.OutlineOf(id);
      const auto known = outline.variables.find(name);
      const bool bound = known != outline.variables.end();
      const bool is_submodule = value == machine_.module(machine_.Submodule(id, name)).value;
      // A function reads the name afresh at its next call.
      const bool may_change =
          is_submodule ? bound || !outline.stars.empty() : bound && known->second.first != known->second.last;
      if (may_change && frame_->scope != Frame::Scope::kFunction) machine_.Borrow(id, name, SiteOf(node));
    }
    Store(variable, value);
  }
}

// One name of `from id import ...`: the attribute if there is one, and otherwise the submodule.
Value Interpreter::ImportName(ModuleId id, Value module, Symbol name, const Node& at, Symbol error) {
  if (values_.Is(module, Kind::kModule)) id = values_[module].a;
  const ModuleId child = machine_.Submodule(id, name);
  if (!values_.Is(module, Kind::kModule)) {
    ++risks_;
    if (child != kNoModule) return Import(child, at);
    return values_.Is(module, Kind::kOutside) ? words_.Resolve(values_.Make({Kind::kOutside, module, name}))
                                              : kUnknown;
  }
  if (child != kNoModule && machine_.Read(machine_.module(id).table) == kUnbound &&
      machine_.Read(machine_.GlobalSlot(id, words_.getattr)) == kUnbound) {
    // One recorded step, which comes out the same whether or not the submodule is loaded yet.
    return Settled(Imported(child, machine_.ImportFromParent(child, SiteOf(at), doubt_.certainty)), at);
  }

  Value swallowed = kUnbound;
  const std::uint32_t risks = risks_;
  const Value value = FindInModule(id, name, at, swallowed);
  const bool may_be_absent = value == kUnbound || (value == kUnknown && risks_ != risks);
  if (child != kNoModule && (may_be_absent || value == machine_.module(child).value)) {
    const Value submodule = Import(child, at);
    return value == kUnknown ? kUnknown : submodule;
  }
  if (value != kUnbound) return value;
  if (swallowed != kUnbound) throw Raised{Retyped(swallowed, error)};
  const ModuleId unlisted =
      machine_.ModuleNamed(std::string(machine_.module(id).name).append(".").append(values_.Text(name)));
  if (const Value planted = machine_.Read(machine_.module(unlisted).loaded); planted != kUnbound)
    return planted;
  const Module& file = *machine_.module(id).file;
  if (!file.directories.empty()) {
    if (machine_.module(unlisted).presence == ModuleState::Presence::kOpaque) return Import(unlisted, at);
    if (machine_.TricksOf(id).finds_dynamically && !machine_.MayBind(id, name)) {
      ++risks_;
      return kUnknown;
    }
  }
  return Missing(id, name, error, at);
}

void Interpreter::ImportStar(ModuleId id, Value module, const Node& at) {
  if (!values_.Is(module, Kind::kModule)) return Open(frame_->module);
  id = values_[module].a;
  const ModuleState& source = machine_.module(id);
  Value swallowed = kUnbound;
  const Value all = FindInModule(id, words_.all, at, swallowed);
  const Value listed = Elements(values_, Contents(all));
  const auto is_name = [&](Value item) { return values_.Is(item, Kind::kString); };
  if (listed != kUnknown) {
    const std::span<const Value> names = values_.Items(listed);
    // Submodules are imported before any name is copied.
    for (const Value name : names) {
      if (is_name(name) && machine_.Submodule(id, name) != kNoModule)
        ImportName(id, module, name, at, words_.attribute_error);
    }
    for (const Value name : names) {
      is_name(name) ? Store(name, GetAttribute(module, name, at)) : Open(frame_->module);
    }
    if (machine_.TricksOf(id).computes_all) Open(frame_->module);
    return;
  }

  // Without a known __all__, every public name; with an unknown one, any of them may be left out.
  const std::optional<std::vector<Symbol>> names = machine_.BoundNames(id);
  if (!names) return Open(frame_->module);
  if (all != kUnbound || machine_.Read(source.open) != kUnbound) Open(frame_->module);
  const auto is_public = [&](Symbol name) { return !values_.Text(name).starts_with('_'); };
  for (const Symbol name : *names) {
    if (!is_public(name) ||
        (all != kUnbound && machine_.Read(machine_.GlobalSlot(frame_->module, name)) != kUnbound))
      continue;
    Store(name, machine_.Read(machine_.GlobalSlot(id, name)));
  }
  if (const Value table = machine_.Read(source.table); table != kUnbound) {
    for (const Symbol name : values_.Items(Elements(values_, table))) {
      if (is_public(name)) Store(name, GetAttribute(module, name, at));
    }
  }
  if (id == running_ || !machine_.IsRunning(id)) return;
  machine_.Write(machine_.module(frame_->module).starred, module);
  machine_.Borrow(id, kUnbound, SiteOf(at));
}

Value Interpreter::ImportComputed(Value name, Value package, const Node& at) {
  const bool whole = values_.Is(name, Kind::kString);
  const std::string_view known = whole                               ? values_.Text(name)
                                 : values_.Is(name, Kind::kPrefixed) ? values_.Text(values_[name].a)
                                                                     : "";
  const std::size_t level = std::min(known.find_first_not_of('.'), known.size());
  const bool anchored = values_.Is(package, Kind::kString);
  if (whole && (level == 0 || anchored)) {
    if (known.empty()) return kUnknown;
    const ModuleId id = Resolve(anchored ? values_.Text(package) : "", level, known.substr(level), at);
    return id == kNoModule ? kUnknown : Import(id, at);
  }
  ++risks_;
  const std::string_view start = level > 0 && anchored ? values_.Text(package) : known;
  const bool elsewhere =
      !TopOf(start).empty() && (level > 0 || TopOf(start) != start) && !machine_.package().Owns(start);
  const bool probes_dependency = start.empty() && IsCaught(words_.import_error);
  if (elsewhere || probes_dependency || !machine_.module(frame_->module).own) return kUnknown;
  if (doubt_.certainty != Certainty::kPossible) machine_.Write(Machine::kLostTrack, kTrue);
  Remark(RemarkKind::kUnsure, machine_.MakeException(FaultKind::kComputedName, frame_->module, kUnbound,
                                                     SiteOf(at), words_.import_error));
  return kUnknown;
}

Value Interpreter::DunderImport(const Arguments& arguments, const Node& at) {
  // A level is hardly ever hidden in **kwargs.
  const Value level = Argument({arguments.positional, arguments.keywords}, 4, "level", values_.Int(0));
  Value name = Argument(arguments, 0, "name", kUnknown);
  const bool known_level =
      values_.Is(level, Kind::kInt) && values_.Number(level) >= 0 && values_.Number(level) < 100;
  name = known_level ? Concatenate(values_, values_.Name(std::string(values_.Number(level), '.')), name)
                     : kUnknown;
  const Value module = ImportComputed(name, values_.Name(PackageOf(frame_->module)), at);
  const ModuleId id = ModuleFor(name, PackageOf(frame_->module));
  if (id == kNoModule) return kUnknown;

  const Value from = Contents(Argument(arguments, 3, "fromlist", kNone));
  if (TruthOf(values_, from) == kFalse) {
    return level == values_.Int(0) ? Import(machine_.ModuleNamed(TopOf(machine_.module(id).name)), at)
                                   : kUnknown;
  }
  if (!values_.Is(from, Kind::kTuple)) return kUnknown;
  for (const Value item : values_.Items(from)) {
    if (values_.Is(item, Kind::kString) && machine_.Submodule(id, item) != kNoModule)
      ImportName(id, module, item, at, words_.import_error);
  }
  return module;
}

}  // namespace plugcheck::python
