#include <algorithm>
#include <lazyplug/registry.hpp>

#include "platform/path.hpp"
#include "plugcheck/report/formats.hpp"
#include "plugcheck/report/json.hpp"
#include "plugcheck/support/escape.hpp"
#include "plugcheck/support/paths.hpp"

namespace plugcheck {
namespace {

void AddPlace(Json& json, const Location& place) {
  json["file"] = place.file;
  json["line"] = OrFirst(place.line);
  json["column"] = OrFirst(place.column);
}

std::string EscapeWorkflowText(std::string_view text, bool is_property) {
  std::string out;
  for (const char c : text) {
    const bool special = c == '%' || c == '\r' || c == '\n' || (is_property && (c == ':' || c == ','));
    out += special ? EscapeUriPath({&c, 1}) : std::string(1, c);
  }
  return Printable(out);
}

}  // namespace

JsonFields NamesField(const char* key, std::vector<std::string> names) {
  return [key, names = std::move(names)](Json& json) { json[key] = names; };
}

Json ErrorAsJson(const lazyplug::Error& error) {
  return {{"code", lazyplug::ErrorCodeName(error.code)},
          {"plugin", error.plugin},
          {"file", error.file},
          {"cause", error.cause},
          {"remedy", error.remedy},
          {"chain", error.chain}};
}

std::string CheckoutPath(const std::string& file) {
  for (const std::string& path : {ResolvedPath(file), file}) {
    std::string relative = RelativePath(path, ".");
    if (!(relative + "/").starts_with("../") && !lazyplug::platform::IsAbsolute(relative)) return relative;
  }
  return AbsolutePath(file);
}

std::string FormatJson(std::span<const Finding> findings, const JsonFields& more_fields) {
  Json report = {{"findings", nullptr}};
  if (more_fields) more_fields(report);
  report["findings"] = ArrayOf(findings, [](const Finding& finding) {
    Json json = {{"rule", finding.rule->name},
                 {"severity", SeverityName(finding.severity)},
                 {"message", finding.message}};
    AddPlace(json, finding.location);
    if (!finding.help.empty()) json["help"] = finding.help;
    if (!finding.cycle.empty()) json["cycle"] = finding.cycle;
    for (const Step& step : finding.steps)
      AddPlace(json["steps"].emplace_back(Json{{"message", step.message}}), step.location);
    if (finding.json_fields) finding.json_fields(json);
    return json;
  });
  return Document(report);
}

std::string FormatGithub(const Finding& finding) {
  constexpr std::size_t kMaxAnnotatedSteps = 40;
  std::string body = finding.message;
  for (std::size_t i = 0; i < std::min(finding.steps.size(), kMaxAnnotatedSteps); ++i) {
    body += "\n" + finding.steps[i].location.ToString() + ": " + finding.steps[i].message;
  }
  if (finding.steps.size() > kMaxAnnotatedSteps) body += "\n...";
  if (!finding.help.empty()) body += "\nhelp: " + finding.help;

  const Location& place = finding.location;
  return "::" + std::string(finding.severity == Severity::kNote ? "notice" : SeverityName(finding.severity)) +
         " title=plugcheck (" + std::string(finding.rule->name) +
         "),file=" + EscapeWorkflowText(CheckoutPath(place.file), /*is_property=*/true) +
         ",line=" + std::to_string(OrFirst(place.line)) + ",col=" + std::to_string(OrFirst(place.column)) +
         "::" + EscapeWorkflowText(body, /*is_property=*/false) + "\n";
}

}  // namespace plugcheck
