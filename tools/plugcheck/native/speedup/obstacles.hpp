// What the files themselves say against putting a library off.
#pragma once

#include <set>
#include <vector>

#include "plugcheck/native/speedup/plan.hpp"

namespace plugcheck::native {

// Which symbols a stub can stand for. To everyone else a function's address is then the stub's, so a function
// whose library takes the true address, and might compare the two, counts as data.
class Stubbing {
 public:
  explicit Stubbing(const StartUp& start_up);

  bool Covers(const DynamicSection::Export& symbol) const {
    return symbol.is_function && !compared_.contains(&symbol);
  }

 private:
  std::set<const DynamicSection::Export*> compared_;
};

std::vector<Tie> FindObstacles(const StartUp& start_up, const Stubbing& stubbing);

// For a library that a use opens with dlopen.
std::vector<Tie> FindObstaclesOfPlugin(const StartUp& start_up, const Stubbing& stubbing,
                                       const SharedLibrary& plugin);

// An inline function, a template or a table of C++, of which each library has a copy.
bool IsInline(const DynamicSection::Export& symbol);

// The assembler and the version script take no other.
bool IsPlainName(std::string_view name);

// Part of glibc, or the unwinder that glibc opens by itself.
bool IsCRuntime(const StartUp::Module& module);

// How LD_PRELOAD, which splits at spaces and colons, can name an eager library. Empty if it cannot.
std::string PreloadName(const StartUp::Module& module);

}  // namespace plugcheck::native
