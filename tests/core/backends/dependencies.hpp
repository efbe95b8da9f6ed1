// The plugin `needs_library`, whose library links `helper`, which may link `ground`.
#pragma once

#include "core/support/sandbox.hpp"

namespace lazyplug::test {

class Dependencies : public Sandbox {
 protected:
  Dependencies() {
    Install({"needs_library"});
    Put(Library("needs_library"), Library("needs_library"));
  }

  // A process loads one library of a name, so each test has names of its own for those two.
  std::string Renamed(const std::string& fixture) const {
    return Replace(Replace(Fixture(fixture), Library("helper"), helper_), Library("ground"), ground_);
  }
  void Put(const std::string& file, const std::string& fixture) const { WriteEdited(file, Renamed(fixture)); }
  void PutHelper(const std::string& build, const std::string& folder = "") const {
    Put(folder + helper_, build + "/" + Library("helper"));
  }

  std::string Refusal(ErrorCode code) { return Failure(Answer(Open(), "needs_library"), code); }

  static inline int next_number_ = 10;
  const std::string helper_ = Library("help" + std::to_string(next_number_++));
  const std::string ground_ = Library("grnd" + std::to_string(next_number_++));
};

}  // namespace lazyplug::test
