#include "plugcheck/python/importtime/log.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>

#include "plugcheck/report/json.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck::importtime {
namespace {

constexpr std::string_view kMarker = "import time:";
// More than a day. No sum over a file within the size limit can overflow.
constexpr Microseconds kMaxTime = 100'000'000'000;

// Docker, journald and notebooks keep output in JSON strings. Gives the line with those that hold rows
// decoded.
std::string Unquoted(std::string_view line) {
  std::string text;
  for (std::size_t open; (open = line.find('"')) != std::string_view::npos;) {
    std::size_t end = open + 1;
    while (end < line.size() && line[end] != '"') end += line[end] == '\\' ? 2 : 1;
    const std::string_view quoted = line.substr(open, end + 1 - open);
    const Json decoded =
        quoted.find(kMarker) == std::string_view::npos ? Json() : Json::parse(quoted, nullptr, false);
    text.append(line, 0, open)
        .append(decoded.is_string() ? decoded.get<std::string>() + " " : std::string(quoted));
    line.remove_prefix(open + quoted.size());
  }
  return text.append(line);
}

// Undoes what terminals, web pages and editors do to a line.
std::string Plain(std::string_view line) {
  std::string plain;
  while (!line.empty()) {
    if (line.starts_with("\x1B[")) {
      line.remove_prefix(std::min(line.find_first_not_of("0123456789;:?", 2), line.size() - 1) + 1);
    } else if (line.starts_with("\xEF\xBB\xBF")) {
      line.remove_prefix(3);
    } else if (line.starts_with("\xC2\xA0")) {
      plain += ' ';
      line.remove_prefix(2);
    } else {
      plain += static_cast<unsigned char>(line.front()) < ' ' ? ' ' : line.front();
      line.remove_prefix(1);
    }
  }
  return plain;
}

std::size_t SkipSpaces(std::string_view& text) {
  const std::size_t count = std::min(text.find_first_not_of(' '), text.size());
  text.remove_prefix(count);
  return count;
}

// Takes a number and the bar after it.
std::optional<Microseconds> TakeTime(std::string_view& text) {
  SkipSpaces(text);
  Microseconds time = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), time);
  if (error != std::errc() || time > kMaxTime) return std::nullopt;
  text.remove_prefix(end - text.data());
  SkipSpaces(text);
  if (!text.starts_with('|')) return std::nullopt;
  text.remove_prefix(1);
  return std::max<Microseconds>(time, 0);  // CPython's one clock goes wrong when threads import at once
}

// Such as \u00e9 or \xc3, in which the name goes on; \x1b and \u001b start a colour.
bool IsEscapedLetter(std::string_view text) {
  const bool is_code = text.starts_with("\\u") || text.starts_with("\\x");
  return (is_code && !text.starts_with("\\x1b") && !text.starts_with("\\u001b")) || text.starts_with("\\3");
}

std::optional<Row> ParseRow(std::string_view text, std::uint32_t line) {
  const auto self = TakeTime(text);
  const auto cumulative = self ? TakeTime(text) : std::nullopt;
  if (!cumulative) return std::nullopt;
  const std::size_t indent = SkipSpaces(text);
  std::string_view name = text.substr(0, text.find_first_of(" |"));
  // What wraps a row starts right after the name: a quote, an escape, a tag or the next field.
  if (const std::size_t end = name.find_first_of("\"'`\\^#<&,;)]}");
      end != 0 && end != std::string_view::npos) {
    if (IsEscapedLetter(name.substr(end))) return std::nullopt;
    name = name.substr(0, end);
  }
  if (name.empty()) return std::nullopt;
  return Row{std::string(name), *self, *cumulative, indent, line};
}

void ParseMarkedRow(std::string_view text, std::uint32_t line, Log& log) {
  SkipSpaces(text);
  if (text.starts_with("self [us]")) {
    log.headers.push_back(line);
  } else if (auto row = ParseRow(text, line)) {
    log.rows.push_back(*std::move(row));
  } else if (!text.starts_with("cached") && text.find('|') != std::string_view::npos) {
    log.broken_lines.push_back(line);  // with no bar, it is a program's own "import time: 3 s"
  }
}

std::string_view TakeWord(std::string_view& text) {
  SkipSpaces(text);
  const std::string_view word = text.substr(0, text.find(' '));
  text.remove_prefix(word.size());
  return word;
}

// What stands before the marker, for each of a log's headers and rows.
struct Prefixes {
  std::vector<std::string> headers;
  std::vector<std::string> rows;
};

// Docker Compose, mpirun and the like interleave their processes, and label each line. The label is a word of
// the prefix that each row shares with a header. A coarse timestamp may be one too, but changes less often.
void GroupByLabel(const Prefixes& prefixes, std::vector<Row>& rows) {
  std::vector<std::string_view> header_rests(prefixes.headers.begin(), prefixes.headers.end());
  std::vector<std::string_view> row_rests(prefixes.rows.begin(), prefixes.rows.end());
  std::vector<std::size_t> best;
  std::size_t most_changes = 0;
  while (std::ranges::none_of(row_rests, &std::string_view::empty)) {
    std::erase(header_rests, "");
    std::map<std::string_view, std::size_t> labels;
    for (std::string_view& rest : header_rests) labels.try_emplace(TakeWord(rest), labels.size());
    std::vector<std::size_t> groups;
    std::size_t changes = 0;
    for (std::string_view& rest : row_rests) {
      const auto label = labels.find(TakeWord(rest));
      if (label == labels.end()) continue;
      if (!groups.empty() && groups.back() != label->second) ++changes;
      groups.push_back(label->second);
    }
    if (groups.size() < rows.size() || changes <= most_changes) continue;
    most_changes = changes;
    best = std::move(groups);
  }
  if (best.empty()) return;
  std::map<std::size_t, std::vector<Row>> by_group;
  for (std::size_t index = 0; index < rows.size(); ++index)
    by_group[best[index]].push_back(std::move(rows[index]));
  rows.clear();
  for (auto& [group, members] : by_group) std::ranges::move(members, std::back_inserter(rows));
}

// `2> log` writes UTF-16 in Windows PowerShell. Empty without its mark. Half a pair is left out.
std::string FromUtf16(std::string_view bytes) {
  const int high = bytes.starts_with("\xFF\xFE") ? 1 : 0;
  if (high == 0 && !bytes.starts_with("\xFE\xFF")) return "";
  std::string text;
  char32_t last = 0;
  for (std::size_t at = 2; at + 1 < bytes.size(); at += 2) {
    const char32_t unit = (bytes[at + high] & 0xFF) << 8 | (bytes[at + 1 - high] & 0xFF);
    if (unit >> 11 != 0x1B) AppendCharacter(text, unit);
    if (unit >> 10 == 0x37 && last >> 10 == 0x36)
      AppendCharacter(text, 0x10000 + ((last & 0x3FF) << 10 | (unit & 0x3FF)));
    last = unit;
  }
  return text;
}

}  // namespace

Log ParseLog(std::string_view bytes) {
  const std::string decoded = FromUtf16(bytes);
  std::string_view text = decoded.empty() ? bytes : decoded;
  // A lone CR ends a line only where nothing else does. Elsewhere it redraws a progress bar.
  const char newline = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  Log log;
  Prefixes prefixes;
  std::vector<Row> bare_rows;  // as `cut -d: -f2` leaves them
  for (std::uint32_t number = 1; !text.empty(); ++number) {
    const std::size_t length = std::min(text.find(newline), text.size());
    const std::string line = Plain(Unquoted(text.substr(0, length)));
    text.remove_prefix(std::min(length + 1, text.size()));

    std::size_t marker = line.find(kMarker);
    if (marker == std::string::npos) {
      if (auto row = ParseRow(line, number)) bare_rows.push_back(*std::move(row));
    }
    constexpr std::size_t kMaxPrefix = 200;
    const std::string prefix =
        marker == std::string::npos ? "" : line.substr(0, std::min(marker, kMaxPrefix));
    while (marker != std::string::npos) {
      const std::size_t start = marker + kMarker.size();
      marker = line.find(kMarker, start);
      ParseMarkedRow(std::string_view(line).substr(start, marker - start), number, log);
    }
    prefixes.headers.resize(log.headers.size(), prefix);
    prefixes.rows.resize(log.rows.size(), prefix);
  }
  if (log.headers.size() > 1 && !log.rows.empty()) GroupByLabel(prefixes, log.rows);
  if (log.rows.empty()) log.rows = std::move(bare_rows);
  return log;
}

}  // namespace plugcheck::importtime
