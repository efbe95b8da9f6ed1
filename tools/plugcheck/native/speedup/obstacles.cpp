#include "plugcheck/native/speedup/obstacles.hpp"

#include <cxxabi.h>
#include <elf.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <tuple>

#include "base/text.hpp"

namespace plugcheck::native {
namespace {

using lazyplug::base::Cat;
using Export = DynamicSection::Export;
using Import = DynamicSection::Import;

std::string Readable(std::string_view symbol) {
  const std::string name(symbol);
  const std::unique_ptr<char, decltype(&std::free)> plain(
      name.starts_with("_Z") ? abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr) : nullptr,
      std::free);
  return lazyplug::base::Quote(plain ? plain.get() : name);
}

// Of a symbol that has no stub.
const char* KindOf(const Export& symbol) {
  return symbol.is_function       ? "the address of its function"
         : symbol.is_thread_local ? "its thread-local variable"
                                  : "its data";
}

bool Imports(const StartUp::Module& module, std::string_view name) {
  return std::ranges::count(module.dynamic().imports, name, &Import::name) > 0;
}

class ObstacleFinder {
 public:
  ObstacleFinder(const StartUp& start_up, const Stubbing& stubbing)
      : start_up_(start_up), stubbing_(stubbing), modules_(start_up.modules()) {}

  std::vector<Tie> Find() {
    std::vector<bool> is_used(modules_.size());
    for (const StartUp::Binding& binding : start_up_.bindings()) {
      if (!binding.is_own) is_used[binding.definition.module] = true;
      CheckUse(binding);
      CheckRivals(binding);
    }
    for (std::size_t module = 1; module < modules_.size(); ++module) {
      CheckFile(module);
      CheckExports(module);
      if (!is_used[module] && modules_[module].dynamic().has_constructors)
        Add(0, module, "nothing calls it, so it may be linked for what its constructors do");
    }
    return std::move(ties_);
  }

 private:
  const std::string& Name(std::size_t module) const { return modules_[module].name(); }

  void Add(std::size_t from, std::size_t to, std::string reason, Tie::Kind kind = Tie::Kind::kTogether) {
    if (to != 0 && from != to && known_.emplace(from, to, kind).second)
      ties_.push_back({from, to, std::move(reason), kind});
  }

  void CheckUse(const StartUp::Binding& binding) {
    const auto [provider, symbol] = binding.definition;
    const auto use = [&, name = symbol->name](const char* what) {
      return Cat(Name(binding.user), " uses ", what, " ", Readable(name));
    };
    if (binding.import->static_tls && !binding.is_own) {
      Add(0, provider, use(KindOf(*symbol)));
    } else if (!stubbing_.Covers(*symbol) && !binding.is_own) {
      if (!known_.contains({binding.user, provider, Tie::Kind::kBefore}))
        Add(binding.user, provider, use(KindOf(*symbol)), Tie::Kind::kBefore);
    } else if (symbol->is_function && binding.import->version.name.empty() && !symbol->is_default) {
      Add(0, provider, use("its oldest version of"));
    }
  }

  // The stubs give each function its rightful owner. A variable's goes by which library is loaded first.
  void CheckRivals(const StartUp::Binding& binding) {
    const auto [winner, symbol] = binding.definition;
    if (winner == 0 || binding.import->is_copied || !checked_.insert(symbol).second) return;
    for (const auto [loser, rival] : start_up_.Definitions(*binding.import)) {
      if (loser == winner || (IsInline(*symbol) && IsInline(*rival) && !symbol->is_mutable)) continue;
      const std::string name = Readable(symbol->name);
      if (!symbol->is_function && IsInline(*symbol) && IsInline(*rival)) {
        Add(loser, winner, Cat("it shares the data ", name, " with ", Name(loser)));
        Add(winner, loser, Cat("it shares the data ", name, " with ", Name(winner)));
        continue;
      }
      const std::string reason = Cat("it interposes ", name, " of ", Name(loser));
      if (!stubbing_.Covers(*symbol)) {
        Add(loser, winner, reason, Tie::Kind::kBefore);
      } else if (!IsInline(*symbol)) {
        // What RTLD_NEXT finds depends on the caller's place in the order.
        Add(Imports(modules_[winner], "dlsym") || Imports(modules_[winner], "dlvsym") ? 0 : loser, winner,
            reason);
      }
    }
  }

  void CheckFile(std::size_t number) {
    const StartUp::Module& module = modules_[number];
    const DynamicSection& dynamic = module.dynamic();
    if (IsCRuntime(module)) Add(0, number, "", Tie::Kind::kNeeded);
    if (module.is_preloaded) Add(0, number, "it is preloaded");
    if (dynamic.static_tls)
      Add(0, number, "it has thread-local storage of the kind that must be set aside at the start");
    if (dynamic.executable_stack) Add(0, number, "it asks for an executable stack");
    if ((dynamic.flags & (DF_1_NOOPEN | DF_1_INITFIRST | DF_1_INTERPOSE | DF_1_PIE)) != 0)
      Add(0, number, "it is marked to be loaded at the start");
    if (std::ranges::any_of(dynamic.needed, [](const auto& need) { return need.tag != DT_NEEDED; })) {
      Add(0, number, "it is a filter");
      for (const std::size_t other : module.links)
        Add(0, other, Cat("it is linked by the filter ", module.name()));
    }
    if (module.path.find('$') != std::string::npos) Add(0, number, "its path has a '$' in it");
    if (PreloadName(module).empty())
      Add(number, module.parent, Cat("only through it can ", module.name(), " be found"));
  }

  void CheckExports(std::size_t module) {
    if (IsCRuntime(modules_[module])) return;
    for (const Export& symbol : modules_[module].dynamic().exports) {
      if (!IsPlainName(symbol.version) || (symbol.is_function && !IsPlainName(symbol.name)))
        Add(0, module,
            Cat("no stub can be named ", lazyplug::base::Quote(Cat(symbol.name, "@", symbol.version))));
      // The stubs themselves call the C library.
      const auto rivals = start_up_.Definitions({.name = symbol.name, .version = {symbol.version}});
      for (const auto [other, rival] : rivals) {
        if (rivals.front().module == module && rival->is_function && IsCRuntime(modules_[other]))
          Add(0, module, Cat("it interposes ", Readable(symbol.name), " of ", Name(other)));
      }
    }
  }

  const StartUp& start_up_;
  const Stubbing& stubbing_;
  const std::vector<StartUp::Module>& modules_;
  std::vector<Tie> ties_;
  std::set<std::tuple<std::size_t, std::size_t, Tie::Kind>> known_;
  std::set<const Export*> checked_;
};

}  // namespace

Stubbing::Stubbing(const StartUp& start_up) {
  std::map<std::size_t, std::set<const Export*>> wanted;
  for (const StartUp::Binding& binding : start_up.bindings()) {
    const auto [provider, symbol] = binding.definition;
    if (binding.import->by_address && symbol->is_function && provider != binding.user && provider != 0)
      wanted[provider].insert(symbol);
  }
  for (const auto& [provider, symbols] : wanted) {
    if (IsCRuntime(start_up.modules()[provider])) continue;
    std::set<std::uint64_t> addresses;
    for (const Export* symbol : symbols) addresses.insert(symbol->address);
    addresses = start_up.modules()[provider].file->AddressesTaken(addresses);
    for (const Export* symbol : symbols) {
      if (addresses.contains(symbol->address)) compared_.insert(symbol);
    }
  }
}

std::vector<Tie> FindObstacles(const StartUp& start_up, const Stubbing& stubbing) {
  return ObstacleFinder(start_up, stubbing).Find();
}

std::vector<Tie> FindObstaclesOfPlugin(const StartUp& start_up, const Stubbing& stubbing,
                                       const SharedLibrary& plugin) {
  std::vector<Tie> ties;
  for (const auto* uses : {&plugin.dynamic().imports, &plugin.dynamic().own_uses}) {
    for (const Import& import : *uses) {
      const auto found = start_up.Definitions(import);
      if (found.empty() || found.front().module == 0) continue;
      const Export& symbol = *found.front().symbol;
      if (stubbing.Covers(symbol) ||
          (uses == &plugin.dynamic().own_uses && IsInline(symbol) && !symbol.is_mutable))
        continue;
      ties.push_back({0, found.front().module,
                      Cat(plugin.path(), " uses ", KindOf(symbol), " ", Readable(symbol.name))});
    }
  }
  return ties;
}

bool IsInline(const Export& symbol) { return symbol.is_weak && symbol.name.starts_with("_Z"); }

bool IsPlainName(std::string_view name) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.';
  };
  return name.empty() ||
         (std::isdigit(static_cast<unsigned char>(name[0])) == 0 && std::ranges::all_of(name, is_plain));
}

bool IsCRuntime(const StartUp::Module& module) {
  const auto& versions = module.dynamic().versions;
  const auto first = versions.lower_bound("GLIBC_");
  return (first != versions.end() && first->starts_with("GLIBC_")) || module.file->Exports("_Unwind_Resume");
}

std::string PreloadName(const StartUp::Module& module) {
  const auto fits = [](const std::string& text) { return text.find_first_of(" :$") == std::string::npos; };
  std::string path = std::filesystem::absolute(module.path);
  if (fits(path)) return path;
  return (module.parent == 0 || module.is_in_programs_path) && fits(module.name()) ? module.name() : "";
}

}  // namespace plugcheck::native
