#include "plugcheck/native/speedup/stub_library.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/text.hpp"
#include "plugcheck/native/speedup/obstacles.hpp"
#include "plugcheck/native/speedup/runtime/linker_cache.h"
#include "plugcheck/native/speedup/runtime/stamp.h"
#include "plugcheck/native/system_linker.hpp"
#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/files.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck::native {
namespace {

using lazyplug::base::Cat;

constexpr char kStubsName[] = "plugcheck-stubs.so";
constexpr char kOrderName[] = "plugcheck-order.so";

std::string StandInName(std::size_t number) { return Cat("plugcheck-", number, ".so"); }

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string AfterUsersPreload(const std::string& preload) {
  return Variable("LD_PRELOAD").empty() ? preload : Variable("LD_PRELOAD") + ":" + preload;
}

std::string Absolute(const std::string& path) { return std::filesystem::absolute(path); }

std::string StampOf(const std::string& path) {
  FileStamp stamp = {};
  ReadStamp(path.c_str(), &stamp);
  return Cat("{", stamp.inode, "UL, ", stamp.changed_ns, "UL, ", stamp.size, "UL, ", stamp.modified_ns,
             "UL, ", DigestOfHead(path.c_str()), "UL}");
}

std::string CStrings(const auto& texts) {
  std::string list = "{";
  for (const std::string& text : texts) list += CString(text) + ",\n";
  return list + "0}";
}

// The first version of a library is special to the dynamic linker, so it is one that no symbol has.
std::string VersionScript(const std::set<std::string_view>& versions) {
  std::string script = "PLUGCHECK { local: lazyplug_stub_*; };\n";
  for (const std::string_view version : versions) script += Cat(version, " {};\n");
  return script;
}

std::set<std::string_view> VersionsOf(const StartUp::Module& module) {
  std::set<std::string_view> versions;
  for (const std::string_view version : module.dynamic().versions) {
    if (IsPlainName(version)) versions.insert(version);
  }
  return versions;
}

class StubWriter {
 public:
  StubWriter(const StartUp& start_up, const Stubbing& stubbing, const Plan& plan)
      : start_up_(start_up), stubbing_(stubbing), plan_(plan) {
    assembly_ = ".section .text.lazyplug_stubs, \"ax\"\n.balign 32\n" + Label("lazyplug_first_stub");
    for (std::size_t place = 0; place < plan.deferred.size(); ++place) AddLibrary(place);
    assembly_ += "lazyplug_mark lazyplug_mark_end\n.section .rodata\n.balign 4\n" + Label("kDefiners");
    std::ranges::sort(definers_);
    for (const auto& [hash, place] : definers_) assembly_ += Cat(".long ", hash, ", ", place, "\n");
    assembly_ += Label("kDefinersEnd") + ".text\n";
  }

  const std::string& assembly() const { return assembly_; }

  std::string Tables(const Plugins& plugins, const std::string& preload) const {
    std::set<std::string> harmless = plugins.names;
    for (const std::string& path : plugins.paths) harmless.insert(std::filesystem::weakly_canonical(path));
    for (std::size_t module = 1; module < start_up_.modules().size(); ++module) {
      if (!plan_.IsEager(module)) continue;
      harmless.insert(start_up_.modules()[module].name());
      harmless.insert(std::filesystem::weakly_canonical(start_up_.modules()[module].path));
    }
    return Cat("#include \"redirect.h\"\n__asm__(LAZYPLUG_EXPORTED_MACROS \".include \\\"stubs.s\\\"\");\n",
               "#pragma GCC visibility push(hidden)\n", records_, "Deferred* const kDeferred[] = {",
               addresses_, "};\n", "const int kDeferredCount = ", plan_.deferred.size(),
               ";\nconst char* const kHarmlessToOpen[] = ", CStrings(harmless),
               ";\nconst char kPreload[] = ", CString(preload), ";\n");
  }

 private:
  static std::string Label(const char* name) {
    return Cat(".globl ", name, "\n.hidden ", name, "\n", name, ":\n");
  }

  void AddLibrary(std::size_t place) {
    const StartUp::Module& module = start_up_.modules()[plan_.deferred[place]];
    const std::string begin = Cat("lazyplug_mark_", place);
    const std::string end =
        place + 1 < plan_.deferred.size() ? Cat("lazyplug_mark_", place + 1) : "lazyplug_mark_end";
    std::string group;
    for (const std::size_t member : plan_.groups[place]) group += Cat(member, ", ");
    std::vector<std::string> names = module.names;
    if (!module.dynamic().soname.empty()) names.emplace_back(module.dynamic().soname);
    records_ += Cat("extern const LazyFunction ", begin, "[], ", end, "[];\nDeferred lazyplug_library_",
                    place, " = {{", CString(Absolute(module.path)), ", ", begin, ", ", end, "}, ",
                    StampOf(module.path), ", (const char* const[])", CStrings(names), ", (const int[]){",
                    group, "-1}, ", int{module.dynamic().has_read_only_dynamic}, "};\n");
    addresses_ += Cat("&lazyplug_library_", place, ", ");

    assembly_ += "lazyplug_mark " + begin + "\n";
    for (const DynamicSection::Export& symbol : module.dynamic().exports) {
      std::uint32_t hash = 5381;
      for (const unsigned char byte : symbol.name) hash = hash * 33 + byte;
      definers_.emplace_back(hash, place);
      if (stubbing_.Covers(symbol) && symbol.name != "_init" && symbol.name != "_fini")
        AddStub(place, symbol);
    }
  }

  // A stub is made only for the definition that the original program would take, so their order does not
  // matter.
  void AddStub(std::size_t place, const DynamicSection::Export& symbol) {
    const auto wins = [&](std::string_view version) {
      const auto found = start_up_.Definitions({.name = symbol.name, .version = {version}});
      return !found.empty() && found.front().module == plan_.deferred[place];
    };
    if (!wins(symbol.version)) return;
    const std::string label =
        symbol.version.empty() ? std::string(symbol.name) : Cat("lazyplug_stub_", count_++);
    const std::uint64_t offset = symbol.is_indirect || symbol.address > UINT32_MAX ? 0 : symbol.address;
    assembly_ += Cat("lazyplug_stub lazyplug_library_", place, ", ", label, ", ", symbol.name, ", ",
                     symbol.version, ", ", offset, "\n");
    if (!symbol.version.empty())
      assembly_ += Cat(".symver ", label, ", ", symbol.name, symbol.is_default && wins("") ? "@@" : "@",
                       symbol.version, "\n");
  }

  const StartUp& start_up_;
  const Stubbing& stubbing_;
  const Plan& plan_;
  std::string assembly_;
  std::string records_;
  std::string addresses_;
  std::vector<std::pair<std::uint32_t, std::size_t>> definers_;
  std::size_t count_ = 0;
};

// LD_LIBRARY_PATH cannot lead such a name to the stubs. An empty library that is loaded first can take it.
void BuildStandIn(const StartUp::Module& module, const std::string& name, std::size_t number,
                  const Workshop& workshop) {
  workshop.Write("stand_in.map", VersionScript(VersionsOf(module)));
  workshop.Compile({"-shared", "-nostdlib", "-Wl,--version-script=stand_in.map,--no-as-needed", "-Xlinker",
                    "-soname=" + name, Cat("../", kStubsName), "-o", "../" + StandInName(number)});
}

// Without the deferred libraries' links, the eager ones might start in another order. The dynamic linker
// begins with what the last library links, so an empty one that links them all settles it.
void BuildOrder(const StartUp& start_up, const Plan& plan, const Workshop& workshop) {
  std::vector<std::string> arguments = {"-shared", "-nostdlib", "-Wl,--no-as-needed", "-o",
                                        Cat("../", kOrderName)};
  for (const std::size_t number : start_up.ConstructorOrder()) {
    const StartUp::Module& module = start_up.modules()[number];
    if (number != 0 && plan.IsEager(number) && !PreloadName(module).empty())
      arguments.push_back(Absolute(module.path));
  }
  workshop.Compile(arguments);
}

}  // namespace

std::vector<std::string> LinkerVariables(std::vector<std::string> folders, const std::string& preload) {
  if (!Variable("LD_LIBRARY_PATH").empty()) folders.push_back(Variable("LD_LIBRARY_PATH"));
  return {"LD_LIBRARY_PATH=" + Join(folders, ":"), "LD_PRELOAD=" + AfterUsersPreload(preload)};
}

std::string BuildStubLibrary(const StartUp& start_up, const Stubbing& stubbing, const Plan& plan,
                             const Plugins& plugins, const Workshop& workshop) {
  workshop.ClearFolder();
  if (plan.deferred.empty()) return "";
  const auto& modules = start_up.modules();
  // The eager libraries keep their order, and stay although all that links them may be deferred.
  std::vector<std::string> preload = {kStubsName};
  for (std::size_t module = 1; module < modules.size(); ++module) {
    if (!plan.IsEager(module) || modules[module].is_preloaded ||
        modules[module].path == modules[0].file->interpreter())
      continue;
    if (const std::string name = PreloadName(modules[module]); !name.empty()) preload.push_back(name);
  }
  std::set<std::string_view> versions;
  std::vector<std::pair<const StartUp::Module*, std::string>> fixed;
  for (const std::size_t module : plan.deferred) {
    versions.merge(VersionsOf(modules[module]));
    for (const std::string& name : modules[module].names) {
      if (modules[module].has_fixed_place) {
        preload.push_back(StandInName(fixed.size()));
        fixed.emplace_back(&modules[module], name);
      } else {
        std::filesystem::create_symlink(kStubsName, workshop.folder() / name);
      }
    }
  }

  preload.emplace_back(kOrderName);
  BuildOrder(start_up, plan, workshop);

  const StubWriter writer(start_up, stubbing, plan);
  workshop.Write("stubs.s", writer.assembly());
  workshop.Write("tables.c", writer.Tables(plugins, AfterUsersPreload(Join(preload, ":"))));
  workshop.Write("stubs.map", VersionScript(versions));
  workshop.Compile(
      {"-shared", "-s",
       Cat("-Wl,--version-script=stubs.map,-z,initfirst,-z,now,--hash-style=gnu,-soname=", kStubsName),
       "tables.c", "redirect.c", "intercept.c", "load.c", "trampoline.c", "-ldl", "-pthread", "-o",
       Cat("../", kStubsName)});
  for (std::size_t i = 0; i < fixed.size(); ++i) BuildStandIn(*fixed[i].first, fixed[i].second, i, workshop);
  return Join(preload, ":");
}

void BuildLauncher(const StartUp& start_up, const Plan& plan, const Plugins& plugins,
                   const std::string& preload, const Workshop& workshop) {
  const auto& modules = start_up.modules();
  const auto& cache = SystemLinker::Get().cache;
  const std::string cache_bytes = ::access("/etc/ld.so.cache", R_OK) == 0 ? ReadFile("/etc/ld.so.cache") : "";
  std::string files;
  std::string cached;
  const auto add_file = [&](const std::string& path, bool may_be_missing) {
    files += Cat("{", CString(path), ", ", StampOf(path), ", ", int{may_be_missing}, "},\n");
  };
  const auto add_name = [&](const std::string& name) {
    const std::string path = cache.contains(name) ? cache.at(name) : "";
    const std::uint64_t digest =
        DigestOfCached(cache_bytes.data(), cache_bytes.size(), SystemLinker::kCacheEntryKind, name.c_str());
    cached += Cat("{", CString(name), ", ", CString(path), ", ", digest, "UL},\n");
  };
  add_file(Absolute(modules[0].path), false);
  for (std::size_t module = 1; module < modules.size(); ++module) {
    const std::string& path = modules[module].path;
    add_file(path, !plan.IsEager(module) && path.starts_with('/'));
  }
  for (const std::string& path : start_up.search().foreign_files()) add_file(path, true);
  std::ranges::for_each(start_up.search().asked_of_cache(), add_name);
  for (const std::string& path : plugins.paths) add_file(Absolute(path), true);
  std::ranges::for_each(plugins.names, add_name);
  std::vector<std::string> absent = start_up.search().Absent();
  if (::access("/etc/ld.so.preload", F_OK) == 0) {
    add_file("/etc/ld.so.preload", false);
  } else {
    absent.emplace_back("/etc/ld.so.preload");
  }

  workshop.Write(
      "launcher_plan.c",
      Cat("#include \"plan.h\"\nconst char kProgram[] = ", CString(Absolute(modules[0].path)),
          ";\nconst char kFolder[] = ", CString(workshop.relative_folder()),
          ";\nconst char kAbsoluteFolder[] = ", CString(workshop.folder().string()),
          ";\nconst char kPreload[] = ", CString(preload.empty() ? "" : AfterUsersPreload(preload)),
          ";\nconst char* const kVariablesThen[] = {", CString(Variable("LD_LIBRARY_PATH")), ", ",
          CString(Variable("LD_PRELOAD")), ", \"\", ", CString(Variable("GLIBC_TUNABLES")), ", ",
          CString(Variable("LD_HWCAP_MASK")), "};\nconst KnownFile kFiles[] = {", files,
          "{0}};\nconst char* const kAbsentFiles[] = ", CStrings(absent), ";\nconst FileStamp kCacheStamp = ",
          StampOf("/etc/ld.so.cache"), ";\nconst uint32_t kCacheEntryKind = ", SystemLinker::kCacheEntryKind,
          ";\nconst CachedName kCachedNames[] = {", cached, "{0}};\n"));
  std::vector<std::string> arguments = {"-s", "launcher.c",        "launcher_plan.c",
                                        "-o", workshop.launcher(), "-static"};
  try {
    workshop.Compile(arguments);
  } catch (const Failure&) {
    arguments.pop_back();  // not every system has a static C library
    workshop.Compile(arguments);
  }
}

}  // namespace plugcheck::native
