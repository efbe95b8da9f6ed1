#pragma once

#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "plugcheck/native/shared_library.hpp"

namespace plugcheck {

// Finds the file that glibc's dynamic linker would take for a name.
class LinkerSearch {
 public:
  // A run path, as those of its directories and their subdirectories that exist.
  using Directories = std::vector<std::string>;

  // Where one library looks.
  struct Asker {
    std::string origin;
    std::vector<const Directories*> rpaths;  // its own, then those of the libraries that brought it in
    const Directories* runpath = nullptr;    // which turns `rpaths` off, except for its children
    bool default_directories = true;
  };

  // The host's own $ORIGIN is not known, so here it leads nowhere.
  static constexpr const char* kHostOrigin = "/dev/null";

  explicit LinkerSearch(SharedLibraries& files, std::string host_origin = kHostOrigin)
      : files_(files), host_origin_(std::move(host_origin)) {}

  Asker AskerAt(const std::string& path, const DynamicSection& dynamic, const Asker& parent);

  // `text` with $ORIGIN, $LIB and $PLATFORM replaced.
  static std::string Expand(std::string_view text, const std::string& origin);

  // The path, or nothing. The file may be damaged: the linker does not look past such a one.
  // It does look past a file for another machine. The first of those is put in `foreign`.
  std::string Find(const std::string& name, const Asker& asker, std::string& foreign);

  // The paths at which searches have found nothing. A new file at one of them would change what they find.
  std::vector<std::string> Absent() const;
  // So would a change to a file for another machine that they have passed over, or to the cache for these
  // names.
  const std::set<std::string>& foreign_files() const { return foreign_files_; }
  const std::set<std::string>& asked_of_cache() const { return asked_of_cache_; }

 private:
  const Directories& Resolve(std::string_view list, std::string_view separators, const std::string& origin);
  std::string FindIn(const Directories& directories, const std::string& name, std::string& foreign);
  int Try(const std::string& path, std::string& foreign);

  SharedLibraries& files_;
  std::string host_origin_;
  std::set<std::string> absent_directories_;
  std::set<std::string> foreign_files_;
  std::set<std::string> asked_of_cache_;
  std::unordered_map<std::string, Directories> lists_;
  std::unordered_map<std::string, int> tried_;
};

}  // namespace plugcheck
