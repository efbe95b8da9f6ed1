#pragma once

#include <optional>
#include <string_view>

namespace plugcheck {

enum class Severity { kError, kWarning, kNote };

constexpr std::string_view SeverityName(Severity severity) {
  return severity == Severity::kError ? "error" : severity == Severity::kWarning ? "warning" : "note";
}

struct RuleInfo {
  std::string_view name;
  Severity severity;
  std::string_view summary;
};

// Every rule. The names are public, and each has an entry in docs/rules.md.
inline constexpr RuleInfo kRules[] = {
    // Any file.
    {"syntax", Severity::kError, "A file cannot be parsed."},
    {"limit", Severity::kError, "A file is larger or more deeply nested than the limit."},
    {"unreadable", Severity::kError, "A file cannot be read."},

    // Manifests.
    {"schema", Severity::kError, "A manifest has an unknown key, a missing key or a bad value."},
    {"cycle", Severity::kError, "Plugins load each other eagerly, so none of them can load."},
    {"uses-cycle", Severity::kNote, "Plugins use each other, which is legal."},
    {"missing-dependency", Severity::kError, "A plugin depends on one that is not there."},
    {"version-conflict", Severity::kError, "A dependency's version is outside the range asked for."},
    {"duplicate", Severity::kError, "A plugin is shadowed by another of the same name."},

    // Python packages.
    {"import-cycle", Severity::kError, "Modules import each other."},
    {"eager-import", Severity::kError, "A forbidden module is loaded at import time."},

    // Logs of python -X importtime.
    {"import-budget", Severity::kError, "An import takes longer than its budget."},
    {"partial-log", Severity::kWarning, "A log is cut, sorted or mixed, which limits what it shows."},
};

// A row of kRules. Written as its name, which is checked at compile time.
class Rule {
 public:
  consteval Rule(const char* name) : info_(Find(name).value().info_) {}

  static constexpr std::optional<Rule> Find(std::string_view name) {
    for (const RuleInfo& info : kRules) {
      if (info.name == name) return Rule(info);
    }
    return std::nullopt;
  }

  constexpr const RuleInfo* operator->() const { return info_; }
  constexpr bool operator==(const Rule&) const = default;

 private:
  constexpr explicit Rule(const RuleInfo& info) : info_(&info) {}

  const RuleInfo* info_;
};

}  // namespace plugcheck
