// CheckLibraries on Linux, where it follows what the dynamic linker would do.

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "platform/library.hpp"
#include "plugcheck/native/dynamic_linker.hpp"
#include "plugcheck/plugins/rules/library_findings.hpp"
#include "plugcheck/support/paths.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck {
namespace {

using lazyplug::base::Cat;
using lazyplug::base::Quote;

// Plugins that link each other in a row, without requiring each other, would take quadratic time.
constexpr std::size_t kMaxLinkedPlugins = 32;

bool IsMissing(const SharedLibrary& library) {
  return library.fault() && library.fault()->code == lazyplug::ErrorCode::kLibraryMissing;
}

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
  LibraryChecker(const PluginSet& set, Reporter& reporter) : set_(set), findings_(set, reporter) {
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
        findings_.NoteMissingDevice(build);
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
      return findings_.Refuse(build, kMissingEntryPointRule,
                              Cat("does not export ", lazyplug::platform::kEntrySymbol),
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
    findings_.Add(
        build, kStrayExportRule,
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
      findings_.Add(build, kHiddenEdgeRule,
                    Cat("links ", Quote(FileName(linked.name)), Through(linked.parent), ", so loading '",
                        plugin.name(), "' also maps the plugin '", other->name(), "'"),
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
        findings_.Refuse(build, rule, Which(linked) + linked.objection, linked.remedy);
      }
      for (const auto& [provider, version] : linked.lacking) {
        if (!too_old.insert(provider).second) continue;
        findings_.Refuse(build, kUnresolvedDependencyRule,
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
    findings_.Refuse(
        build, kUndefinedSymbolRule,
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
        findings_.Add(build, kSonameClashRule,
                      Cat("needs ", Quote(name), ", and the plugin '", other->first->name(),
                          "' brings a different library of that name"),
                      Cat("whichever loads first serves both: ", library->path(), " or ",
                          other->second->path(), "\ngive each its own SONAME, or link it statically"));
      }
    }
  }

  const PluginSet& set_;
  LibraryFindings findings_;
  DynamicLinker linker_;
  std::map<const SharedLibrary*, const Plugin*> owners_;
  std::map<std::string, const Plugin*, std::less<>> owners_by_name_;
  std::set<std::pair<const Plugin*, const Plugin*>> linked_;  // or required
  std::map<const Plugin*, LinkerLoad*> loads_;
  std::vector<std::pair<Build, const LinkerLoad*>> chosen_;
  LibraryReport& report_ = findings_.report();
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
