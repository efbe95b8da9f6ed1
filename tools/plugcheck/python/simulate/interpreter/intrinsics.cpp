// The functions of Python and its libraries whose effect on imports is known.
#include <algorithm>

#include "plugcheck/python/simulate/interpreter/interpreter.hpp"

namespace plugcheck::python {

Value Interpreter::CallIntrinsic(Intrinsic intrinsic, const Arguments& arguments, const Node& at) {
  using enum Intrinsic;
  const auto argument = [&](std::size_t index, std::string_view keyword, Value absent = kNone) {
    return Argument(arguments, index, keyword, absent);
  };
  const Value first = arguments.positional.empty() ? kUnknown : arguments.positional[0];
  switch (intrinsic) {
    case kImportModule:
      return ImportComputed(argument(0, "name"), argument(1, "package"), at);
    case kDunderImport:
      return DunderImport(arguments, at);
    case kIterModules:
      return IterModules(Contents(argument(0, "path")), argument(1, "prefix", values_.Name("")));
    case kFindSpec: {  // it imports the parents of what it looks for
      const Value name = argument(0, "name");
      const std::string_view text = values_.Is(name, Kind::kString) ? values_.Text(name) : "";
      if (const std::size_t dot = text.rfind('.'); dot != std::string_view::npos && !text.starts_with('.'))
        ImportComputed(values_.Name(text.substr(0, dot)), kNone, at);
      return kUnknown;
    }
    case kPartial:
      return values_.Is(first, Kind::kFunction) ? values_.Make({Kind::kWrapped, first}) : kUnknown;
    case kMap:
      if (values_.Is(first, Kind::kFunction))
        Maybe(at, [&] { return CallFunction(first, {.open = true}, at); });
      return kUnknown;
    case kExit:
      RaiseOnPurpose(values_.Name("SystemExit"), at);
    case kAttach:
      Attach(argument(0, "name"), Contents(argument(1, "table")));
      return kNone;
    case kLazyImport: {
      const Value package = argument(1, "package");
      const ModuleId id = ModuleFor(argument(0, "name", argument(0, "fullname")),
                                    values_.Is(package, Kind::kString) ? values_.Text(package) : "");
      return id == kNoModule ? kUnknown : values_.Make({Kind::kLazyModule, id});
    }
    case kWhenImported:
      WhenImported(argument(0, "name"), argument(1, "callback"), at);
      return kNone;
    case kLoaderAttach:
      return LoaderAttach(argument(0, "package_name"), Contents(argument(1, "submodules")),
                          Contents(argument(2, "submod_attrs")));
    case kLoaderAttachStub:
      return LoaderAttachStub(argument(0, "package_name"));
    case kStaticmethod:
    case kClassmethod:
    case kProperty:
      if (!values_.Is(first, Kind::kFunction)) return kUnknown;
      return values_.Make({Kind::kDescriptor, first, static_cast<std::uint32_t>(intrinsic)});
    case kSuper: {
      if (frame_->method == kUnbound || !arguments.positional.empty()) return kUnknown;
      return values_.Make({Kind::kSuper, values_[frame_->method].c, values_[frame_->method].b});
    }
    case kKeepsFunction:
      return arguments.positional.empty() || IsConstant(values_, first) ? words_.identity : first;
    case kWraps:
      return words_.identity;
    case kCast:
      return argument(1, "val");
    case kSystem:
      return values_.Name("Linux");
    case kGetattr:
    case kHasattr:
    case kSetattr:
    case kGlobals:
    case kVars:
    case kExec:
      return CallReflection(intrinsic, arguments, at);
    default:
      return arguments.open ? kUnknown : CallConversion(intrinsic, arguments);
  }
}

Value Interpreter::CallReflection(Intrinsic intrinsic, const Arguments& arguments, const Node& at) {
  const ValueList& given = arguments.positional;
  const Value object = given.empty() ? kUnknown : given[0];
  const Value name = given.size() < 2 ? kUnknown : given[1];
  if (intrinsic == Intrinsic::kGlobals || (intrinsic == Intrinsic::kVars && given.empty())) {
    const bool global = intrinsic == Intrinsic::kGlobals || frame_->scope == Frame::Scope::kModule;
    return global ? values_.Make({Kind::kGlobals, frame_->module}) : kUnknown;
  }
  if (intrinsic == Intrinsic::kVars) {
    return values_.Is(object, Kind::kModule) ? values_.Make({Kind::kGlobals, values_[object].a}) : kUnknown;
  }
  if (intrinsic == Intrinsic::kExec) {
    if (values_.Is(name, Kind::kGlobals)) Open(values_[name].a);
    if (given.size() < 2 && frame_->scope == Frame::Scope::kModule) Open(frame_->module);
    return kUnknown;
  }
  if (intrinsic == Intrinsic::kSetattr) {
    SetAttribute(object, name, given.size() < 3 ? kUnknown : given[2]);
    return kNone;
  }
  if (!values_.Is(name, Kind::kString)) return kUnknown;
  if (intrinsic == Intrinsic::kGetattr && given.size() == 2) return GetAttribute(object, name, at);

  const std::uint32_t risks = risks_;
  Value value = kUnknown;
  const Value exception = Catch({.outer = guard_, .type = words_.attribute_error},
                                [&] { value = GetAttribute(object, name, at); });
  if (exception != kUnbound) {
    if (IsCycle(FaultOf(exception))) Remark(RemarkKind::kSwallowed, exception, SiteOf(at));
    return intrinsic == Intrinsic::kHasattr ? kFalse : given.back();
  }
  const bool present = values_.Is(object, Kind::kModule) && risks_ == risks;
  return !present ? kUnknown : intrinsic == Intrinsic::kHasattr ? kTrue : value;
}

Value Interpreter::CallConversion(Intrinsic intrinsic, const Arguments& arguments) {
  const ValueList& given = arguments.positional;
  if (intrinsic == Intrinsic::kDict && given.empty()) return NewContainer(values_.Dict(arguments.keywords));
  if (!arguments.keywords.empty()) return kUnknown;
  const Value first = given.empty() ? values_.Tuple({}) : Contents(given[0]);
  const Kind kind = values_[first].kind;
  const Value elements = Elements(values_, first);
  switch (intrinsic) {
    case Intrinsic::kList:
      return NewContainer(elements);
    case Intrinsic::kTuple:
      return elements;
    case Intrinsic::kDict:
      return kind == Kind::kDict ? NewContainer(first) : kUnknown;
    case Intrinsic::kSorted: {
      if (elements == kUnknown) return kUnknown;
      std::vector<Value> items(values_.Items(elements).begin(), values_.Items(elements).end());
      if (!std::ranges::all_of(items, [&](Value item) { return values_.Is(item, Kind::kString); }))
        return kUnknown;
      std::ranges::sort(items, {}, [&](Value item) { return values_.Text(item); });
      return NewContainer(values_.Tuple(items));
    }
    case Intrinsic::kLen:
      return elements == kUnknown ? kUnknown : values_.Int(std::ssize(values_.Items(elements)));
    case Intrinsic::kStr:
      return kind == Kind::kString ? first : kUnknown;
    case Intrinsic::kBool:
      return TruthOf(values_, first);
    case Intrinsic::kRange: {
      constexpr int kMaxUnrolledRange = 16;
      if (given.size() != 1 || kind != Kind::kInt || values_.Number(first) > kMaxUnrolledRange)
        return kUnknown;
      ValueList items;
      for (int i = 0; i < values_.Number(first); ++i) items.push_back(values_.Int(i));
      return values_.Tuple(items);
    }
    case Intrinsic::kCallable:
      if (kind == Kind::kFunction || kind == Kind::kClass || kind == Kind::kMethod) return kTrue;
      return IsConstant(values_, first) || elements != kUnknown ? kFalse : kUnknown;
    case Intrinsic::kIsinstance: {
      const bool tests_for_text = given.size() == 2 && words_.IntrinsicOf(given[1]) == Intrinsic::kStr;
      const bool known = IsConstant(values_, first) || elements != kUnknown || kind == Kind::kFunction ||
                         kind == Kind::kClass;
      return tests_for_text && known ? Bool(kind == Kind::kString) : kUnknown;
    }
    default:
      return kUnknown;
  }
}

// pkgutil.iter_modules(__path__), whose only element stands for the package itself.
Value Interpreter::IterModules(Value path, Value prefix) {
  const Value only = ItemAt(values_, path, values_.Int(0));
  if (!values_.Is(only, Kind::kPackagePath) || values_.Items(path).size() != 1) return kUnknown;
  const ModuleId id = values_[only].a;
  std::vector<Value> found;
  for (const std::string& name : machine_.package().Children(*machine_.module(id).file)) {
    const ModuleId child = machine_.Submodule(id, values_.Name(name));
    const Module* file = machine_.module(child).file;
    if (file == nullptr || file->kind == Module::Kind::kNamespace || file->path.ends_with(".pyi")) continue;
    const Value full_name = Concatenate(values_, prefix, values_.Name(name));
    found.push_back(values_.Tuple({words_.module_finder, full_name, Bool(!file->directories.empty())}));
  }
  return values_.Tuple(found);
}

}  // namespace plugcheck::python
