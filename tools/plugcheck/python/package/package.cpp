#include "plugcheck/python/package/package.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <set>
#include <thread>
#include <unordered_map>
#include <utility>

#include "platform/file.hpp"
#include "plugcheck/platform/stack.hpp"
#include "plugcheck/python/package/directory.hpp"
#include "plugcheck/python/package/layout.hpp"
#include "plugcheck/python/package/module_names.hpp"
#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/files.hpp"
#include "plugcheck/support/paths.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck::python {
namespace {

void OnAllCores(std::size_t count, const std::function<void(std::size_t)>& visit) {
  constexpr std::size_t kItemsPerThread = 8;
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = 0; (index = next++) < count;) visit(index);
  };
  const auto wanted = std::min<std::size_t>(std::thread::hardware_concurrency(), count / kItemsPerThread);
  // With no policy given, std::async makes do without a thread if it cannot get one.
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < wanted) helpers.push_back(std::async(platform::WithUsualStack, work));
  work();
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace

const Tree* Module::tree() const {
  if (kind != Kind::kSource) return nullptr;
  // Not call_once: for a bad_alloc to pass through it, glibc would have to load a library.
  if (!parsed_) {
    const std::lock_guard lock(parsing_);
    try {
      if (!parsed_) tree_ = Parse();
    } catch (const Failure& failure) {
      read_error_ = failure.what();
    }
    parsed_ = true;
  }
  return tree_ ? &*tree_ : nullptr;
}

Tree Module::Parse(Tree::Detail detail) const {
  if (!folder_error_.empty()) throw Failure(folder_error_);
  try {
    return Tree::Parse(replacement_ != nullptr ? *replacement_ : ReadFile(path, kMaxSourceBytes), detail);
  } catch (const Failure&) {
    const auto status = lazyplug::platform::StatusOf(path);
    if (status && status->stamp.size > kMaxSourceBytes) return Tree::TooLarge();
    throw;
  }
}

Location Module::LocationOf(std::uint32_t offset) const {
  return tree() == nullptr ? Location{path} : LocationOf(tree()->PositionOf(offset));
}

std::string_view Module::package() const { return directories.empty() ? ParentOf(name) : name; }

Location Module::LocationOf(Position position) const {
  return {path, static_cast<std::uint32_t>(position.line), static_cast<std::uint32_t>(position.column)};
}

// Finds modules as Python's path finder does, and remembers them.
struct Package::Finder {
  const Listing& List(const std::string& directory) {
    const auto [found, is_new] = listings.try_emplace(directory);
    if (is_new) found->second = ListDirectory(directory);
    return found->second;
  }

  void RequireReadable(const std::string& path) {
    if (!List(path).error.empty()) throw Failure(List(path).error);
  }

  // Lists the folders and all below them ahead of need, a level at a time on all cores.
  void ListTrees(std::vector<std::string> level, const std::function<bool(const std::string&)>& exclude) {
    // Wine shows a link as a plain folder, so a loop of them has no end here. `Collect` sees through it.
    constexpr std::size_t kMostAhead = 5000;
    while (!level.empty() && listings.size() + level.size() <= kMostAhead) {
      std::vector<Listing> found(level.size());
      OnAllCores(level.size(), [&](std::size_t index) { found[index] = ListDirectory(level[index]); });
      std::vector<std::string> below;
      for (std::size_t i = 0; i < level.size(); ++i) {
        for (const auto& [name, candidates] : found[i]) {
          if (!candidates.folder || candidates.linked || !IsIdentifier(name)) continue;
          if (std::string path = JoinPath(level[i], name); !exclude || !exclude(path))
            below.push_back(std::move(path));
        }
        listings.try_emplace(level[i], std::move(found[i]));
      }
      level = std::move(below);
    }
  }

  // Goes down from the top, so that a name of very many parts costs no stack.
  const Module* Find(std::string_view name) {
    if (const auto known = modules.find(std::string(name)); known != modules.end())
      return known->second.get();
    if (const auto parent = modules.find(std::string(ParentOf(name)));
        parent != modules.end() && parent->second) {
      // Most names that are taken from a package are no submodule, and are not worth remembering.
      const auto holds = [&](const std::string& directory) {
        return List(directory).contains(LastPartOf(name));
      };
      if (std::ranges::none_of(parent->second->directories, holds)) return nullptr;
    }
    const Module* module = nullptr;
    for (std::size_t start = 0; start <= name.size();) {
      const std::size_t end = std::min(name.find('.', start), name.size());
      const auto [found, is_new] = modules.try_emplace(std::string(name.substr(0, end)));
      if (is_new) found->second = Make(found->first, module);
      module = found->second.get();
      if (module == nullptr) break;
      start = end + 1;
    }
    return module;
  }

  std::unique_ptr<Module> Make(const std::string& name, const Module* parent) {
    const auto own = own_roots.find(TopOf(name));
    auto module = std::make_unique<Module>();
    module->name = name;
    module->own = own != own_roots.end();
    module->kind = Module::Kind::kNamespace;
    const std::string last(LastPartOf(name));
    for (const std::string& directory : parent != nullptr ? parent->directories
                                        : module->own     ? own->second
                                                          : search_paths) {
      const Listing& listing = List(directory);
      const auto found = listing.find(last);
      if (found != listing.end() && Adopt(*module, directory, last, found->second)) return module;
    }
    if (module->directories.empty()) return nullptr;
    module->path = module->directories.front();
    return module;
  }

  // False if there is only a folder, which may be one portion of a namespace package.
  bool Adopt(Module& module, const std::string& directory, const std::string& name,
             const Candidates& candidates) {
    const std::string folder = JoinPath(directory, name);
    if (candidates.folder) {
      const Listing& inside = List(folder);
      if (!inside.error.empty()) {
        module.kind = Module::Kind::kSource;
        module.path = folder;
        module.directories = {folder};
        module.folder_error_ = inside.error;
        return true;
      }
      const auto init = inside.find("__init__");
      const bool has_file = candidates.source || !candidates.compiled.empty();
      if (init != inside.end() && (init->second.source || !has_file) &&
          AdoptFile(module, folder, "__init__", init->second)) {
        module.directories = {folder};
        return true;
      }
    }
    if (AdoptFile(module, directory, name, candidates)) return true;
    module.directories.push_back(folder);
    return false;
  }

  // Source wins over an extension beside it, which is as a rule compiled from it.
  bool AdoptFile(Module& module, const std::string& directory, const std::string& name,
                 const Candidates& candidates) {
    const std::string file = candidates.source             ? name + ".py"
                             : candidates.compiled.empty() ? candidates.stub
                                                           : candidates.compiled;
    if (file.empty()) return false;
    module.kind = candidates.source ? Module::Kind::kSource : Module::Kind::kExtension;
    module.path = JoinPath(directory, file);
    module.also_compiled =
        candidates.source && !candidates.compiled.empty() && !candidates.compiled.ends_with(".pyc");
    module.directories.clear();
    if (overlay.empty()) return true;
    if (const auto found = overlay.find(ResolvedPath(module.path)); found != overlay.end()) {
      module.replacement_ = &found->second;
    }
    return true;
  }

  std::mutex mutex;  // guards the caches once the package is constructed
  std::map<std::string, std::vector<std::string>, std::less<>> own_roots;  // by top-level name
  std::vector<std::string> search_paths;
  std::map<std::string, std::string> overlay;
  std::unordered_map<std::string, Listing> listings;
  std::unordered_map<std::string, std::unique_ptr<Module>> modules;
  std::set<std::string> visited;
};

Package::Package(const std::vector<std::string>& paths, PackageOptions options)
    : options_(std::move(options)), finder_(std::make_unique<Finder>()) {
  for (const std::string& directory : options_.search_paths) {
    if (!IsFolder(directory)) {
      throw Failure("the search path " + directory + " is not a folder; name one such as site-packages");
    }
    finder_->RequireReadable(directory);
  }
  finder_->search_paths = options_.search_paths;
  for (auto& [path, bytes] : options_.overlay) finder_->overlay[ResolvedPath(path)] = std::move(bytes);

  std::vector<Placement> placements;
  for (const std::string& path : paths) {
    RealPath(path);  // to be refused if it is not there
    finder_->RequireReadable(path);
    const std::vector<Placement> found = FindPlacements(path);
    if (found.empty()) throw Failure(path + " holds no Python source; name the folder that has __init__.py");
    placements.insert(placements.end(), found.begin(), found.end());
  }
  for (const auto& [root, name] : placements) finder_->own_roots[std::string(TopOf(name))].push_back(root);
  for (auto& [top, roots] : finder_->own_roots) {  // a namespace package may go on elsewhere
    roots.insert(roots.end(), options_.search_paths.begin(), options_.search_paths.end());
  }

  for (const auto& [root, name] : placements) {  // all but one would go unchecked
    const std::string top(TopOf(name));
    const std::string& first = finder_->own_roots[top].front();
    const Module* module = finder_->Find(top);
    if (module != nullptr && module->kind != Module::Kind::kNamespace &&
        ResolvedPath(JoinPath(root, top)) != ResolvedPath(JoinPath(first, top))) {
      throw Failure(JoinPath(first, top) + " and " + JoinPath(root, top) + " are both package " +
                    Quoted(top) + "; give them in separate runs");
    }
  }

  // Linked folders wait, so that a folder with two names is listed once, under its real one.
  std::vector<const Module*> pending;
  for (const Placement& placement : placements) {
    finder_->RequireReadable(placement.root);
    pending.push_back(finder_->Find(placement.name));
    if (pending.back() == nullptr) {
      throw Failure("Python could not import anything as " + Quoted(placement.name) +
                    "; a module's name has no dot");
    }
  }
  for (const Module* module : pending) finder_->ListTrees(module->directories, options_.exclude);
  for (std::size_t i = 0; i < pending.size(); ++i) Collect(*pending[i], pending);
  std::ranges::sort(modules_, {}, &Module::name);
  modules_.erase(std::ranges::unique(modules_).begin(), modules_.end());
}

Package::~Package() = default;

void Package::Collect(const Module& module, std::vector<const Module*>& linked) {
  if (options_.exclude && options_.exclude(module.path)) return;
  if (!module.directories.empty() &&
      !finder_->visited.insert(ResolvedPath(module.directories.front())).second)
    return;
  if (module.kind == Module::Kind::kSource) modules_.push_back(&module);
  if (module.directories.empty()) return;
  for (const auto& [name, candidates] : finder_->List(module.directories.front())) {
    const Module* child = name == "__init__" ? nullptr : finder_->Find(module.name + "." + name);
    if (child == nullptr ||
        ((child->kind == Module::Kind::kNamespace || !child->folder_error_.empty()) && !IsIdentifier(name)))
      continue;
    candidates.linked ? linked.push_back(child) : Collect(*child, linked);
  }
}

const Module* Package::Find(std::string_view name) const {
  const std::lock_guard lock(finder_->mutex);
  return finder_->Find(name);
}

bool Package::Owns(std::string_view name) const { return finder_->own_roots.contains(TopOf(name)); }

bool Package::HasSibling(std::string_view name) const {
  const std::lock_guard lock(finder_->mutex);
  const auto is_beside = [&](const auto& own) {
    return finder_->List(own.second.front()).contains(TopOf(name));
  };
  return !Owns(name) && std::ranges::any_of(finder_->own_roots, is_beside);
}

std::vector<std::string> Package::Children(const Module& package) const {
  const std::lock_guard lock(finder_->mutex);
  std::set<std::string> names;
  for (const std::string& directory : package.directories) {
    for (const auto& [name, candidates] : finder_->List(directory)) names.insert(name);
  }
  names.erase("__init__");
  return {names.begin(), names.end()};
}

void Package::ForEachModule(const std::function<void(std::size_t)>& visit) const {
  OnAllCores(modules_.size(), visit);
}

void Package::ParseAll() const {
  ForEachModule([this](std::size_t index) { modules_[index]->tree(); });
}

}  // namespace plugcheck::python
