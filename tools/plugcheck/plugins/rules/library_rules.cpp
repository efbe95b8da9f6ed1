#include "plugcheck/plugins/rules/library_rules.hpp"

#include <algorithm>
#include <map>

#include "backends/library_choice.hpp"
#include "base/text.hpp"
#include "platform/cpu.hpp"
#include "platform/library.hpp"
#include "plugcheck/native/dynamic_linker.hpp"
#include "plugcheck/plugins/rules/code_rules.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck {
namespace {

using lazyplug::base::Cat;
using lazyplug::base::Quote;

// Plugins that link each other in a row, without requiring each other, would take quadratic time.
constexpr std::size_t kMaxLinkedPlugins = 32;

const Rule kDamagedLibraryRule("damaged-library", Severity::kError, R"(
A library is damaged, or cannot load on this machine.
The file is empty, cut short, for another machine, or of a kind that `dlopen` refuses, such as a program.
Rebuild or reinstall it.

a.toml:
$ touch liba.so
$ plugcheck --binaries .)");

const Rule kMissingEntryPointRule("missing-entry-point", Severity::kError, R"(
A library does not export the entry point.
A registry finds all else through `lazyplug_entry`. Define it with `LAZYPLUG_PLUGIN` or `LAZYPLUG_ENTRY`.

a.toml:
a.c: int f(void) { return 1; }
$ cc -shared -fPIC a.c -o liba.so
$ plugcheck --binaries .)");

const Rule kUnresolvedDependencyRule("unresolved-dependency", Severity::kError, R"(
A library needs another that is missing or too old.
The dynamic linker would refuse it. Install the other library, ship it with a run path of `$ORIGIN`, or build
on an older system.

a.toml:
a.c: void* lazyplug_entry(void) { return 0; }
$ cc -shared -fPIC a.c -o libhelper.so
$ cc -shared -fPIC a.c -o liba.so -Wl,--no-as-needed -L. -lhelper
$ plugcheck --binaries .)");

const Rule kUndefinedSymbolRule("undefined-symbol", Severity::kError, R"(
A library needs a symbol that none of its libraries defines.
The load would fail. Link the library that defines the symbol. If your host exports it, ignore the rule.

a.toml:
a.c: int helper(void); int lazyplug_entry(void) { return helper(); }
$ cc -shared -fPIC a.c -o liba.so
$ plugcheck --binaries .)");

const Rule kSonameClashRule("soname-clash", Severity::kWarning, R"(
Different libraries go by one name.
A process loads only the first, so the other plugin runs code that it was not built with. Give each library
its own SONAME, or link it statically.

a.toml:
b.toml:
a.c: void* lazyplug_entry(void) { return 0; }
$ mkdir a b
$ cc -shared -fPIC a.c -o a/libgeo.so
$ cc -shared -fPIC a.c -o b/libgeo.so -O2
$ cc -shared -fPIC a.c -o liba.so -Wl,--no-as-needed -La -lgeo -Wl,-rpath,a
$ cc -shared -fPIC a.c -o libb.so -Wl,--no-as-needed -Lb -lgeo -Wl,-rpath,b
$ plugcheck --binaries .)");

const Rule kStrayExportRule("stray-export", Severity::kWarning, R"(
A library exports more than the entry point.
C++ statics that leak this way are shared between plugins. Build it with `lazyplug_add_plugin()`, or use a
version script.

a.toml:
a.c: int helper; void lazyplug_entry(void) {}
$ cc -shared -fPIC a.c -o liba.so
$ plugcheck --binaries .)");

// The library of a plugin, of one of its variants or of one of its devices.
struct Build {
  const Plugin* plugin;
  std::string library;  // as the manifest spells it
  lazyplug::Position position;
  bool chosen;  // for this CPU
  const lazyplug::Manifest::Device* device = nullptr;

  std::string path() const { return lazyplug::backends::LibraryPath(plugin->manifest, library); }
};

std::vector<Build> BuildsOf(const Plugin& plugin) {
  const lazyplug::Manifest& manifest = plugin.manifest;
  if (plugin.is_host || manifest.library.empty()) return {};
  const auto* chosen = lazyplug::backends::ChooseVariant(manifest);
  std::vector<Build> builds = {{&plugin, manifest.library, manifest.library_position, chosen == nullptr}};
  for (const auto& variant : manifest.variants) {
    if (std::ranges::any_of(variant.cpu, lazyplug::platform::IsForeignCpuFlag)) continue;
    builds.push_back({&plugin, variant.library, variant.position, &variant == chosen});
  }
  for (const auto& device : manifest.devices)
    builds.push_back({&plugin, device.library, device.position, false, &device});
  return builds;
}

bool IsMissing(const SharedLibrary& library) {
  return library.fault() && library.fault()->code == lazyplug::ErrorCode::kLibraryMissing;
}

std::string FileName(const std::string& path) { return path.substr(path.rfind('/') + 1); }

std::string Through(const LinkedLibrary* asker) {
  return asker == nullptr || asker->parent == nullptr ? ""
                                                      : Cat(" (through ", Quote(FileName(asker->name)), ")");
}

// The start of a sentence whose subject is the plugin's library, and whose rest is about `linked`.
std::string Which(const LinkedLibrary& linked) {
  return linked.parent == nullptr ? ""
                                  : Cat("needs ", Quote(linked.name), Through(linked.parent), ", which ");
}

std::string SymbolList(const std::vector<std::string_view>& symbols) {
  constexpr std::size_t kShown = 5;
  std::vector<std::string> names(symbols.size());
  for (std::size_t i = 0; i < std::min(kShown, symbols.size()); ++i) {
    names[i] = Quote(lazyplug::platform::Demangle(std::string(symbols[i])));
  }
  return Enumerate(names, kShown);
}

class LibraryChecker {
 public:
  LibraryChecker(const PluginSet& set, Reporter& reporter) : set_(set), reporter_(reporter) {
    for (const Plugin* plugin : set.plugins()) {
      for (const Build& build : BuildsOf(*plugin)) {
        owners_.emplace(&linker_.files().Open(build.path()), plugin);
        owners_by_name_.emplace(FileName(build.library), plugin);
      }
    }
  }

  // Those that it requires load before it, and so must be checked before it.
  void Check(const Plugin& plugin, const std::vector<const Plugin*>& required) {
    std::vector<LinkerLoad*> earlier;
    for (const Plugin* other : required) {
      linked_.emplace(&plugin, other);
      if (loads_.contains(other)) earlier.push_back(loads_[other]);
    }
    for (const Build& build : BuildsOf(plugin)) {
      if (build.device != nullptr && IsMissing(linker_.files().Open(build.path()))) {
        NoteMissingDevice(build);
        continue;
      }
      report_.checked += set_.IsNamed(plugin) ? 1 : 0;
      const auto follow = [this, count = std::size_t{0}](const LinkedLibrary& linked) mutable {
        return !owners_.contains(linked.library) || count++ <= kMaxLinkedPlugins;
      };
      LinkerLoad& load =
          linker_.Load(build.path(), {earlier, follow, build.chosen || build.device != nullptr});
      const std::set<const LinkedLibrary*> of_others = CheckLinksToPlugins(build, load);
      CheckExports(build, load, of_others);
      CheckLinks(build, load);
      if (!build.chosen) continue;
      chosen_.emplace_back(build, &load);
      // A fault is reported once: here, or else for each named plugin that links this one.
      if (set_.IsNamed(plugin) || !report_.unloadable.contains(&plugin)) loads_[&plugin] = &load;
    }
    if (!loads_.contains(&plugin)) loads_[&plugin] = &linker_.After(earlier);
  }

  LibraryReport Finish() {
    CheckNames();
    std::ranges::stable_sort(report_.hidden_edges, {},
                             [](const PluginEdge& edge) { return edge.from->name(); });
    return std::move(report_);
  }

 private:
  void Add(const Build& build, Rule rule, std::string_view predicate, std::string help) {
    if (!set_.IsNamed(*build.plugin)) return;
    reporter_.Add({rule, Cat(Quote(build.library), " ", predicate),
                   set_.Locate(*build.plugin, build.position), std::move(help)});
  }

  void Refuse(const Build& build, Rule rule, std::string_view predicate, std::string help) {
    if (build.chosen) report_.unloadable.insert(build.plugin);
    if (build.device != nullptr) report_.unloadable_devices.insert(build.device);
    Add(build, rule, predicate, std::move(help));
  }

  // Only a note: one manifest serves the builds with the device's compiler, and those without.
  void NoteMissingDevice(const Build& build) {
    report_.unloadable_devices.insert(build.device);
    if (!set_.IsNamed(*build.plugin)) return;
    const std::string& device = build.device->name;
    reporter_.Add(
        {.rule = kMissingLibraryRule,
         .message = Cat(Quote(build.library), " does not exist, so calls on ", device, " will fail"),
         .location = set_.Locate(*build.plugin, build.position),
         .help = Cat("to serve that device, build it: lazyplug_add_plugin(... DEVICE ", device, ")"),
         .severity = Severity::kNote});
  }

  void CheckExports(const Build& build, const LinkerLoad& load,
                    const std::set<const LinkedLibrary*>& of_others) {
    const SharedLibrary& library = linker_.files().Open(build.path());
    if (library.fault()) return;
    // dlsym goes on to the libraries that it links.
    const auto has_entry = [&](const LinkedLibrary& linked) {
      return linked.library != nullptr && !of_others.contains(&linked) &&
             linked.library->Exports(lazyplug::platform::kEntrySymbol);
    };
    if (!library.Exports(lazyplug::platform::kEntrySymbol) &&
        std::ranges::none_of(load.libraries, has_entry)) {
      return Refuse(build, kMissingEntryPointRule, Cat("does not export ", lazyplug::platform::kEntrySymbol),
                    "define it with LAZYPLUG_PLUGIN in C++, or LAZYPLUG_ENTRY in C");
    }
    // Some linkers add these to every library.
    static const std::set<std::string_view> kExpected = {lazyplug::platform::kEntrySymbol,
                                                         "_init",
                                                         "_fini",
                                                         "_end",
                                                         "_edata",
                                                         "__bss_start",
                                                         "__bss_start__",
                                                         "__bss_end__",
                                                         "_bss_end__",
                                                         "__end__"};
    std::vector<std::string_view> stray;
    for (const DynamicSection::Export& symbol : library.dynamic().exports) {
      if (!kExpected.contains(symbol.name)) stray.push_back(symbol.name);
    }
    if (stray.empty()) return;
    Add(build, kStrayExportRule,
        Cat("exports ", Count(stray.size(), "symbol"), " beside its entry point: ", SymbolList(stray)),
        "build it with lazyplug_add_plugin(), or link it with the version script { global: lazyplug_entry; "
        "local: *; };");
  }

  // A library that the search misses still counts by its name: it loads if the other plugin came first.
  const Plugin* OwnerOf(const LinkedLibrary& linked) const {
    if (linked.library == nullptr) {
      const auto owner = owners_by_name_.find(FileName(linked.name));
      return owner == owners_by_name_.end() ? nullptr : owner->second;
    }
    const auto owner = owners_.find(linked.library);
    return owner == owners_.end() ? nullptr : owner->second;
  }

  // Returns the libraries of other plugins, with those that they link in turn, which are their own edges.
  std::set<const LinkedLibrary*> CheckLinksToPlugins(const Build& build, const LinkerLoad& load) {
    const Plugin& plugin = *build.plugin;
    std::set<const LinkedLibrary*> of_others;
    for (const LinkedLibrary& linked : load.libraries) {
      const Plugin* other = linked.parent == nullptr ? nullptr : OwnerOf(linked);
      const bool is_other = other != nullptr && other != &plugin;
      const bool through_other = of_others.contains(linked.parent);
      if (is_other || through_other) of_others.insert(&linked);
      if (!is_other || through_other || !linked_.emplace(&plugin, other).second) continue;
      report_.hidden_edges.push_back({&plugin, other, PluginEdge::Kind::kLinks, build.position});
      Add(build, kHiddenEdgeRule,
          Cat("links ", Quote(FileName(linked.name)), Through(linked.parent), ", so loading '", plugin.name(),
              "' also maps the plugin '", other->name(), "'"),
          Cat("drop the link, and call ", other->name(), " through the host, as one of [uses]"));
    }
    return of_others;
  }

  void CheckLinks(const Build& build, const LinkerLoad& load) {
    std::set<const LinkedLibrary*> too_old;
    for (const LinkedLibrary& linked : load.libraries) {
      if (!linked.objection.empty()) {
        Rule rule = linked.parent == nullptr ? kDamagedLibraryRule : kUnresolvedDependencyRule;
        if (linked.parent == nullptr && IsMissing(*linked.library)) rule = kMissingLibraryRule;
        Refuse(build, rule, Which(linked) + linked.objection, linked.remedy);
      }
      for (const auto& [provider, version] : linked.lacking) {
        if (!too_old.insert(provider).second) continue;
        Refuse(build, kUnresolvedDependencyRule,
               Cat("needs ", Quote(version.library), Through(&linked), ", which lacks the version ",
                   Quote(version.name)),
               Cat("build the plugin on a system as old as this one, or upgrade ", provider->path));
      }
      if (!linked.undefined.empty()) ReportUndefined(build, linked);
    }
  }

  void ReportUndefined(const Build& build, const LinkedLibrary& linked) {
    std::vector<std::string_view> names;
    names.reserve(linked.undefined.size());
    for (const auto* import : linked.undefined) names.push_back(import->name);
    std::ranges::sort(names);
    const auto* first = *std::ranges::min_element(linked.undefined, {}, &DynamicSection::Import::name);
    Refuse(build, kUndefinedSymbolRule,
           Cat(Which(linked), "needs ", Count(names.size(), "symbol"),
               " that none of its libraries defines: ", SymbolList(names)),
           first->version.name.empty()
               ? "link it against the library that does; if the host exports what is missing, ignore this "
                 "rule here"
               : Cat("it was linked against a ", Quote(first->version.library), " that had ",
                     SymbolList({first->name}), " in the version ", Quote(first->version.name),
                     "; install that one, or link it again"));
  }

  // A process has one library under each name: the first to be loaded.
  void CheckNames() {
    using Holder = std::pair<const Plugin*, const SharedLibrary*>;
    std::map<std::string_view, std::vector<Holder>> holders;  // the first two that differ
    const auto other_than = [&](std::string_view name, const SharedLibrary* library) -> const Holder* {
      for (const Holder& holder : holders[name]) {
        if (!holder.second->SameBytes(*library)) return &holder;
      }
      return nullptr;
    };
    const auto hold = [&](std::string_view name, const Holder& holder) {
      const auto known = holders.find(name);
      if (known == holders.end() || known->second.size() > 1) return;
      if (known->second.empty() || other_than(name, holder.second)) known->second.push_back(holder);
    };
    for (const auto& [build, load] : chosen_) {
      for (const auto& [name, library] : load->searches) {
        holders.try_emplace(name);
        hold(name, {build.plugin, library});
      }
    }
    for (const auto& [build, load] : chosen_) {
      for (const LinkedLibrary& linked : load->libraries) {
        if (linked.objection.empty()) hold(linked.library->dynamic().soname, {build.plugin, linked.library});
      }
    }
    for (const auto& [build, load] : chosen_) {
      std::set<std::string_view> reported;
      for (const auto& [name, library] : load->searches) {
        const Holder* other = other_than(name, library);
        if (other == nullptr || !reported.insert(name).second) continue;
        Add(build, kSonameClashRule,
            Cat("needs ", Quote(name), ", and the plugin '", other->first->name(),
                "' brings a different library of that name"),
            Cat("whichever loads first serves both: ", library->path(), " or ", other->second->path(),
                "\ngive each its own SONAME, or link it statically"));
      }
    }
  }

  const PluginSet& set_;
  Reporter& reporter_;
  DynamicLinker linker_;
  std::map<const SharedLibrary*, const Plugin*> owners_;
  std::map<std::string, const Plugin*> owners_by_name_;
  std::set<std::pair<const Plugin*, const Plugin*>> linked_;  // or required
  std::map<const Plugin*, LinkerLoad*> loads_;
  std::vector<std::pair<Build, const LinkerLoad*>> chosen_;
  LibraryReport report_;
};

}  // namespace

// The plugins that were not named are read too: they may load first, and their links can close a cycle.
LibraryReport CheckLibraries(const PluginSet& set, Reporter& reporter) {
  const PluginGraph eager(set, Resolved(set).eager);
  LibraryChecker checker(set, reporter);
  for (std::size_t component = 0; component < eager.components.size(); ++component) {
    for (const auto node : eager.components.nodes(component)) {
      std::vector<const Plugin*> required;
      for (const auto edge : eager.graph.out_edges(node)) required.push_back(eager.edges[edge].to);
      checker.Check(*set.plugins()[node], required);
    }
  }
  return checker.Finish();
}

}  // namespace plugcheck
