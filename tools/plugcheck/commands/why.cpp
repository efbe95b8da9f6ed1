#include <algorithm>
#include <tuple>

#include "plugcheck/commands/commands.hpp"
#include "plugcheck/commands/subject_options.hpp"
#include "plugcheck/report/json.hpp"
#include "plugcheck/support/escape.hpp"
#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/terminal.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck {
namespace {

std::string SitesAsJson(const std::vector<Site>& sites) {
  const auto step = [](const Step& step) {
    return Json{{"message", step.message}, {"file", step.location.file}, {"line", step.location.line}};
  };
  const auto site = [&](const Site& site) {
    return Json{{"file", site.location.file},
                {"line", site.location.line},
                {"chain", site.chain},
                {"steps", ArrayOf(site.steps, step)}};
  };
  return Document({{"sites", ArrayOf(sites, site)}});
}

class WhyCommand : public Command {
 public:
  void Declare(Options& options) override {
    options.push_back(
        {"--entry", &entry_, "The plugin or module that is loaded first; a program needs none", "NAME"});
    options.push_back({"--target", &targets_, "What it may load eagerly; may repeat", "NAME", true});
    options.push_back(
        {.name = "--format", .target = &format_, .help = "How to report", .choices = {"text", "json"}});
    input_.Declare(options);
  }

  int Run() override {
    if (entry_.empty()) entry_ = input_.subject().DefaultEntry(input_.paths());
    if (entry_.empty()) throw Failure("--entry is required; see 'plugcheck why --help'");
    auto sites = input_.subject().FindSites(input_.paths(), input_.LoadConfig(), entry_, targets_);
    std::ranges::sort(sites, [](const Site& a, const Site& b) {
      return std::tie(a.location, a.chain) < std::tie(b.location, b.chain);
    });
    Print(format_ == "json" ? SitesAsJson(sites) : SitesAsText(sites));
    return kExitClean;
  }

 private:
  std::string SitesAsText(const std::vector<Site>& sites) const {
    std::string text;
    for (const Site& site : sites) {
      text += Styled(Style::kBold, Printable(site.location.ToString()) + ":") + " " +
              Printable(Join(site.chain, " -> ")) + "\n";
      for (const Step& step : site.steps) {
        text += "  " + Styled(Style::kDim, Printable(step.location.ToString()) + ":") + " " +
                Printable(step.message) + "\n";
      }
      text += '\n';
    }
    const std::string targets = Join(targets_, " or ");
    return text +
           Printable(sites.empty() ? entry_ + " does not load " + targets + " eagerly."
                                   : entry_ + " loads " + targets + " eagerly through " +
                                         Count(sites.size(), "site") + ".") +
           "\n";
  }

  SubjectOptions input_;
  std::string entry_;
  std::vector<std::string> targets_;
  std::string format_ = "text";
};

}  // namespace

std::unique_ptr<Command> MakeWhyCommand() { return std::make_unique<WhyCommand>(); }

}  // namespace plugcheck
