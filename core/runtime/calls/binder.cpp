#include "runtime/calls/binder.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "manifest/signature.hpp"
#include "manifest/types.hpp"
#include "runtime/calls/marshal.hpp"
#include "runtime/reports/errors.hpp"

namespace lazyplug::runtime {
namespace {

using manifest::KindBit;
using platform::Lock;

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

}  // namespace

Binder::Declared::Declared(const Manifest& manifest) : records(manifest) {
  for (const Manifest::Function& each : manifest.functions) functions.emplace(each.name, &each);
}

Result<const Implementation*> Binder::FindServing(const Plugin& plugin, std::string_view name) {
  const Lock lock(mutex_);
  const Plugin* serving = serving_.try_emplace(plugin.name(), &plugin).first->second;
  return Find(serving != nullptr ? *serving : plugin, name);
}

Result<const Implementation*> Binder::ImplementationIn(const Plugin& plugin, const Target& target) {
  const Lock lock(mutex_);
  Result<const Implementation*> found = Find(plugin, target.name);
  if (!found) return found;
  if ((*found)->target != &target) {
    return Describe(
        CallHeadline(target.name),
        {ErrorCode::kSignatureMismatch,
         base::Cat("its signature has changed since it was looked up, to ", (*found)->declared->signature),
         "look it up again"},
        {.entry = plugin.entry(), .position = (*found)->declared->position});
  }
  if (*target.serving == &plugin) target.last = *found;
  return found;
}

void Binder::Move(const std::string& name, const Plugin* plugin) {
  const Lock lock(mutex_);
  ClearDirectCalls();  // first, so that no thread meets the old code after the new
  serving_[name] = plugin;
}

Result<const Implementation*> Binder::Find(const Plugin& plugin, std::string_view name) {
  const std::string_view function = name.substr(plugin.name().size() + 1);
  const std::vector<Manifest::Function>& functions = plugin.entry().manifest.functions;
  auto& [by_name, records, implementations] =
      declared_.try_emplace(&plugin, plugin.entry().manifest).first->second;
  if (const auto known = implementations.find(function); known != implementations.end())
    return &known->second;
  if (!by_name.contains(function)) {
    std::vector<std::string_view> names;
    names.reserve(functions.size());
    for (const Manifest::Function& other : functions) names.push_back(other.name);
    return Describe(
        CallHeadline(name),
        {ErrorCode::kNotFound, base::Cat("'", plugin.name(), "' has no function ", base::Quote(function)),
         catalog::WithUnknownKey(
             plugin.entry(), base::Suggest(function, names, "call one of the functions in its manifest"))},
        {.entry = plugin.entry()});
  }
  const Manifest::Function* declared = by_name.at(function);
  manifest::SignatureError error;
  std::optional<Signature> signature =
      manifest::ParseSignature(declared->signature, manifest::Names::kRequired, &error, &records);
  if (!signature) {
    return Describe(CallHeadline(name),
                    {ErrorCode::kNeedsNewerLazyplug, base::Cat("its signature has an ", error.message),
                     "upgrade lazyplug, or correct the signature: " + error.help},
                    {.entry = plugin.entry(), .position = declared->position});
  }
  Implementation& implementation = implementations[declared->name];
  implementation.plugin = &plugin;
  implementation.declared = declared;
  implementation.target = &TargetOf(implementation, name, *std::move(signature));
  return &implementation;
}

const Target& Binder::TargetOf(const Implementation& first, std::string_view name, Signature signature) {
  std::list<Target>& known = targets_[std::string(name)];
  for (const Target& target : known) {
    if (manifest::Identical(target.signature, signature)) return target;
  }
  Target& target = known.emplace_back();
  target.name = name;
  target.serving = &serving_.at(first.plugin->name());
  target.binder = this;
  target.signature = std::move(signature);
  target.last = &first;
  for (const Parameter& parameter : target.signature.parameters)
    target.defaults.push_back(parameter.default_value ? ValueOf(*parameter.default_value, parameter.type)
                                                      : Value());
  return target;
}

const lazyplug_import& Binder::ImportOf(const Target& target, const Plugin* caller, size_t count, bool plain,
                                        bool takes_packed) {
  const Lock lock(mutex_);
  lazyplug_import& import = imports_[{&target, caller, count, plain, takes_packed}];
  if (import.target != nullptr) return import;
  import.gate = &loader_.around().gate;
  import.plain_results = target.signature.result.kinds & kNumberKinds;
  import.target = &target;
  import.caller = caller;
  import.count = count;
  import.plain = plain;
  import.takes_packed = takes_packed;
  return import;
}

const lazyplug_import& Binder::TakingPacked(const lazyplug_import& import) {
  return ImportOf(*import.target, import.caller, import.count, import.plain, true);
}

std::optional<Signature> Binder::ParseExpected(const Plugin& plugin, std::string_view text,
                                               manifest::SignatureError& error) {
  const Lock lock(mutex_);
  return manifest::ParseSignature(text, manifest::Names::kOptional, &error, &declared_.at(&plugin).records);
}

Result<const lazyplug_import*> Binder::Bind(const Plugin* caller, std::string_view name,
                                            std::optional<std::string_view> expected, bool takes_packed) {
  const size_t dot = name.find('.');
  if (dot == std::string_view::npos) {
    return Describe({ErrorCode::kNotFound,
                     base::Cat(base::Quote(name), " names no function: write \"plugin.function\"")});
  }
  const Request request{base::Cat("call to ", name), caller};
  if (caller != nullptr) {
    const Snapshot& snapshot = loader_.around().snapshot;
    const auto reached = snapshot.Reach(caller->entry(), name.substr(0, dot), request.reason);
    if (!reached && !snapshot.ReachesAsProvider(caller->entry(), name.substr(0, dot))) return reached.error();
  }
  const Result<const catalog::Entry*> entry = loader_.FindReadable(name.substr(0, dot), request);
  if (!entry) return entry.error();
  const Result<const Implementation*> found = FindServing(loader_.PluginOf(**entry), name);
  if (!found) return found.error();
  const Target& target = *(*found)->target;
  const Manifest::Function& declared = *(*found)->declared;
  if (!expected)
    return &ImportOf(target, caller, target.signature.parameters.size(), caller == nullptr, takes_packed);

  if (std::optional<Error> error = loader_.CheckUsable(**entry, request)) return *std::move(error);
  manifest::SignatureError malformed;
  const std::optional<Signature> wanted = ParseExpected(*(*found)->plugin, *expected, malformed);
  const std::string why = wanted ? manifest::CheckCallable(target.signature, *wanted) : malformed.message;
  if (!why.empty()) {
    return Describe(base::Cat(CallHeadline(name), " as ", *expected),
                    {ErrorCode::kSignatureMismatch, why, base::Cat("call it as ", declared.signature)},
                    {.entry = **entry, .position = declared.position});
  }
  return &ImportOf(target, caller, wanted->parameters.size(),
                   caller == nullptr && IsPlain(target.signature, *wanted), takes_packed);
}

Result<std::shared_ptr<const lazyplug_import>> Binder::BindForHost(std::string_view name,
                                                                   std::optional<std::string_view> expected) {
  if (loader_.around().gate.closed()) return ClosedError(base::Cat("call to ", name));
  const Result<const lazyplug_import*> import = Bind(nullptr, name, expected, expected.has_value());
  if (!import) return import.error();
  return std::shared_ptr<const lazyplug_import>(registry.lock(), *import);
}

void Binder::AllowDirectCalls(const lazyplug_import& import, const Implementation& implementation) {
  const Lock lock(mutex_);
  if (import.gate->closed() || measure_ != Measure::kNothing || import.direct != nullptr ||
      *import.target->serving != implementation.plugin)
    return;
  if (implementation.code == nullptr) implementation.code = implementation.callee.Peek()->code;
  direct_calls_.push_back(&import);
  import.direct = &implementation;
}

void Binder::EndDirectCalls() {
  const Lock lock(mutex_);
  ClearDirectCalls();
}

void Binder::ClearDirectCalls() {
  for (const lazyplug_import* import : direct_calls_) import->direct = nullptr;
  direct_calls_.clear();
}

Measure Binder::SetMeasure(Measure measure) {
  const Measure before = measure_.exchange(measure);
  EndDirectCalls();
  return before;
}

void Binder::NoteCallsInWorker(const CallRecord& calls) {
  const Result<const lazyplug_import*> bound = Bind(nullptr, calls.function, std::nullopt, false);
  if (!bound) return;
  CallCounters& counters = (*bound)->target->counters;
  counters.calls += calls.calls;
  counters.self_ns += calls.self.count();
  counters.total_ns += calls.total.count();
  TimedCall::AddNested(calls.self);
}

std::vector<CallRecord> Binder::Calls() const {
  const Lock lock(mutex_);
  std::vector<CallRecord> records;
  for (const auto& [name, signatures] : targets_) {
    CallRecord record{name};
    for (const Target& target : signatures) {
      record.calls += target.counters.calls;
      record.self += std::chrono::nanoseconds(target.counters.self_ns);
      record.total += std::chrono::nanoseconds(target.counters.total_ns);
    }
    if (record.calls > 0) records.push_back(std::move(record));
  }
  return records;
}

}  // namespace lazyplug::runtime
