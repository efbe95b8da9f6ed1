#include "plugcheck/native/speedup/use.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>

#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/terminal.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck::native {
namespace {

// The first line of `actual` that differs from one on which all `expected` agree.
std::optional<std::string> FindOddLine(std::vector<std::string_view> expected, std::string_view actual) {
  const auto is_empty = [](std::string_view text) { return text.empty(); };
  while (!std::ranges::all_of(expected, is_empty) || !actual.empty()) {
    std::vector<std::string_view> lines;
    lines.reserve(expected.size());
    // Once their lengths differ, nothing more is known.
    if (std::ranges::any_of(expected, is_empty) && !std::ranges::all_of(expected, is_empty)) break;
    for (std::string_view& text : expected) lines.push_back(TakeLine(text));
    const std::string_view line = TakeLine(actual);
    if (line != lines.front() && std::ranges::count(lines, lines.front()) == std::ssize(lines))
      return "prints " + Quoted(line.substr(0, 100)) + " in place of " + Quoted(lines.front().substr(0, 100));
  }
  return std::nullopt;
}

}  // namespace

Use::Use(const std::string& program, const std::string& text, double limit_seconds)
    : original_(program), text_(text), arguments_(ShellWords(text, "--use")), limit_seconds_(limit_seconds) {
  RunOriginal();
  RunOriginal();
  if (!expected_[0].has_succeeded) {
    std::string_view errors = expected_[0].errors;
    Warn("with --use " + Quoted(text) + ", " + program + " " + expected_[0].end +
         (errors.empty() ? "" : ": ") + std::string(TakeLine(errors).substr(0, 200)));
  }
  // A trial that hangs should not take all of the user's limit.
  limit_seconds_ = std::min(limit_seconds, 5 + expected_[0].ms / 100);
}

Invocation Use::With(const std::string& program) const {
  Invocation invocation{.arguments = arguments_, .limit_seconds = limit_seconds_};
  invocation.arguments.insert(invocation.arguments.begin(), program);
  return invocation;
}

void Use::RunOriginal() {
  const Outcome& outcome = expected_.emplace_back(Run(With(original_)));
  const std::string context = "with --use " + Quoted(text_) + ", " + original_ + " ";
  if (!outcome.has_exited)
    throw Failure(context + outcome.end + "; name a use that ends by itself, or raise --timeout");
  if (outcome.end != expected_[0].end)
    throw Failure(context + expected_[0].end + " and then " + outcome.end +
                  "; name a use that can be repeated");
}

std::optional<std::string> Use::Compare(const Outcome& outcome) const {
  if (outcome.end != expected_[0].end) return outcome.end;
  for (const auto stream : {&Outcome::output, &Outcome::errors}) {
    std::vector<std::string_view> expected;
    expected.reserve(expected_.size());
    for (const Outcome& each : expected_) expected.emplace_back(each.*stream);
    if (auto difference = FindOddLine(expected, outcome.*stream)) return difference;
  }
  return std::nullopt;
}

std::optional<std::string> Use::FindDifference(const std::string& program) {
  const Outcome outcome = Run(With(program));
  if (!Compare(outcome)) return std::nullopt;
  RunOriginal();  // it may be the time of day that differs
  return Compare(outcome);
}

Trace Use::TraceRun(const std::string& program, const Workshop& workshop) const {
  const std::filesystem::path folder = workshop.work() / "trace";
  std::filesystem::remove_all(folder);
  std::filesystem::create_directory(folder);
  Invocation invocation = With(program);
  invocation.variables = {"LD_DEBUG=files", "LD_DEBUG_OUTPUT=" + (folder / "log").string()};
  const Outcome outcome = Run(invocation);

  // Each child process has a log of its own.
  Trace trace;
  std::ifstream log(folder / ("log." + std::to_string(outcome.process)));
  const std::string own = " " + std::to_string(outcome.process) + ":\t";
  for (std::string line; std::getline(log, line);) {
    const std::size_t at = (" " + line).find(own);
    if (at == std::string::npos) continue;
    const std::string_view rest = std::string_view(line).substr(at + own.size() - 1);
    const std::size_t end = rest.find(" [0];  ");
    if (constexpr std::string_view kInit = "calling init: "; rest.starts_with(kInit)) {
      trace.initialised.emplace_back(rest.substr(kInit.size()));
    } else if (rest.starts_with("file=") && end != std::string_view::npos &&
               !rest.starts_with("file=plugcheck-")) {
      if (rest.ends_with("generating link map")) trace.loaded.emplace_back(rest.substr(5, end - 5));
      if (rest.find("dynamically loaded by", end) != std::string_view::npos)
        trace.opened.emplace_back(rest.substr(5, end - 5));
    }
  }
  return trace;
}

std::pair<double, double> Use::Time(const std::string& program) const {
  constexpr int kMostRounds = 25;
  constexpr double kEnoughMs = 3000;
  std::pair best(HUGE_VAL, HUGE_VAL);
  double spent = 0;
  for (int round = 0; round < 3 || (round < kMostRounds && spent < kEnoughMs); ++round) {
    const double before = Run(With(original_)).ms;
    const double after = Run(With(program)).ms;
    best = {std::min(best.first, before), std::min(best.second, after)};
    spent += before + after;
  }
  return best;
}

}  // namespace plugcheck::native
