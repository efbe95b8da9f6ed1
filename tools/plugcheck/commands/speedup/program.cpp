#include <algorithm>

#include "plugcheck/commands/speedup/speedup.hpp"
#include "plugcheck/support/escape.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck::speedup {
namespace {

std::string DescribeResult(const native::Result& result) {
  const std::string wrote = "Wrote " + Printable(result.program);
  if (result.deferred.empty()) return wrote + ", but there is nothing to gain: no library can wait.\n";
  const std::string text =
      wrote + ", which puts off " + Count(result.deferred.size(), "library", "libraries");
  const std::size_t idle =
      std::ranges::count_if(result.uses, [](const auto& use) { return !Gains(use.before.ms, use.after.ms); });
  if (idle == 0) return text + ".\n";
  if (idle == result.uses.size()) return text + ", but it measured no faster: keep using the original.\n";
  return text + ", but it measured no faster in " + std::to_string(idle) + " of " +
         Count(result.uses.size(), "use") + ".\n";
}

Finding FindingOf(const native::Result::EagerLibrary& library) {
  Finding finding{library.failed_a_trial ? kDroppedEditRule : kStillLoadedRule,
                  library.name + " stays eager: " + library.reason,
                  {library.path},
                  "its cost is unknown, for it does not load by itself",
                  library.chain};
  if (library.ms) {
    finding.help = "it costs about " + (*library.ms < 0.1 ? "0.1" : Decimal(*library.ms)) + " ms";
    finding.json_fields = [ms = *library.ms](Json& json) { json["ms"] = ms; };
    if (*library.ms < 1 && !library.failed_a_trial) finding.severity = Severity::kNote;
  }
  return finding;
}

}  // namespace

int SpeedUpProgram(const native::Request& request, Reporter& reporter) {
  reporter.Configure(".");
  const native::Result result = native::SpeedUp(request);
  for (const native::Result::EagerLibrary& library : result.eager) reporter.Add(FindingOf(library));
  const Json uses = ArrayOf(result.uses, [](const native::Result::MeasuredUse& use) {
    const auto side = [](const native::Result::Side& each) {
      return Json{{"ms", each.ms}, {"loaded", each.loaded}};
    };
    return Json{{"use", use.text}, {"before", side(use.before)}, {"after", side(use.after)}};
  });
  Summary summary;
  for (const Json& use : uses) summary.text += DescribeUse(use, "library", "libraries");
  summary.text += DescribeResult(result);
  summary.json_fields = [&](Json& json) {
    json["uses"] = uses;
    json["written"] = true;
    json["deferred"] = result.deferred;
  };
  return reporter.Finish(summary);
}

}  // namespace plugcheck::speedup
