// The modules of a Python package on disk, and of the packages on its search path.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plugcheck/python/syntax/tree.hpp"
#include "plugcheck/support/location.hpp"

namespace plugcheck::python {

class Module {
 public:
  enum class Kind { kSource, kExtension, kNamespace };

  // Reads and parses the file at the first call, from any thread. Null unless it is readable source.
  const Tree* tree() const;
  // Why source has no tree.
  const std::string& read_error() const { return tree(), read_error_; }
  // Parses the file without keeping the tree. Throws Failure.
  Tree Parse(Tree::Detail detail = Tree::Detail::kEverything) const;
  Location LocationOf(std::uint32_t offset) const;
  Location LocationOf(Position position) const;
  // What a relative import in it starts from.
  std::string_view package() const;

  std::string name;
  std::string path;  // of the file or namespace folder, spelled from the path that the user gave
  Kind kind = Kind::kSource;
  bool also_compiled = false;            // an extension beside the source is what Python really loads
  bool own = false;                      // in the package being checked, not on its search path
  std::vector<std::string> directories;  // where its submodules are; none unless it is a package

 private:
  friend class Package;

  const std::string* replacement_ = nullptr;
  std::string folder_error_;
  mutable std::mutex parsing_;
  mutable std::atomic<bool> parsed_ = false;
  mutable std::optional<Tree> tree_;
  mutable std::string read_error_;
};

struct PackageOptions {
  std::vector<std::string> search_paths = {};
  // Bytes to read in place of files. A path may be spelled in any way.
  std::map<std::string, std::string> overlay = {};
  // Files and folders to leave out of `modules()`. They can still be imported.
  std::function<bool(const std::string& path)> exclude = {};
  int python_minor = 12;
};

// Safe to use from several threads.
class Package {
 public:
  // Each path is a package or subpackage, a module, or a project or `src` folder. Throws Failure.
  explicit Package(const std::vector<std::string>& paths, PackageOptions options = {});
  ~Package();

  // The source modules in and under the paths, by name.
  const std::vector<const Module*>& modules() const { return modules_; }
  int python_minor() const { return options_.python_minor; }
  // The module that `import name` would find, here or on the search path; null if there is none.
  const Module* Find(std::string_view name) const;
  // Whether the first part of a dotted name is a package or module being checked.
  bool Owns(std::string_view name) const;
  // Whether it is instead another one in the same folder.
  bool HasSibling(std::string_view name) const;
  // The last parts of the names of a package's submodules, in order.
  std::vector<std::string> Children(const Module& package) const;

  // Calls `visit` with each index of `modules()`, on all cores.
  void ForEachModule(const std::function<void(std::size_t)>& visit) const;
  // Parses all of `modules()` at once, which is faster than on demand.
  void ParseAll() const;

 private:
  struct Finder;

  void Collect(const Module& module, std::vector<const Module*>& linked);

  PackageOptions options_;
  std::unique_ptr<Finder> finder_;
  std::vector<const Module*> modules_;
};

}  // namespace plugcheck::python
