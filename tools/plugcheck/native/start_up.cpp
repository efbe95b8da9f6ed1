#include "plugcheck/native/start_up.hpp"

#include <elf.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "platform/process.hpp"
#include "plugcheck/support/failure.hpp"

namespace plugcheck {
namespace {

// The kernel resolves the links in a program's path. The dynamic linker leaves a library's as it is.
std::string AsTheLinkerSeesIt(const SharedLibrary& file) {
  std::error_code error;
  return file.interpreter().empty() ? std::filesystem::absolute(file.path(), error)
                                    : std::filesystem::canonical(file.path(), error);
}

std::vector<std::string> PreloadedNames() {
  std::vector<std::string> names = lazyplug::platform::SplitVariable("LD_PRELOAD", ": ");
  std::ifstream file("/etc/ld.so.preload");
  for (std::string name; file >> name;) names.push_back(name);
  return names;
}

}  // namespace

StartUp::StartUp(const std::string& path)
    : program_(path, lazyplug::platform::File(path), SharedLibrary::MayBeProgram{}),
      search_(files_, std::filesystem::path(AsTheLinkerSeesIt(program_)).parent_path()) {
  if (const auto& fault = program_.fault()) {
    char magic[SELFMAG] = {};
    lazyplug::platform::File(path).ReadAt(0, magic, SELFMAG);
    const std::string_view start(magic, SELFMAG);
    if (start.starts_with("#!")) throw Failure(path + " is a script; give the program that it runs");
    const bool is_foreign = fault->code == lazyplug::ErrorCode::kWrongMachine;
    throw Failure(path + " " + fault->cause +
                  (is_foreign        ? "; run plugcheck on such a machine"
                   : start == ELFMAG ? "; reinstall or rebuild it"
                                     : "; give a compiled program"));
  }
  Add({.names = {std::filesystem::path(path).filename()}, .path = path, .file = &program_}, {});
  by_file_[&files_.Open(path)] = 0;
  for (const std::string& name :
       program_.interpreter().empty() ? std::vector<std::string>() : PreloadedNames()) {
    if (const auto module = Link(0, LinkerSearch::Expand(name, askers_[0].origin), true))
      modules_[*module].is_preloaded = true;
  }
  for (std::size_t user = 0; user < modules_.size(); ++user) {
    if (modules_[user].file == nullptr) continue;
    for (const DynamicSection::Need& need : modules_[user].dynamic().needed) {
      const auto other =
          Link(user, LinkerSearch::Expand(need.name, askers_[user].origin), need.tag == DT_AUXILIARY);
      if (!other) continue;
      if (std::ranges::count(modules_[user].links, *other) == 0) modules_[user].links.push_back(*other);
      if (need.tag == DT_NEEDED) continue;
      const auto filter = std::ranges::find(scope_, user);
      if (const auto library = std::find(filter, scope_.end(), *other); library != scope_.end())
        std::rotate(filter, library, library + 1);
    }
  }
  Bind();
}

void StartUp::Add(Module module, const LinkerSearch::Asker& parent) {
  if (modules_.size() == kMaxModules)
    throw Failure(program_.path() + " loads more than " + std::to_string(kMaxModules) +
                  " libraries, which is the limit");
  askers_.emplace_back();
  if (module.file != nullptr) {
    askers_.back() = search_.AskerAt(modules_.empty() ? AsTheLinkerSeesIt(program_) : module.path,
                                     module.dynamic(), parent);
    by_file_[module.file] = modules_.size();
    if (!module.dynamic().soname.empty()) by_name_.emplace(module.dynamic().soname, modules_.size());
  }
  scope_.push_back(modules_.size());
  modules_.push_back(std::move(module));
}

std::optional<std::size_t> StartUp::Link(std::size_t user, const std::string& name, bool is_optional) {
  const LinkerSearch::Asker asker = askers_[user];
  if (!by_name_.contains(name)) {
    std::string foreign;
    const std::string& linker = program_.interpreter();
    const bool is_linker = !linker.empty() && files_.Open(linker).dynamic().soname == name;
    Module fresh{.names = {},
                 .path = is_linker ? linker : search_.Find(name, asker, foreign),
                 .fault = "is not found",
                 .parent = user};
    if (!fresh.path.empty()) {
      const SharedLibrary& file = files_.Open(fresh.path);
      fresh.fault = file.fault() ? file.fault()->cause : "";
      if (!file.fault()) fresh.file = &file;
    }
    if (fresh.file == nullptr && is_optional) return std::nullopt;
    const auto same = by_file_.find(fresh.file);
    by_name_[name] = same == by_file_.end() ? modules_.size() : same->second;
    if (same == by_file_.end()) {
      // Only a path with a space has to be found by its name.
      fresh.is_in_programs_path =
          fresh.path.find(' ') != std::string::npos && search_.Find(name, askers_[0], foreign) == fresh.path;
      if (name == modules_[0].name()) modules_[0].names[0] = "./" + name;
      Add(std::move(fresh), asker);
    }
  }
  Module& module = modules_[by_name_[name]];
  if (std::ranges::count(module.names, name) == 0) module.names.push_back(name);
  module.has_fixed_place |= name.find('/') != std::string::npos;
  for (const LinkerSearch::Directories* rpath : asker.rpaths) {
    for (const std::string& directory : *rpath)
      module.has_fixed_place |= asker.runpath == nullptr && ::access((directory + name).c_str(), F_OK) == 0;
  }
  return by_name_[name];
}

void StartUp::Bind() {
  for (const std::size_t module : scope_) {
    if (modules_[module].file == nullptr) continue;
    for (const DynamicSection::Export& symbol : modules_[module].dynamic().exports) {
      std::vector<std::size_t>& definers = definers_[symbol.name];
      if (definers.empty() || definers.back() != module) definers.push_back(module);
    }
  }
  for (std::size_t user = 0; user < modules_.size(); ++user) {
    if (modules_[user].file == nullptr) continue;
    const DynamicSection& dynamic = modules_[user].dynamic();
    for (const DynamicSection::Import& import : dynamic.imports) {
      if (const auto found = Definitions(import); !found.empty())
        bindings_.push_back({user, &import, found.front(), false});
    }
    for (const DynamicSection::Import& import : dynamic.own_uses) {
      std::vector<Definition> found = Definitions(import);
      std::erase_if(found, [&](const Definition& each) {
        return import.is_copied ? each.module == user : dynamic.is_symbolic && each.module != user;
      });
      if (!found.empty()) bindings_.push_back({user, &import, found.front(), !import.is_copied});
    }
  }
}

std::vector<StartUp::Definition> StartUp::Definitions(const DynamicSection::Import& import) const {
  std::vector<Definition> found;
  const auto definers = definers_.find(import.name);
  if (definers == definers_.end()) return found;
  for (const std::size_t module : definers->second) {
    if (const auto* symbol = modules_[module].file->Definition(import)) found.push_back({module, symbol});
  }
  return found;
}

std::vector<std::size_t> StartUp::ConstructorOrder() const {
  std::vector<std::vector<std::size_t>> links;
  links.reserve(modules_.size());
  for (const Module& module : modules_) std::erase(links.emplace_back(module.links), 0);
  std::vector<std::size_t> order = NeedsFirst({scope_.rbegin(), scope_.rend()}, links);
  std::erase(order, 0);
  order.push_back(0);
  return order;
}

std::optional<std::size_t> StartUp::ModuleAt(const std::string& path) {
  const auto found = by_file_.find(&files_.Open(path));
  return found == by_file_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::size_t> NeedsFirst(const std::vector<std::size_t>& roots,
                                    const std::vector<std::vector<std::size_t>>& next) {
  std::vector<std::size_t> order;
  std::vector<bool> seen(next.size());
  std::vector<std::pair<std::size_t, std::size_t>> path;  // nodes, each with how many of its needs are done
  const auto enter = [&](std::size_t node) {
    if (!seen[node]) path.emplace_back(node, 0);
    seen[node] = true;
  };
  for (const std::size_t root : roots) {
    for (enter(root); !path.empty();) {
      auto& [node, done] = path.back();
      if (done < next[node].size()) {
        enter(next[node][done++]);
      } else {
        order.push_back(node);
        path.pop_back();
      }
    }
  }
  return order;
}

}  // namespace plugcheck
