#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plugcheck/native/speedup/run.hpp"
#include "plugcheck/native/speedup/workshop.hpp"

namespace plugcheck::native {

// What the dynamic linker says of one run.
struct Trace {
  std::vector<std::string> loaded;       // as they were asked for, without the stubs
  std::vector<std::string> opened;       // those that dlopen was asked for, found or not
  std::vector<std::string> initialised;  // by path
};

// One command line, and how the original program behaves with it.
class Use {
 public:
  // Throws Failure if it crashes, hangs, or ends differently from run to run.
  Use(const std::string& program, const std::string& text, double limit_seconds);

  const std::string& text() const { return text_; }

  Trace TraceRun(const std::string& program, const Workshop& workshop) const;
  // How `program` behaves differently, such as "exits with 1". Lines that vary by themselves are not
  // compared.
  std::optional<std::string> FindDifference(const std::string& program);
  // The best times of the original and of `program`, which run in turns.
  std::pair<double, double> Time(const std::string& program) const;

 private:
  Invocation With(const std::string& program) const;
  void RunOriginal();
  std::optional<std::string> Compare(const Outcome& outcome) const;

  std::string original_;
  std::string text_;
  std::vector<std::string> arguments_;
  double limit_seconds_;
  std::vector<Outcome> expected_;
};

}  // namespace plugcheck::native
