#include "plugcheck/report/ignore_comments.hpp"

#include <algorithm>

namespace plugcheck {
namespace {

constexpr std::size_t kAbsent = std::string_view::npos;
constexpr std::uint32_t kMaxCommentLines = 20;

void SkipAny(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

bool SkipWord(std::string_view& text, std::string_view word) {
  SkipAny(text, " \t");
  if (!text.starts_with(word)) return false;
  text.remove_prefix(word.size());
  return true;
}

// The line from its first # outside quotes. A quote that doesn't close on this line ends a longer string.
std::string_view CommentOf(std::string_view line) {
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '#') return line.substr(i);
    if (line[i] != '"' && line[i] != '\'') continue;
    std::size_t end = i + 1;
    while (end < line.size() && line[end] != line[i]) end += line[end] == '\\' ? 2 : 1;
    if (end >= line.size()) return line.substr(std::min(line.find('#', i), line.size()));
    i = end;
  }
  return {};
}

bool LineIgnores(std::string_view line, Rule rule) {
  if (line.find("plugcheck") == kAbsent) return false;
  std::string_view rest = CommentOf(line);
  for (std::size_t hash = 0; (hash = rest.find('#')) != kAbsent;) {
    rest.remove_prefix(hash + 1);
    if (!SkipWord(rest, "plugcheck") || !SkipWord(rest, ":") || !SkipWord(rest, "ignore") ||
        !SkipWord(rest, "[")) {
      continue;
    }
    const std::size_t close = rest.find(']');
    if (close == kAbsent) return false;
    for (std::string_view names = rest.substr(0, close); !names.empty();) {
      SkipAny(names, " \t,");
      const std::string_view name = names.substr(0, names.find_first_of(" \t,"));
      if (name == rule->name) return true;
      names.remove_prefix(name.size());
    }
    rest.remove_prefix(close);
  }
  return false;
}

bool PlaceIgnores(const Location& place, Rule rule, SourceLines& sources) {
  // A finding about a whole file is silenced on its first line.
  const std::uint32_t own = std::max(place.line, 1U);
  if (LineIgnores(sources.Line(place.file, own).value_or(""), rule)) return true;
  for (std::uint32_t above = own - 1; above > 0 && own - above <= kMaxCommentLines; --above) {
    std::string_view line = sources.Line(place.file, above).value_or("");
    SkipAny(line, " \t");
    if (!line.starts_with('#')) break;
    if (LineIgnores(line, rule)) return true;
  }
  return false;
}

}  // namespace

bool IsIgnored(const Finding& finding, SourceLines& sources) {
  return PlaceIgnores(finding.location, finding.rule, sources) ||
         std::ranges::any_of(finding.steps, [&](const Step& step) {
           return PlaceIgnores(step.location, finding.rule, sources);
         });
}

}  // namespace plugcheck
