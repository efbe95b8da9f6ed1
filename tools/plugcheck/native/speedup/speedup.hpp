// `speedup` for a native program: measure, plan, verify, report.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plugcheck/support/location.hpp"

namespace plugcheck::native {

struct Request {
  std::string program;
  std::vector<std::string> uses;
  std::string output;
  double limit_seconds;
};

struct Result {
  struct Side {
    double ms;
    std::size_t loaded;
  };
  struct MeasuredUse {
    std::string text;
    Side before;
    Side after;
  };
  struct EagerLibrary {
    std::string name;
    std::string path;
    std::string reason;
    std::vector<Step> chain;  // if it stays because another does: why that one does, and so on
    bool failed_a_trial;
    std::optional<double> ms;
  };

  std::string program;  // as it was written
  std::vector<MeasuredUse> uses;
  std::vector<std::string> deferred;
  std::vector<EagerLibrary> eager;  // without those that every use needs
};

// Throws Failure, and then leaves nothing behind.
Result SpeedUp(const Request& request);

}  // namespace plugcheck::native
