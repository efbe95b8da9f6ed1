#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <string>
#include <utility>

#include "plugcheck/report/finding.hpp"
#include "plugcheck/support/writer.hpp"

namespace plugcheck {

// Findings that a project has accepted for now, each known by its rule, file and message, never by its line.
// Files are named from the baseline's own directory, so that it works from anywhere.
class Baseline {
 public:
  explicit Baseline(std::string file) : file_(std::move(file)) {}

  // Both throw Failure.
  void Read();
  // The change that puts these findings in place of `old`, which must be a baseline if it is anything.
  FileChange Replace(std::optional<std::string> old) const;

  void Add(const Finding& finding) { ++counts_[KeyOf(finding)]; }
  // Whether the finding is accepted. An entry accepts as many findings as were added to it.
  bool Take(const Finding& finding);

 private:
  using Key = std::array<std::string, 3>;  // file, rule, message

  Key KeyOf(const Finding& finding) const;

  std::string file_;
  std::map<Key, std::size_t> counts_;
};

}  // namespace plugcheck
