// The host's entry point.
//
//   auto registry = lazyplug::Registry::Open({.paths = {dir}});                   // reads manifests only
//   auto sqnr = registry->Function<double(Tensor, Tensor)>("quantization.sqnr");  // still nothing loaded
//   lazyplug::Result<double> db = (*sqnr)(a, b);                                  // the first call loads
#pragma once

#include <functional>
#include <lazyplug/device.hpp>
#include <lazyplug/function.hpp>
#include <lazyplug/interface.hpp>
#include <lazyplug/manifest.hpp>
#include <lazyplug/options.hpp>
#include <lazyplug/result.hpp>
#include <lazyplug/stats.hpp>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

struct lazyplug_registry;  // of host.h

namespace lazyplug {

namespace runtime {
class Engine;
}

template <class Table>
class Provider;

enum class PluginState : uint8_t {
  kUnloaded,
  kLoading,
  kLoaded,
  kFailed,    // its load, or that of something it requires, failed; see Retry
  kUnusable,  // its manifest, or those of what it requires, rule out loading it
  kDisabled,
  kStopped,
};

struct PluginStatus {
  PluginState state = PluginState::kUnloaded;
  std::optional<Error> error;      // why it is failed, unusable or disabled
  std::optional<LoadRecord> load;  // the last attempt, with the chain that caused it
};

enum class Severity : uint8_t { kWarning, kError };

// Something wrong with the manifests or the options.
struct Problem {
  Severity severity = Severity::kError;
  ErrorCode code = ErrorCode::kBadManifest;
  std::string plugin;  // may be empty
  std::string file;    // may be empty
  Position position;
  std::string message;  // whole: it names the file and the line too
  std::string cause{};
  std::string remedy{};
  std::vector<std::string> chain{};  // the plugins of a cycle, with the first again at the end
};

// A structured binding names the members up to `message`.
template <size_t Index, class P>
  requires std::is_same_v<std::remove_cvref_t<P>, Problem>
constexpr auto&& get(P&& problem) noexcept {
  using T = Problem;
  constexpr std::tuple kMembers(&T::severity, &T::code, &T::plugin, &T::file, &T::position, &T::message);
  return std::forward<P>(problem).*std::get<Index>(kMembers);
}

// What a Rescan found. The names are sorted.
struct Changes {
  std::vector<std::string> added{};
  std::vector<std::string> removed{};
  std::vector<std::string> changed{};  // the manifest, or a library that the registry has tried to load
  std::vector<Problem> problems{};     // changes that were not taken; each rescan tries them again
};

// "library_missing", as Python and plugcheck's JSON spell it.
const char* ErrorCodeName(ErrorCode code) noexcept;

// A snapshot of the manifests, and the plugins loaded from it. Every method may be called from any thread.
// Copies share one registry. Its plugins stop at Close, or when the last Registry, Function, Provider,
// Interface, Handle and created object held by the host is gone; never during process exit.
class Registry {
 public:
  // Touches no library. Fails with kBadOption or kOutOfResources: a broken manifest is one of the Problems.
  static Result<Registry> Open(Options options = {});

  // None of these loads a plugin.

  // The plugins that are not disabled, broken ones too, sorted.
  std::vector<std::string> Names() const;
  // Valid as long as the registry. Fails with kNotFound, kDisabled, kBadManifest or kNeedsNewerLazyplug.
  Result<const Manifest*> FindManifest(std::string_view plugin) const;
  // Fails with kNotFound. Here, and in Loaded, Preload and Retry, a device's library is "plugin:cuda".
  Result<PluginStatus> Status(std::string_view plugin) const;
  // In load order.
  std::vector<std::string> Loaded() const;
  std::vector<Problem> Problems() const;

  // Reads the directories again. A running plugin stays as it is, until Reload; a broken manifest, or one
  // that would make a cycle, is not taken. Fails with kClosed, kOutOfResources or kUnreachableDuringInit.
  Result<Changes> Rescan() const;
  // The same with these directories, from now on.
  Result<Changes> Rescan(const std::vector<std::filesystem::path>& paths) const;

  // Finds "plugin.function" and checks the C++ signature against the manifest's. Trailing parameters with
  // defaults may be left out; keyword-only ones are passed in order.
  // Fails with kSignatureMismatch, kClosed, or a code of the manifests that rules the plugin out.
  template <class Signature>
  Result<lazyplug::Function<Signature>> Function(std::string_view name) const {
    auto bound = Bind(name, lazyplug::Function<Signature>::kExpected);
    if (!bound) return bound.error();
    return lazyplug::Function<Signature>(*std::move(bound));
  }
  // Succeeds whenever the manifest has the function: missing dependencies show at the call.
  // Fails as FindManifest does, or with kClosed.
  Result<DynamicFunction> FindFunction(std::string_view name) const;

  // By falling priority, then by name. Disabled plugins and broken manifests are left out.
  template <class Table>
  std::vector<Provider<Table>> Providers() const {
    std::vector<Provider<Table>> providers;
    for (const Manifest* manifest : ProviderManifests(kInterfaceId<Table>)) {
      providers.push_back(Provider<Table>(*this, manifest));
    }
    return providers;
  }

  // The same, for an interface that is a set of functions. The manifests are valid as long as the registry.
  std::vector<const Manifest*> Providers(std::string_view id) const { return ProviderManifests(id); }

  // These load. They fail with a code of the manifests or of a library, kOutOfResources or kClosed.

  // A new object of the class that `plugin` provides for Base, which LAZYPLUG_INTERFACE declares. It keeps
  // the plugins running, even past Close. Fails also with kNoProvider, kAbiMismatch, kSignatureMismatch if
  // the plugin was built with another Base, or the error for what the constructor throws.
  template <class Base, class... Args>
  Result<std::shared_ptr<Base>> Create(std::string_view plugin, Args&&... args) const {
    auto ask = [&](const detail::ClassShape& shape, detail::Creation& creation) {
      return CreateObject(shape, plugin, creation);
    };
    return detail::Create<Base>(ask, std::forward<Args>(args)...);
  }
  // The same, from the first provider that `accept` takes, that loads and that fits. Only its constructor
  // runs.
  template <class Base, class... Args>
  Result<std::shared_ptr<Base>> CreateBest(const std::function<bool(const Manifest&)>& accept = {},
                                           Args&&... args) const {
    auto ask = [&](const detail::ClassShape& shape, detail::Creation& creation) {
      return CreateBestObject(shape, accept, creation);
    };
    return detail::Create<Base>(ask, std::forward<Args>(args)...);
  }
  // The same with no filter. A first argument that could be a filter is taken for one.
  template <class Base, class First, class... Args>
    requires(!std::is_convertible_v<First, std::function<bool(const Manifest&)>>)
  Result<std::shared_ptr<Base>> CreateBest(First&& first, Args&&... args) const {
    return CreateBest<Base>({}, std::forward<First>(first), std::forward<Args>(args)...);
  }
  // The table of the first provider that `accept` takes and that loads. Why others were skipped goes to
  // `skipped` and the log sink, and into the kNoProvider if none is left.
  template <class Table>
  Result<Interface<Table>> LoadBest(const std::function<bool(const Manifest&)>& accept = {},
                                    std::vector<Error>* skipped = nullptr,
                                    uint32_t min_size = sizeof(Table)) const {
    return Wrap<Table>(LoadBestProvider(kInterfaceId<Table>, accept, skipped, min_size));
  }
  // Tries them all, and reports the first failure.
  Result<void> Preload(const std::vector<std::string>& plugins) const;
  // Forgets the failures of this plugin and of what it requires, and loads it. Manifests are not read again.
  Result<void> Retry(std::string_view plugin) const;
  // Reads the plugin's manifest again, and starts its code beside the old. Functions move to it. Handles,
  // tables and objects keep the old plugin, which stops after the last. After a failure the old one goes on
  // serving. Fails also with kSignatureMismatch, or kVersionConflict if a dependant does not accept it.
  Result<void> Reload(std::string_view plugin) const;

  // Later calls fail with kClosed. Waits for running calls and loads, then stops the plugins, dependents
  // first. Called from inside a call or while an Interface or an object is held, it leaves the stopping to
  // the last release.
  void Close() const;

  // In the order in which the attempts ended.
  std::vector<LoadRecord> Loads() const;
  // The functions called while measuring, by name.
  std::vector<CallRecord> Calls() const;
  // Returns the setting that it replaces.
  Measure SetMeasure(Measure measure) const;

 private:
  template <class Table>
  friend class Provider;
  friend class runtime::Engine;
  friend struct ::lazyplug_registry;

  struct LoadedProvider {
    lazyplug_provider provider;
    std::shared_ptr<void> keep_alive;
  };

  explicit Registry(std::shared_ptr<runtime::Engine> engine) : engine_(std::move(engine)) {}
  Result<std::shared_ptr<const lazyplug_import>> Bind(std::string_view name, std::string_view expected) const;
  std::vector<const Manifest*> ProviderManifests(std::string_view id) const;
  Result<LoadedProvider> LoadProvider(std::string_view id, std::string_view plugin, uint32_t min_size) const;
  Result<LoadedProvider> LoadBestProvider(std::string_view id,
                                          const std::function<bool(const Manifest&)>& accept,
                                          std::vector<Error>* skipped, uint32_t min_size) const;
  Result<void> CreateObject(const detail::ClassShape& shape, std::string_view plugin,
                            detail::Creation& creation) const;
  Result<void> CreateBestObject(const detail::ClassShape& shape,
                                const std::function<bool(const Manifest&)>& accept,
                                detail::Creation& creation) const;
  template <class Table>
  static Result<Interface<Table>> Wrap(Result<LoadedProvider> loaded) {
    if (!loaded) return loaded.error();
    return Interface<Table>(loaded->provider, std::move(loaded->keep_alive));
  }

  std::shared_ptr<runtime::Engine> engine_;
};

// A plugin whose manifest says that it provides Table, which may also be a class.
template <class Table>
class Provider {
 public:
  const Manifest& manifest() const noexcept { return *manifest_; }

  template <class... Args>
  Result<std::shared_ptr<Table>> Create(Args&&... args) const {
    return registry_.Create<Table>(manifest_->name, std::forward<Args>(args)...);
  }

  // Pass the size of an earlier version of Table to accept providers that were built against it.
  Result<Interface<Table>> Load(uint32_t min_size = sizeof(Table)) const {
    return Registry::Wrap<Table>(registry_.LoadProvider(kInterfaceId<Table>, manifest_->name, min_size));
  }

 private:
  friend class Registry;
  Provider(Registry registry, const Manifest* manifest)
      : registry_(std::move(registry)), manifest_(manifest) {}

  Registry registry_;
  const Manifest* manifest_;
};

// The version of this library, such as "1.2.3".
const char* LibraryVersion() noexcept;

// For an interpreter that finalises before exit(): prints the reports that the environment asks for, and
// from now on no registry stops its plugins or destroys a handle. exit() does this by itself.
void PrepareForExit() noexcept;

}  // namespace lazyplug

template <>
struct std::tuple_size<lazyplug::Problem> : std::integral_constant<size_t, 6> {};
template <size_t Index>
struct std::tuple_element<Index, lazyplug::Problem>
    : std::tuple_element<Index, std::tuple<lazyplug::Severity, lazyplug::ErrorCode, std::string, std::string,
                                           lazyplug::Position, std::string>> {};
