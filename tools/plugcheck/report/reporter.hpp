#pragma once

#include <string>
#include <utility>
#include <vector>

#include "plugcheck/report/finding.hpp"
#include "plugcheck/support/command.hpp"
#include "plugcheck/support/config.hpp"
#include "plugcheck/support/writer.hpp"

namespace plugcheck {

// What a command has to say beside its findings.
struct Summary {
  std::string checked;    // "4 plugins", for the last line of text; empty for no such line
  std::string text = {};  // printed after the findings, in the text format
  JsonFields json_fields = {};
};

// Everything that checking commands share: the reporting options, the configuration, ignore comments, the
// baseline, the formats and the exit status. Call Declare, Configure, Add and Finish, in that order.
class Reporter {
 public:
  // A command prints its `own_formats` itself; Finish then prints nothing.
  void Declare(Options& options, const std::vector<std::string>& own_formats = {});

  // Loads the configuration that applies to the path being checked. Throws Failure.
  const Config& Configure(const std::string& checked_path);

  const std::string& format() const { return format_; }

  void Add(Finding finding) { findings_.push_back(std::move(finding)); }

  // Drops the findings that the user has silenced, applies the user's severities and sorts by place.
  // Returns the exit status. Finish does this too; call it to decide something before printing.
  int Settle();

  // Writes `files` and any new baseline, all or none. Then prints the report and returns the exit status.
  int Finish(const Summary& summary, std::vector<FileChange> files = {});

 private:
  void ApplyBaseline();
  std::string LastLine(const std::string& checked) const;

  ConfigOptions config_options_;
  std::string format_ = "text";
  std::string baseline_;
  bool write_baseline_ = false;
  std::vector<std::string> ignored_rules_;

  Config config_;
  std::vector<Finding> findings_;
  FileChange new_baseline_;
  bool settled_ = false;
  std::size_t ignored_ = 0;
  std::size_t baselined_ = 0;
};

}  // namespace plugcheck
