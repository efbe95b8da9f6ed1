#include "plugcheck/report/reporter.hpp"

#include <algorithm>
#include <tuple>

#include "plugcheck/report/baseline.hpp"
#include "plugcheck/report/formats.hpp"
#include "plugcheck/report/ignore_comments.hpp"
#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/files.hpp"
#include "plugcheck/support/terminal.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck {

void Reporter::Declare(Options& options, const std::vector<std::string>& own_formats) {
  std::vector<std::string> formats = {"text", "json", "sarif", "github"};
  formats.insert(formats.end(), own_formats.begin(), own_formats.end());
  options.push_back({.name = "--format", .target = &format_, .help = "How to report", .choices = formats});
  options.push_back({"--ignore", &ignored_rules_, "Turn a rule off; may repeat", "RULE"});
  options.push_back(
      PathOption({"--baseline", &baseline_, "Leave out the findings that this file accepts", "FILE"}));
  options.push_back({"--write-baseline", &write_baseline_, "Accept today's findings into the baseline"});
  config_options_.Declare(options);
}

const Config& Reporter::Configure(const std::string& checked_path) {
  config_ = config_options_.Load(checked_path);
  for (const std::string& name : ignored_rules_) config_.severities[RuleNamed(name, "--ignore").name].reset();
  if (baseline_.empty()) baseline_ = config_.baseline;
  if (write_baseline_ && baseline_.empty()) {
    throw Failure(
        "--write-baseline needs a file: add --baseline FILE, or set 'baseline' in the configuration");
  }
  if (write_baseline_) new_baseline_.old = ReadIfPresent(baseline_);
  return config_;
}

int Reporter::Settle() {
  if (!std::exchange(settled_, true)) {
    SourceLines sources;
    std::vector<Finding*> kept;
    for (Finding& finding : findings_) {
      if (const auto chosen = config_.severities.find(finding.rule->name);
          chosen != config_.severities.end()) {
        if (!chosen->second) continue;
        // A finding that is milder than its rule, such as a harmless cycle, is never made harsher.
        const bool milder = finding.severity > finding.rule->severity;
        finding.severity = milder ? std::max(finding.severity, *chosen->second) : *chosen->second;
      }
      if (config_.Excludes(finding.location.file)) continue;
      if (IsIgnored(finding, sources)) {
        ++ignored_;
      } else {
        kept.push_back(&finding);
      }
    }
    std::ranges::sort(kept, [](const Finding* a, const Finding* b) {
      return std::tie(a->location, a->rule->name, a->message, a) <
             std::tie(b->location, b->rule->name, b->message, b);
    });
    std::vector<Finding> sorted;
    sorted.reserve(kept.size());
    for (Finding* finding : kept) sorted.push_back(std::move(*finding));
    findings_ = std::move(sorted);
    if (!baseline_.empty()) ApplyBaseline();
  }
  const auto is_error = [](const Finding& finding) { return finding.severity == Severity::kError; };
  return std::ranges::any_of(findings_, is_error) ? kExitErrorsFound : kExitClean;
}

void Reporter::ApplyBaseline() {
  Baseline baseline(baseline_);
  if (write_baseline_) {
    for (const Finding& finding : findings_) baseline.Add(finding);
    new_baseline_ = baseline.Replace(std::move(new_baseline_.old));
  } else {
    baseline.Read();
  }
  baselined_ = std::erase_if(findings_, [&](const Finding& finding) { return baseline.Take(finding); });
}

int Reporter::Finish(const Summary& summary, std::vector<FileChange> files) {
  const int status = Settle();
  std::string report;  // made first, since it quotes the files as they were
  if (format_ == "json") {
    report = FormatJson(findings_, summary.json_fields);
  } else if (format_ == "sarif") {
    report = FormatSarif(findings_);
  } else if (format_ == "github") {
    for (const Finding& finding : findings_) report += FormatGithub(finding);
  } else if (format_ == "text") {
    SourceLines sources;
    for (const Finding& finding : findings_) report += FormatText(finding, sources) + "\n";
    report += summary.text;
    if (!summary.checked.empty()) report += LastLine(summary.checked);
  }
  if (write_baseline_ && new_baseline_.bytes != new_baseline_.old) files.push_back(std::move(new_baseline_));
  WriteFiles(files);
  Print(report);
  return status;
}

std::string Reporter::LastLine(const std::string& checked) const {
  std::vector<std::string> found;
  for (const Severity severity : {Severity::kError, Severity::kWarning, Severity::kNote}) {
    const std::size_t count = std::ranges::count(findings_, severity, &Finding::severity);
    if (count > 0) found.push_back(Count(count, SeverityName(severity)));
  }
  std::vector<std::string> hidden;
  if (ignored_ > 0) hidden.push_back(std::to_string(ignored_) + " ignored");
  if (baselined_ > 0) {
    hidden.push_back(std::to_string(baselined_) + (write_baseline_ ? " written to" : " in") +
                     " the baseline");
  }
  return "Checked " + checked + ": " +
         (found.empty() ? Styled(Style::kGreen, "no problems") : Styled(Style::kBold, Join(found, ", "))) +
         (hidden.empty() ? "" : " (" + Join(hidden, ", ") + ")") + ".\n";
}

}  // namespace plugcheck
