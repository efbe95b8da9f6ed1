#include "runtime/binding.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "manifest/signature.hpp"
#include "manifest/types.hpp"
#include "runtime/loading.hpp"
#include "runtime/marshal.hpp"

namespace lazyplug::runtime {
namespace {

using manifest::KindBit;

constexpr uint32_t kNumberKinds =
    KindBit(LAZYPLUG_NONE) | KindBit(LAZYPLUG_BOOL) | KindBit(LAZYPLUG_INT) | KindBit(LAZYPLUG_FLOAT);
constexpr uint32_t kPlainKinds = kNumberKinds | KindBit(LAZYPLUG_STR) | KindBit(LAZYPLUG_BYTES);

bool IsPlain(const Signature& actual, const Signature& expected) {
  auto plain = [](const Parameter& wanted, const Parameter& given) {
    return (given.type.kinds & ~(wanted.type.kinds & kPlainKinds)) == 0;
  };
  return std::ranges::equal(actual.parameters, expected.parameters, plain);
}

std::string CallHeadline(std::string_view name) { return base::Cat("cannot call ", name); }

Result<const catalog::Entry*> FindCallee(Core& core, std::string_view plugin, const Request& request) {
  if (request.caller != nullptr) {
    const Result<const Manifest::Dependency*> declared =
        FindDeclared(*request.caller, plugin, request.reason);
    if (!declared) return declared.error();
    const catalog::Resolution resolution = core.resolver.Resolve(request.caller->entry, **declared);
    if (resolution.target == nullptr)
      return Unresolved(*request.caller, **declared, resolution.why_not, request.reason);
  }
  return FindReadablePlugin(core, plugin, request);
}

// With the lock.
Result<Target*> TargetOf(Slot& slot, std::string_view name, std::string_view function) {
  if (const auto known = slot.targets.find(function); known != slot.targets.end()) return &known->second;
  const std::vector<Manifest::Function>& functions = slot.entry.manifest.functions;
  const auto declared = std::ranges::find(functions, function, &Manifest::Function::name);
  if (declared == functions.end()) {
    std::vector<std::string_view> names;
    names.reserve(functions.size());
    for (const Manifest::Function& other : functions) names.push_back(other.name);
    return Describe(
        CallHeadline(name),
        {ErrorCode::kNotFound, base::Cat("'", slot.name(), "' has no function ", base::Quote(function)),
         catalog::WithUnknownKey(
             slot.entry, base::Suggest(function, names, "call one of the functions in its manifest"))},
        {.entry = slot.entry});
  }
  manifest::SignatureError error;
  std::optional<Signature> signature =
      manifest::ParseSignature(declared->signature, manifest::Names::kRequired, &error);
  if (!signature) {
    return Describe(CallHeadline(name),
                    {ErrorCode::kNeedsNewerLazyplug, base::Cat("its signature has an ", error.message),
                     "upgrade lazyplug, or correct the signature: " + error.help},
                    {.entry = slot.entry, .position = declared->position});
  }
  std::vector<Value> defaults;
  defaults.reserve(signature->parameters.size());
  for (const Parameter& parameter : signature->parameters) {
    defaults.push_back(parameter.default_value ? ValueOf(*parameter.default_value, parameter.type) : Value());
  }
  std::string full_name(name);
  Target& target = slot.targets[declared->name];
  target.name = std::move(full_name);
  target.declared = &*declared;
  target.slot = &slot;
  target.signature = *std::move(signature);
  target.defaults = std::move(defaults);
  return &target;
}

// With the lock. Equal requests share one, so binding again and again takes no more memory.
const lazyplug_import& ImportOf(Target& target, Slot* caller, size_t count, bool plain) {
  for (const lazyplug_import& known : target.imports) {
    if (known.caller == caller && known.count == count && known.plain == plain) return known;
  }
  lazyplug_import& import = target.imports.emplace_back();
  import.context = target.slot;
  import.core = &target.slot->core;
  import.plain_results = target.signature.result.kinds & kNumberKinds;
  import.target = &target;
  import.caller = caller;
  import.count = count;
  import.plain = plain;
  return import;
}

}  // namespace

Result<const catalog::Entry*> FindPlugin(const Core& core, std::string_view name) {
  if (const catalog::Entry* entry = core.catalog.Find(name)) return entry;
  const std::vector<std::string> names = core.catalog.Names();
  std::vector<std::string> searched = core.catalog.directories();
  for (const auto& [directory, error] : core.catalog.unlistable()) {
    searched.push_back(base::Cat(directory, " (", base::ErrnoText(error), ")"));
  }
  return Error{ErrorCode::kNotFound,
               base::Cat("there is no plugin ", base::Quote(name), "\n  searched: ",
                         searched.empty() ? "no directory" : base::Join(searched, ", "), "\n  remedy: ",
                         base::Suggest(name, std::vector<std::string_view>(names.begin(), names.end()),
                                       "install it, or add its directory to the search path: the option "
                                       "`paths`, or else LAZYPLUG_PATH"))};
}

Result<const catalog::Entry*> FindReadablePlugin(Core& core, std::string_view name, const Request& request) {
  Result<const catalog::Entry*> entry = FindPlugin(core, name);
  if (!entry || (core.resolver.Enabled(name) && (*entry)->fatal() == nullptr)) return entry;
  const Lock lock = Process::Acquire();
  return *CheckUsable(core, **entry, request);
}

Result<const Manifest::Dependency*> FindDeclared(const Slot& caller, std::string_view name,
                                                 std::string_view reason) {
  for (const Manifest::Dependency& dependency : caller.entry.manifest.dependencies) {
    if (dependency.name == name) return &dependency;
  }
  return Describe(base::Cat("cannot reach ", base::Quote(name)),
                  {ErrorCode::kUndeclaredDependency, base::Cat("'", caller.name(), "' does not declare it"),
                   "list it under [uses]"},
                  {.entry = caller.entry, .reason = reason});
}

Error Unresolved(const Slot& caller, const Manifest::Dependency& dependency, ErrorCode why_not,
                 std::string_view reason) {
  return Describe(base::Cat("cannot reach '", dependency.name, "'"),
                  caller.core.resolver.Explain(caller.entry, dependency, why_not),
                  {.entry = caller.entry, .position = dependency.position, .reason = reason});
}

Result<const lazyplug_import*> Bind(Core& core, Slot* caller, std::string_view name,
                                    std::optional<std::string_view> expected) {
  const size_t dot = name.find('.');
  if (dot == std::string_view::npos) {
    return Error{ErrorCode::kNotFound,
                 base::Cat(base::Quote(name), " names no function: write \"plugin.function\"")};
  }
  const Request request{base::Cat("call to ", name), caller};
  const Result<const catalog::Entry*> entry = FindCallee(core, name.substr(0, dot), request);
  if (!entry) return entry.error();

  const Lock lock = Process::Acquire();
  const Result<Target*> found = TargetOf(core.SlotOf(**entry), name, name.substr(dot + 1));
  if (!found) return found.error();
  Target& target = **found;
  if (!expected) return &ImportOf(target, caller, target.signature.parameters.size(), caller == nullptr);

  if (std::optional<Error> error = CheckUsable(core, **entry, request)) return *std::move(error);
  manifest::SignatureError malformed;
  const std::optional<Signature> wanted =
      manifest::ParseSignature(*expected, manifest::Names::kOptional, &malformed);
  const std::string why = wanted ? manifest::CheckCallable(target.signature, *wanted) : malformed.message;
  if (!why.empty()) {
    return Describe(
        base::Cat(CallHeadline(name), " as ", *expected),
        {ErrorCode::kSignatureMismatch, why, base::Cat("call it as ", target.declared->signature)},
        {.entry = **entry, .position = target.declared->position});
  }
  return &ImportOf(target, caller, wanted->parameters.size(),
                   caller == nullptr && IsPlain(target.signature, *wanted));
}

}  // namespace lazyplug::runtime
