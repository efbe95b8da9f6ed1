#include "plugcheck/commands/commands.hpp"
#include "plugcheck/python/importtime/budget.hpp"
#include "plugcheck/python/importtime/views.hpp"
#include "plugcheck/report/reporter.hpp"
#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/files.hpp"
#include "plugcheck/support/terminal.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck {
namespace importtime {
namespace {

const Rule kPartialLogRule("partial-log", Severity::kWarning, R"(
A log is cut, sorted or mixed, which limits what it shows.
Times or chains are missing from the report. Pass the whole log, as Python wrote it.

log: import time: 10 | 10 |     mylib.util
$ plugcheck importtime log)");

constexpr std::uint32_t kDefaultTop = 10;

std::string LogName(const std::string& path) { return path == "-" ? "<stdin>" : path; }

class ImporttimeCommand : public Command {
 public:
  void Declare(Options& options) override {
    options.push_back(PathOption({.name = "LOG",
                                  .target = &log_,
                                  .help = "The standard error of python -X importtime; - is standard input",
                                  .required = true}));
    options.push_back({"--entry", &entry_, "Count only this module and its submodules", "MODULE"});
    options.push_back(
        PathOption({"--compare", &earlier_log_, "Show what has changed since this log", "EARLIER_LOG"}));
    options.push_back({"--budget", &budgets_,
                       "Fail past a time (800ms, mylib=1.5s) or a growth (+10%, mylib=+50ms); may repeat",
                       "[MODULE=]LIMIT"});
    options.push_back({"--top", &top_, "How many chains, and rows of each ranking (default 10)", "N"});
    reporter_.Declare(options, {"html"});
  }

  int Run() override {
    if (log_ == "-" && earlier_log_ == "-") throw Failure("only one of the two logs can be standard input");
    const std::vector<Budget> budgets(budgets_.begin(), budgets_.end());
    reporter_.Configure(".");  // a log belongs to the project that it was taken in, wherever it was saved

    const Profile profile = Read(log_);
    std::optional<Comparison> comparison;
    if (!earlier_log_.empty()) comparison = Compare(Read(earlier_log_), profile);
    for (const Budget& budget : budgets) {
      if (auto finding = budget.Check(LogName(log_), profile, comparison ? &comparison->before : nullptr))
        Add(*std::move(finding));
    }

    const View view{profile, comparison ? &*comparison : nullptr, top_.value_or(kDefaultTop)};
    if (reporter_.format() == "html") {
      Print(RenderHtml(view, entry_.empty() ? LogName(log_) : entry_, notices_));
      return reporter_.Finish({});
    }
    return reporter_.Finish({.checked = budgets.empty() ? "" : Count(budgets.size(), "budget"),
                             .text = RenderText(view),
                             .json_fields = [&](auto& json) { AddJsonFields(view, json); }});
  }

 private:
  void Add(Finding finding) {
    notices_.push_back(finding.location.ToString() + ": " + finding.message + "; " + finding.help);
    reporter_.Add(std::move(finding));
  }

  void AddDoubt(Location location, std::string message, std::string help, Severity severity) {
    Add({.rule = kPartialLogRule,
         .message = std::move(message),
         .location = std::move(location),
         .help = std::move(help),
         .severity = severity});
  }

  // Why rows form no tree. A second header may also be that of a second ranking.
  static std::string DisorderOf(const Log& log) {
    return log.headers.size() > 1 ? "mixed from several interpreters, or else sorted or filtered"
                                  : "sorted or filtered";
  }

  Profile Read(const std::string& path) {
    const std::string file = LogName(path);
    const Log log = ParseLog(ReadStream(path));
    if (log.rows.empty()) {
      throw Failure((log.broken_lines.empty() ? file : Location{file, log.broken_lines.front()}.ToString()) +
                    ": no row reads 'import time: SELF | CUMULATIVE | MODULE', with whole numbers\n"
                    "Python writes them to standard error: python -X importtime -c 'import mylib' 2> log\n"
                    "A saved log must be plain text: unpack an archive, and save a web page as text");
    }
    const std::optional<Tree> tree = FindTree(log.rows);
    if (!entry_.empty() && !tree) {
      throw Failure(file +
                    ": --entry needs the rows in the order in which Python wrote them, and these are " +
                    DisorderOf(log));
    }
    Profile profile = MakeProfile(file, log.rows, tree, entry_);
    if (profile.frames.empty())
      throw Failure(file + " has no row for " + Quoted(entry_) + "; check the name that --entry gives");
    ReportDoubts(file, log, tree);
    return profile;
  }

  void ReportDoubts(const std::string& file, const Log& log, const std::optional<Tree>& tree) {
    if (!log.broken_lines.empty()) {
      AddDoubt({file, log.broken_lines.front()}, "a row cannot be read, and is left out",
               Count(log.broken_lines.size(), "line") + " in all; a row has two whole numbers and a name",
               Severity::kWarning);
    }
    if (!tree) {
      AddDoubt({file}, "the rows are " + DisorderOf(log) + ", so there are no chains and no exact total",
               "for those, give the log as one interpreter wrote it", Severity::kNote);
      return;
    }
    if (!tree->unexplained.empty()) {
      AddDoubt({file, log.rows[tree->unexplained.front()].line},
               "a row's time does not add up with the rows that it imported",
               Count(tree->unexplained.size(), "row") +
                   " in all; lines are missing, or several threads or processes imported at once",
               Severity::kWarning);
    }
    if (log.rows.back().indent > 2) {
      AddDoubt({file, log.rows.back().line}, "the log ends in the middle of an import",
               "the modules that had not finished have no row", Severity::kWarning);
    }
    if (log.headers.size() > 1) {
      AddDoubt({file, log.headers[1]}, "more than one interpreter wrote to this log",
               "their times are added up", Severity::kNote);
    }
  }

  std::string log_;
  std::string entry_;
  std::string earlier_log_;
  std::vector<std::string> budgets_;
  std::optional<std::uint32_t> top_;
  Reporter reporter_;
  std::vector<std::string> notices_;  // the findings, for the HTML page
};

}  // namespace
}  // namespace importtime

std::unique_ptr<Command> MakeImporttimeCommand() { return std::make_unique<importtime::ImporttimeCommand>(); }

}  // namespace plugcheck
