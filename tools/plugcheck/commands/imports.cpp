#include <algorithm>
#include <map>
#include <set>

#include "plugcheck/commands/commands.hpp"
#include "plugcheck/python/rules/root_causes.hpp"
#include "plugcheck/python/rules/sites.hpp"
#include "plugcheck/python/rules/tangles.hpp"
#include "plugcheck/python/settings.hpp"
#include "plugcheck/report/json.hpp"
#include "plugcheck/report/reporter.hpp"
#include "plugcheck/support/escape.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck::python {
namespace {

const Rule kEagerImportRule("eager-import", Severity::kError, R"(
A forbidden module is loaded at import time.
The `forbid` list keeps a dear module out of an import for good. Make each site lazy; `plugcheck why` lists
them.

plugcheck.toml: forbid = [{entry = "p", targets = ["torch"]}]
p/__init__.py: import torch
$ plugcheck imports p)");

class ImportsCommand : public Command {
 public:
  void Declare(Options& options) override {
    options.push_back(PathOption(
        {"PACKAGE_DIR", &paths_, "A package, a subpackage, a module, or a project's folder", "", true}));
    options.push_back({"--entry", &entries_, "Check only this module, or MODULE:NAME; may repeat", "MODULE"});
    settings_.Declare(options);
    reporter_.Declare(options);
  }

  int Run() override {
    const Config& config = reporter_.Configure(paths_.front());
    const Package package(paths_, settings_.ForPackage(config));
    const SimulatorOptions options = settings_.ForSimulator(config);
    for (const std::string& entry : entries_) CheckEntry(package, entry, "--entry");
    package.ParseAll();
    for (const Config::Forbidden& forbidden : config.forbidden) CheckForbidden(package, options, forbidden);
    CheckEntries(package, options);

    Summary summary{Count(verdicts_.size(), "entry", "entries"), VerdictsAsText()};
    summary.json_fields = [this](Json& json) {
      std::map<std::string, std::string_view> names;
      for (const auto& [entry, verdict] : verdicts_) names[entry] = VerdictName(verdict);
      json["entries"] = names;
    };
    return reporter_.Finish(summary);
  }

 private:
  void CheckEntries(const Package& package, SimulatorOptions options) {
    const bool all = entries_.empty();
    options.record_imports = !all;
    Simulator simulator(package, options);
    RootCauses causes;
    std::set<const Module*> reached;
    std::ranges::sort(entries_);
    for (const std::string& entry : entries_) {
      const Outcome outcome = simulator.Run(entry);
      verdicts_[entry] = outcome.verdict;
      for (const Problem& problem : outcome.problems) causes.Add(problem, {entry});
      for (const Import& each : simulator.imports()) reached.insert(package.Find(each.module));
    }
    std::vector<std::string> names;
    if (all) {
      for (const Module* module : package.modules()) names.push_back(module->name);
      const Survey survey = simulator.RunAll(names);
      for (std::size_t i = 0; i < names.size(); ++i) verdicts_[names[i]] = survey.verdicts[i];
      for (const auto& [problem, entries] : survey.problems) causes.Add(problem, entries);
      // A file may be broken behind a parent that raises first.
      for (const Module* module : package.modules()) {
        if (const std::optional<Problem> problem = FileProblem(*module)) causes.Add(*problem, {module->name});
      }
    }

    const std::vector<Finding> findings = causes.Findings();
    for (const Finding& finding : findings) reporter_.Add(finding);
    const auto considered = [&](const Module& module) { return all || reached.contains(&module); };
    for (Finding& note : FindHarmlessTangles(package, considered, findings)) reporter_.Add(std::move(note));
  }

  void CheckForbidden(const Package& package, const SimulatorOptions& options,
                      const Config::Forbidden& forbidden) {
    // One configuration may serve several packages, each checked by itself.
    if (package.HasSibling(forbidden.entry.substr(0, forbidden.entry.find(':')))) return;
    CheckEntry(package, forbidden.entry, forbidden.place);
    for (EagerSite& found :
         FindEagerSites(package, options, forbidden.entry, forbidden.targets, forbidden.place)) {
      const char* const verb = found.certainty == Certainty::kCertain ? " loads " : " may load ";
      Finding finding{kEagerImportRule,
                      Quoted(forbidden.entry) + verb + Quoted(found.target) + " at import time",
                      found.site.location};
      finding.help =
          "import it in the function that needs it, or use lazyplug.lazy_import or lazyplug.when_imported";
      finding.steps = std::move(found.site.steps);
      if (found.certainty == Certainty::kPossible) finding.severity = Severity::kWarning;
      finding.json_fields = NamesField("chain", found.site.chain);
      reporter_.Add(std::move(finding));
    }
  }

  std::string VerdictsAsText() const {
    std::string text;
    for (const Verdict verdict : {Verdict::kOk, Verdict::kRaises, Verdict::kUnknown}) {
      std::vector<std::string> names;
      for (const auto& [entry, given] : verdicts_) {
        if (given == verdict) names.push_back(entry);
      }
      if (names.empty()) continue;
      text += std::string(VerdictName(verdict)) + ": " + std::to_string(names.size());
      text += verdict == Verdict::kOk && entries_.empty() ? "\n" : " (" + Printable(Enumerate(names)) + ")\n";
    }
    return text;
  }

  std::vector<std::string> paths_;
  std::vector<std::string> entries_;
  Settings settings_;
  Reporter reporter_;
  std::map<std::string, Verdict> verdicts_;
};

}  // namespace

}  // namespace plugcheck::python

std::unique_ptr<plugcheck::Command> plugcheck::MakeImportsCommand() {
  return std::make_unique<python::ImportsCommand>();
}
