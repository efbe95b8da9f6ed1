// What glibc's dynamic linker does when a program starts, worked out from the files alone.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "plugcheck/native/linker_search.hpp"

namespace plugcheck {

class StartUp {
 public:
  static constexpr std::size_t kMaxModules = 4096;

  // The program, which is module 0, or a library.
  struct Module {
    std::vector<std::string> names;       // by which it is linked; the first is unique
    std::string path = {};                // empty if it is not found
    const SharedLibrary* file = nullptr;  // null if it is not found or has a fault
    std::string fault = {};               // words such as "is not found"
    std::vector<std::size_t> links = {};
    std::size_t parent = 0;        // the first to link it
    bool is_preloaded = false;     // by the user
    bool has_fixed_place = false;  // it is linked by its path, or found before LD_LIBRARY_PATH is searched
    bool is_in_programs_path = false;  // a search on the program's behalf finds it too

    const std::string& name() const { return names.front(); }
    const DynamicSection& dynamic() const { return file->dynamic(); }
  };

  struct Definition {
    std::size_t module;
    const DynamicSection::Export* symbol;
  };

  struct Binding {
    std::size_t user;
    const DynamicSection::Import* import;
    Definition definition;
    bool is_own;  // the user defines the symbol too
  };

  // `path` may also be a library. Throws Failure if it is neither, or is for another machine.
  explicit StartUp(const std::string& path);

  // In the order in which they are loaded.
  const std::vector<Module>& modules() const { return modules_; }
  const std::vector<Binding>& bindings() const { return bindings_; }
  // All that would do for `import`, in the order of the search. The first is taken.
  std::vector<Definition> Definitions(const DynamicSection::Import& import) const;
  // Each after those that it links, as their constructors run. The program is last.
  std::vector<std::size_t> ConstructorOrder() const;
  // The module that is this file, by whatever path.
  std::optional<std::size_t> ModuleAt(const std::string& path);

  SharedLibraries& files() { return files_; }
  const LinkerSearch& search() const { return search_; }

 private:
  std::optional<std::size_t> Link(std::size_t user, const std::string& name, bool is_optional);
  void Add(Module module, const LinkerSearch::Asker& parent);
  void Bind();

  SharedLibrary program_;
  SharedLibraries files_;
  LinkerSearch search_;
  std::vector<Module> modules_;
  std::vector<LinkerSearch::Asker> askers_;
  std::vector<std::size_t> scope_;  // the order of the search, in which a filter comes after its library
  std::unordered_map<std::string, std::size_t> by_name_;
  std::unordered_map<const SharedLibrary*, std::size_t> by_file_;
  std::unordered_map<std::string_view, std::vector<std::size_t>> definers_;
  std::vector<Binding> bindings_;
};

// Depth first from each of `roots`: a node comes after all that `next` leads to, except on a cycle.
std::vector<std::size_t> NeedsFirst(const std::vector<std::size_t>& roots,
                                    const std::vector<std::vector<std::size_t>>& next);

}  // namespace plugcheck
