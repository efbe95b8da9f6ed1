#include <map>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/text.hpp"
#include "platform/path.hpp"
#include "plugcheck/report/formats.hpp"
#include "plugcheck/report/json.hpp"
#include "plugcheck/support/escape.hpp"
#include "plugcheck/support/terminal.hpp"

namespace plugcheck {
namespace {

// GitHub shows no more places of a result, and refuses a file with more results.
constexpr std::size_t kMaxSarifSteps = 100;
constexpr std::size_t kMaxSarifResults = 25'000;

// In a message, brackets would make a link and braces a placeholder.
std::string SarifText(std::string_view text) {
  return Replaced(Replaced(Replaced(text, "{", "{{"), "}", "}}"), "](", "\\](");
}

// Just past the marked word, or past the line if there is no column.
std::uint32_t EndColumn(const Location& place, SourceLines& sources) {
  std::string_view text = sources.Line(place.file, OrFirst(place.line)).value_or("");
  for (std::uint32_t column = 1; column < place.column && !text.empty(); ++column) TakeCharacter(text);
  if (place.column != 0) text = LeadingToken(text);
  std::uint32_t length = 0;
  for (; !text.empty(); ++length) TakeCharacter(text);
  return OrFirst(place.column) + OrFirst(length);
}

std::string UriOf(const std::string& path) {
  if (!lazyplug::platform::IsAbsolute(path)) return EscapeUriPath(path);
  if (path.starts_with('/')) return (path.starts_with("//") ? "file:" : "file://") + EscapeUriPath(path);
  return "file:///" + path.substr(0, 2) + EscapeUriPath(path.substr(2));  // a drive keeps its colon
}

Json SarifPlace(const Location& place, SourceLines& sources) {
  return {{"artifactLocation", {{"uri", UriOf(CheckoutPath(place.file))}}},
          {"region",
           {{"startLine", OrFirst(place.line)},
            {"startColumn", OrFirst(place.column)},
            {"endLine", OrFirst(place.line)},
            {"endColumn", EndColumn(place, sources)}}}};
}

Json SarifResult(const Finding& finding, const std::string& fingerprint, SourceLines& sources) {
  using lazyplug::base::Cat;
  // A related location is shown only if the message links to it.
  std::string text = SarifText(finding.message);
  Json related = Json::array();
  for (const Step& step : std::span(finding.steps).first(std::min(finding.steps.size(), kMaxSarifSteps))) {
    text += '\n';
    if (!step.location.file.empty()) {
      text += Cat("[step ", related.size() + 1, "](", related.size(), "): ");
      related.push_back({{"id", related.size()},
                         {"physicalLocation", SarifPlace(step.location, sources)},
                         {"message", {{"text", SarifText(step.message)}}}});
    }
    text += SarifText(step.message);
  }
  if (finding.steps.size() > kMaxSarifSteps)
    text += Cat("\n... ", finding.steps.size() - kMaxSarifSteps, " more");
  if (!finding.help.empty()) text += "\nhelp: " + SarifText(finding.help);

  Json result = {{"ruleId", finding.rule->name},
                 {"level", SeverityName(finding.severity)},
                 {"message", {{"text", text}}},
                 {"locations", Json::array({{{"physicalLocation", SarifPlace(finding.location, sources)}}})},
                 {"partialFingerprints", {{"primaryLocationLineHash", fingerprint}}}};
  if (!related.empty()) result["relatedLocations"] = std::move(related);
  return result;
}

Json SarifRule(const RuleInfo& rule) {
  const Json help = {{"text", SarifText(rule.reason)}, {"markdown", SarifText(rule.Explain())}};
  return {{"id", rule.name},
          {"shortDescription", {{"text", SarifText(rule.summary)}}},
          {"fullDescription",
           {{"text", SarifText(lazyplug::base::Cat(rule.summary, " ", Replaced(rule.reason, "\n", " ")))}}},
          {"help", help},
          {"defaultConfiguration", {{"level", SeverityName(rule.severity)}}}};
}

}  // namespace

std::string FormatSarif(std::span<const Finding> findings) {
  if (findings.size() > kMaxSarifResults)
    Warn("GitHub refuses SARIF with more than 25,000 results; turn a rule off, or write a baseline");
  SourceLines sources;
  std::map<std::uint64_t, std::size_t> seen;
  const auto result = [&](const Finding& finding) {
    // As in a baseline, a finding stays the same one when its line moves.
    const std::string key = lazyplug::base::Cat(finding.rule->name, "\n", CheckoutPath(finding.location.file),
                                                "\n", finding.message);
    const std::uint64_t hash = XXH64(key.data(), key.size(), 0);
    return SarifResult(finding, lazyplug::base::Cat(hash, ":", ++seen[hash]), sources);
  };
  Json run = {
      {"tool",
       {{"driver",
         {{"name", "plugcheck"},
          {"semanticVersion", PLUGCHECK_VERSION},
          {"rules", ArrayOf(AllRules(), [](const auto& entry) { return SarifRule(entry.second); })}}}}},
      {"columnKind", "unicodeCodePoints"},
      {"results", ArrayOf(findings, result)}};
  return Document({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                   {"version", "2.1.0"},
                   {"runs", Json::array({std::move(run)})}});
}

}  // namespace plugcheck
