#include "base/text.hpp"
#include "plugcheck/commands/commands.hpp"
#include "plugcheck/support/rules.hpp"
#include "plugcheck/support/terminal.hpp"

namespace plugcheck {
namespace {

constexpr std::string_view kRulesPageHead =
    R"(<!-- Written by `plugcheck rule --all`. Edit a rule beside its check. -->
# plugcheck's rules

`plugcheck rule` lists the rules, and `plugcheck rule NAME` explains one. Only errors fail a run.
[plugcheck](plugcheck.md#silencing-a-finding) says how to change a severity or silence a finding.

In an example, `FILE: TEXT` is a line of that file. Each manifest also has its `plugin.name`, and `plugin.version = "1.0.0"`.
The commands are those of Linux, where [every rule for libraries](plugcheck.md#checking-libraries) runs.
)";

class RuleCommand : public Command {
 public:
  void Declare(Options& options) override {
    options.push_back({"NAME", &name_, "The rule to explain; with none, they are listed"});
    options.push_back({"--all", &all_, "Explain every rule, as one Markdown page"});
  }

  int Run() override {
    if (!name_.empty()) {
      Print(Section(RuleNamed(name_, "rule")));
    } else if (all_) {
      Print(kRulesPageHead);
      for (const auto& [name, rule] : AllRules()) Print("\n" + Section(rule));
    } else {
      std::vector<std::vector<std::string>> rows = {{"RULE", "SEVERITY", "SUMMARY"}};
      for (const auto& [name, rule] : AllRules())
        rows.push_back(
            {std::string(name), std::string(SeverityName(rule.severity)), std::string(rule.summary)});
      Print(FormatTable(std::move(rows)));
    }
    return kExitClean;
  }

 private:
  static std::string Section(const RuleInfo& rule) {
    return lazyplug::base::Cat("## ", rule.name, "\n\n**", SeverityName(rule.severity), "**: ", rule.summary,
                               "\n", rule.Explain());
  }

  std::string name_;
  bool all_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeRuleCommand() { return std::make_unique<RuleCommand>(); }

}  // namespace plugcheck
