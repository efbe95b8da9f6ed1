#include "plugcheck/support/terminal.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "plugcheck/platform/streams.hpp"
#include "plugcheck/platform/text.hpp"
#include "plugcheck/support/escape.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck {
namespace {

bool& ColorEnabled() {
  static bool enabled = [] {
    const char* no_color = std::getenv("NO_COLOR");
    const char* terminal = std::getenv("TERM");
    return platform::IsTerminal(stdout) && (no_color == nullptr || *no_color == '\0') &&
           (terminal == nullptr || std::string_view(terminal) != "dumb");
  }();
  return enabled;
}

}  // namespace

void Print(std::string_view text) { platform::Write(stdout, text); }

void PrintAside(std::string_view text) {
  platform::Write(stderr, text);
  std::fflush(stderr);
}

void Warn(std::string_view text) { PrintAside("plugcheck: warning: " + Printable(text) + "\n"); }

void SetColor(bool enabled) { ColorEnabled() = enabled; }

std::string Styled(Style style, std::string_view text) {
  if (!ColorEnabled()) return std::string(text);
  constexpr const char* kCodes[] = {"1", "2", "1;31", "1;33", "1;32", "1;34", "1;36"};
  return std::string("\033[").append(kCodes[static_cast<int>(style)]).append("m").append(text) + "\033[0m";
}

std::size_t DisplayWidth(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const char32_t character = TakeCharacter(text);
    width += character < 0x300 ? 1 : platform::CharacterWidth(character);
  }
  return width;
}

std::string FormatTable(std::vector<std::vector<std::string>> rows) {
  std::vector<std::size_t> widths;
  for (auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i] = Printable(row[i]);
      widths[i] = std::max(widths[i], DisplayWidth(row[i]));
    }
  }
  std::string table;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      line.append(row[i]).append(widths[i] - DisplayWidth(row[i]) + 2, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    table.append(table.empty() ? Styled(Style::kBold, line) : line).push_back('\n');
  }
  return table;
}

}  // namespace plugcheck
