#include "plugcheck/native/program_subject.hpp"

#include <elf.h>
#include <gnu/lib-names.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "plugcheck/native/program_file.hpp"
#include "plugcheck/native/start_up.hpp"
#include "plugcheck/platform/programs.hpp"
#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/terminal.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck {
namespace {

// The libraries that are loaded only because `module` is.
std::vector<std::string> BroughtBy(const StartUp& start_up, std::size_t module) {
  const auto& modules = start_up.modules();
  std::vector<bool> stays(modules.size());
  stays[module] = true;
  std::vector<std::size_t> pending = {0};
  for (std::size_t each = 0; each < modules.size(); ++each) {
    if (modules[each].is_preloaded) pending.push_back(each);
  }
  while (!pending.empty()) {
    const std::size_t each = pending.back();
    pending.pop_back();
    if (!stays[each]) pending.insert(pending.end(), modules[each].links.begin(), modules[each].links.end());
    stays[each] = true;
  }
  std::vector<std::string> names;
  for (std::size_t each = 0; each < modules.size(); ++each) {
    if (!stays[each]) names.push_back(modules[each].name());
  }
  std::ranges::sort(names);
  return names;
}

class ProgramSubject : public Subject {
 public:
  bool Accepts(const std::string& path) const override {
    char magic[SELFMAG] = {};
    const lazyplug::platform::File file(platform::FindProgram(path));
    const std::string_view start(magic, file.ok() && file.ReadAt(0, magic, SELFMAG) ? SELFMAG : 0);
    return start == ELFMAG || (start.starts_with("#!") && !path.ends_with(".py") && !path.ends_with(".toml"));
  }

  std::string DefaultEntry(const std::vector<std::string>& paths) const override {
    return std::filesystem::path(paths.front()).filename();
  }

  DependencyGraph ReadGraph(const std::vector<std::string>& paths, const Config& /*config*/) override {
    if (paths.size() > 1) throw Failure("name one program or library at a time");
    const std::string path = platform::FindProgram(paths.front());
    RefuseLauncher(path);
    const StartUp start_up(path);
    const auto& modules = start_up.modules();
    if (const std::string& linker = modules[0].file->interpreter();
        !linker.empty() && !linker.ends_with("/" LD_SO))
      Warn(path + " is started by " + linker + ", which may look for libraries elsewhere than glibc");

    // By provider, then by user.
    std::vector<std::map<std::size_t, std::set<std::string>>> symbols(modules.size());
    for (const StartUp::Binding& binding : start_up.bindings()) {
      if (!binding.is_own) symbols[binding.definition.module][binding.user].emplace(binding.import->name);
    }
    DependencyGraph graph{
        .noun = "library", .eager_verb = "needs", .lazy_verb = "loads later", .plural = "libraries"};
    for (std::size_t user = 0; user < modules.size(); ++user) {
      for (std::size_t other = 1; user == 0 && other < modules.size() && modules[other].is_preloaded;
           ++other) {
        if (std::ranges::count(modules[0].links, other) == 0)
          graph.edges.push_back(Edge(start_up, 0, other, symbols[other], "preloaded"));
      }
      for (const std::size_t other : modules[user].links)
        graph.edges.push_back(Edge(start_up, user, other, symbols[other],
                                   modules[other].file != nullptr ? "unused" : "unknown"));
    }
    for (std::size_t module = 0; module < modules.size(); ++module)
      graph.nodes.push_back(Node(start_up, module, symbols[module]));
    return graph;
  }

 private:
  using Users = std::map<std::size_t, std::set<std::string>>;

  // It takes `from` out of `users`, so those that remain use the library without linking it.
  static DependencyGraph::Edge Edge(const StartUp& start_up, std::size_t from, std::size_t to, Users& users,
                                    const char* if_none) {
    const std::vector<std::string> names(users[from].begin(), users[from].end());
    users.erase(from);
    const bool is_short = names.size() == 1 && names.front().size() <= 32;
    return {static_cast<lazyplug::graph::Node>(from),
            static_cast<lazyplug::graph::Node>(to),
            DependencyGraph::Kind::kEager,
            {start_up.modules()[from].path},
            names.empty() ? if_none
            : is_short    ? names.front()
                          : Count(names.size(), "symbol"),
            {{"symbols", "Symbols", names}}};
  }

  static DependencyGraph::Node Node(const StartUp& start_up, std::size_t number, const Users& unlinked) {
    const StartUp::Module& module = start_up.modules()[number];
    const std::vector<std::string> brought =
        number == 0 ? std::vector<std::string>() : BroughtBy(start_up, number);
    std::vector<std::string> borrowers;
    for (const auto& entry : unlinked) borrowers.push_back(start_up.modules()[entry.first].name());
    std::vector<std::string> remarks;
    if (module.file == nullptr) remarks.push_back(module.path.empty() ? "missing" : module.fault);
    if (!brought.empty()) remarks.push_back("brings " + std::to_string(brought.size()) + " more");
    if (number == 0 && module.links.empty()) remarks.emplace_back("links nothing");
    return {
        module.name(),
        module.path,
        remarks.empty() ? "" : "(" + Join(remarks, ", ") + ")",
        module.file == nullptr,
        {{"brings", "Would leave with it", brought}, {"unlinked_users", "Use it without a link", borrowers}}};
  }
};

}  // namespace

std::unique_ptr<Subject> MakeProgramSubject() { return std::make_unique<ProgramSubject>(); }

}  // namespace plugcheck
