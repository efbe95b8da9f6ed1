#include "runtime/lifecycle/providers.hpp"

#include <algorithm>
#include <lazyplug/detail/table.hpp>

#include "backends/classes.hpp"
#include "backends/failure.hpp"
#include "backends/library_choice.hpp"
#include "base/text.hpp"
#include "manifest/names.hpp"
#include "runtime/lifecycle/init_scope.hpp"
#include "runtime/reports/errors.hpp"

namespace lazyplug::runtime {
namespace {

Error CannotUse(const catalog::Entry& provider, const base::Fault& fault, const ProviderRequest& request,
                std::string_view library = {}) {
  return Describe(base::Cat("cannot use plugin '", provider.name(), "'"), fault,
                  {.entry = provider, .library = library, .reason = request.reason()});
}

// Another C++ ABI is no failure of the plugin: its functions still work, and so do its classes for others.
std::optional<Error> LoadIfFitting(Loader& loader, const Plugin& plugin, const ProviderRequest& request) {
  const catalog::Entry& entry = plugin.entry();
  const Request load{request.reason(), request.caller};
  if (request.shape != nullptr && entry.builtin == nullptr && plugin.phase() == PluginState::kUnloaded) {
    if (std::optional<Error> error = loader.CheckUsable(entry, load)) return error;
    const std::string library = backends::ChosenLibraryPath(entry.manifest);
    if (const auto fault = backends::CompareCxxAbi(library, *request.shape))
      return CannotUse(entry, *fault, request, library);
  }
  return loader.Load(entry, load);
}

std::optional<base::Fault> CompareTable(const void* table, const ProviderRequest& request) {
  if (backends::AsClass(table) != nullptr) {
    return base::Fault{
        ErrorCode::kSignatureMismatch,
        base::Cat("it provides '", request.id, "' as a C++ class, and the caller expects a table"),
        "use Create, or give the table an id of its own"};
  }
  const uint32_t size = detail::SizeOfTable(table);
  if (size >= request.min_size) return std::nullopt;
  return base::Fault{ErrorCode::kInterfaceTooOld,
                     base::Cat("its table has ", size, " bytes, and the caller needs ", request.min_size),
                     "build it with the current header of the interface, and set the table's `size`"};
}

std::optional<base::Fault> WhyNoTable(const Plugin& plugin, const ProviderRequest& request) {
  const std::string what = request.shape != nullptr ? "an object of a C++ class" : "a table of C functions";
  if (plugin.isolated()) {
    return base::Fault{ErrorCode::kUnavailable,
                       "it is isolated, and " + what + " is addresses, which mean nothing in another process",
                       "call its functions, or take it out of the option `isolated`"};
  }
  if (plugin.entry().manifest.python.empty()) return std::nullopt;
  return base::Fault{ErrorCode::kUnavailable, "it is written in Python, which cannot provide " + what,
                     "call its functions"};
}

// `provider` lists the interface in its manifest.
Result<Provision> LoadProvider(Loader& loader, const catalog::Entry& provider,
                               const ProviderRequest& request) {
  std::optional<InitScope> adopted;
  InitScope::Adopt(request.caller, adopted);
  const Entered in_call;  // also on a plugin's own thread, so that a reload waits for it
  const Plugin& plugin = loader.PluginOf(provider);
  if (plugin.retired()) {
    const Result<const catalog::Entry*> successor = loader.around().snapshot.Find(provider.name());
    return successor ? LoadNamedProvider(loader, **successor, request) : successor.error();
  }
  if (const std::optional<base::Fault> fault = WhyNoTable(plugin, request))
    return CannotUse(provider, *fault, request);
  if (ThisThread().init != nullptr || plugin.phase() != PluginState::kLoaded) {
    if (std::optional<Error> error = LoadIfFitting(loader, plugin, request)) return *std::move(error);
  }
  const Provision loaded{plugin.backend().Table(request.id, plugin), &plugin};
  if (loaded.table == nullptr) {
    return CannotUse(provider,
                     {ErrorCode::kSignatureMismatch,
                      base::Cat("it provides '", request.id, "' as functions alone"), "call those"},
                     request);
  }
  const std::optional<base::Fault> fault = request.shape != nullptr
                                               ? backends::CompareClass(loaded.table, *request.shape)
                                               : CompareTable(loaded.table, request);
  if (fault) return CannotUse(provider, *fault, request);
  if (request.caller != nullptr) request.caller->Borrow(plugin);
  return loaded;
}

bool Provides(const catalog::Entry& entry, std::string_view id) {
  return std::ranges::count(entry.manifest.provides, id, &Manifest::Provided::id) > 0;
}

bool Declares(const catalog::Entry& entry, std::string_view name) {
  return std::ranges::count(entry.manifest.dependencies, name, &catalog::Dependency::name) > 0;
}

std::string NamesOf(std::span<const catalog::Entry* const> entries) {
  constexpr size_t kMostNames = 20;
  std::vector<std::string> names;
  for (const catalog::Entry* entry : entries.first(std::min(entries.size(), kMostNames)))
    names.push_back(entry->name());
  if (entries.size() > kMostNames) names.push_back(base::Cat("and ", entries.size() - kMostNames, " more"));
  return base::Join(names, ", ");
}

Error NotProvided(Loader& loader, const catalog::Entry& entry, const ProviderRequest& request) {
  if (const auto readable = loader.FindReadable(entry.name(), {request.reason()}); !readable)
    return readable.error();
  const std::string others = NamesOf(loader.around().snapshot.resolver().EnabledProviders(request.id));
  return Describe(
      base::Cat("cannot use plugin '", entry.name(), "'"),
      {ErrorCode::kNoProvider, base::Cat("it does not provide '", request.id, "'"),
       others.empty() ? "list that id under [provides] in its manifest" : "choose one that does: " + others},
      {.entry = entry});
}

// Why `name` is not among the providers of an interface that the caller declares.
Error NoCandidate(Loader& loader, std::string_view name, const ProviderRequest& request) {
  const Result<const catalog::Entry*> found = loader.FindReadable(name, {request.reason()});
  if (!found) return found.error();
  const catalog::Entry &named = **found, &caller = request.caller->entry();
  if (!Provides(named, request.id)) return NotProvided(loader, named, request);
  if (&named == &caller) {
    return CannotUse(named, {ErrorCode::kNoProvider, "it asks for itself", "use its own code directly"},
                     request);
  }
  return CannotUse(
      named,
      {ErrorCode::kVersionConflict,
       base::Cat("its version is ", named.manifest.version, ", which '", caller.name(),
                 "' does not accept for '", request.id, "'"),
       base::Cat("install another version, or widen the range in the manifest of '", caller.name(), "'")},
      request);
}

// For a host whose filter, if it has one, leaves no provider.
Error NoneAccepted(const Snapshot& snapshot, std::string_view id) {
  base::Fault fault{ErrorCode::kNoProvider, base::Cat("no suitable plugin provides '", id, "'"),
                    "install one, or add its directory to the search path"};
  if (const auto& enabled = snapshot.resolver().EnabledProviders(id); !enabled.empty()) {
    fault.cause += ": the filter turned down " + NamesOf(enabled);
    fault.remedy = "ask for what one of those offers, or install another";
  } else if (const auto& disabled = snapshot.catalog().Providers(id); !disabled.empty()) {
    const bool python = !snapshot.resolver().CanRun(*disabled[0]);
    fault.cause +=
        (python ? ": this host has no Python to run " : ": the host has disabled ") + NamesOf(disabled);
    fault.remedy = python ? "install a native one" : "enable one: see the options `disabled` and `only`";
  }
  return Describe(fault);
}

}  // namespace

std::string ProviderRequest::reason() const { return base::Cat("interface ", id); }

Result<Provision> LoadNamedProvider(Loader& loader, const catalog::Entry& named,
                                    const ProviderRequest& request) {
  if (!Provides(named, request.id)) return NotProvided(loader, named, request);
  return LoadProvider(loader, named, request);
}

Result<Provision> LoadDeclaredProvider(Loader& loader, const ProviderRequest& request, const char* name) {
  const Snapshot& snapshot = loader.around().snapshot;
  const catalog::Entry& caller = request.caller->entry();
  std::vector<const catalog::Entry*> candidates;
  if (manifest::NamesInterface(request.id)) candidates = snapshot.Candidates(caller, request.id);
  if (name != nullptr) {
    for (const catalog::Entry* candidate : candidates) {
      if (candidate->name() == name) return LoadProvider(loader, *candidate, request);
    }
    if (!manifest::NamesInterface(name) && Declares(caller, name)) {
      const Result<const catalog::Entry*> named = snapshot.Reach(caller, name, request.reason());
      if (!named) return named.error();
      return LoadNamedProvider(loader, **named, request);
    }
    if (Declares(caller, request.id)) {
      Error error = NoCandidate(loader, name, request);
      if (request.shape == nullptr)
        error.code = ErrorCode::kNoProvider;  // the one code that load_provider has for it
      return error;
    }
  }
  if (const auto best = snapshot.Reach(caller, request.id, request.reason()); !best) return best.error();
  return LoadFirstProvider(loader, candidates, request, nullptr);
}

Result<Provision> LoadFirstProvider(Loader& loader, std::span<const catalog::Entry* const> candidates,
                                    const ProviderRequest& request, std::vector<Error>* skipped) {
  if (candidates.empty()) return NoneAccepted(loader.around().snapshot, request.id);
  std::string reasons;
  for (const catalog::Entry* candidate : candidates) {
    Result<Provision> loaded = LoadProvider(loader, *candidate, request);
    if (loaded || loaded.error().code == ErrorCode::kClosed) return loaded;
    const std::string note = base::Cat("skipped '", candidate->name(), "': ", loaded.error().message);
    loader.around().snapshot.Log(LogLevel::kWarning, "", note);
    reasons += "\n" + note;
    if (skipped != nullptr) skipped->push_back(loaded.error());
  }
  return Describe(
      {ErrorCode::kNoProvider, base::Cat("no provider of '", request.id, "' could be loaded"), "", reasons});
}

Result<void> Construct(const Provision& provider, void* creation) {
  const auto& table = *static_cast<const detail::ClassTable*>(provider.table);
  const Plugin& plugin = *provider.plugin;
  lazyplug_value result{};
  const lazyplug_status status = table.construct(&plugin, creation, &result);
  if (status == LAZYPLUG_OK) return {};
  Error error = backends::TakeFailure(status, &result);
  PassThrough(plugin.entry(), error);
  error.message =
      base::Cat("plugin '", plugin.name(), "' cannot create '", table.shape.id, "': ", error.message);
  return error;
}

}  // namespace lazyplug::runtime
