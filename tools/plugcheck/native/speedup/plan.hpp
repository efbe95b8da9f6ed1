// Which libraries can wait. Every reason against is a tie: when one module is loaded, another must be too.
// The program is always loaded, so all that it is tied to stays eager, and the others load in groups.
#pragma once

#include <string>
#include <vector>

#include "plugcheck/native/start_up.hpp"

namespace plugcheck::native {

struct Tie {
  enum class Kind {
    kTogether,
    kBefore,    // `to` must be there when `from` is relocated
    kStarting,  // one's constructor uses the other's state, so they must also keep their order
    kNeeded,    // by every use, or by every program: nothing to report
    kDropped,   // a trial went wrong
  };

  std::size_t from;  // 0 keeps `to` eager
  std::size_t to;
  std::string reason;  // a clause, in which "it" is `to`
  Kind kind = Kind::kTogether;
};

struct Plan {
  Plan(const StartUp& start_up, std::vector<Tie> ties);

  bool IsEager(std::size_t module) const { return module == 0 || causes[module].to != 0; }

  std::vector<Tie> causes;            // by module: what keeps it eager; `to` is 0 if nothing does
  std::vector<std::size_t> deferred;  // each after those that it needs
  std::vector<std::vector<std::size_t>>
      groups;  // for each of those: all that loads with it, as places in `deferred`
};

}  // namespace plugcheck::native
