#include "plugcheck/support/text.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace plugcheck {

char32_t TakeCharacter(std::string_view& text) {
  const std::size_t length = lazyplug::base::Utf8Length(text);
  char32_t character =
      length == 0 ? kReplacementCharacter : text.front() & (length == 1 ? 0x7F : 0x7F >> length);
  for (std::size_t i = 1; i < length; ++i) character = character << 6 | (text[i] & 0x3F);
  text.remove_prefix(std::max<std::size_t>(length, 1));
  return character;
}

void AppendCharacter(std::string& text, char32_t character) {
  const int tail = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
  constexpr char32_t kLead[] = {0, 0xC0, 0xE0, 0xF0};
  text += static_cast<char>(kLead[tail] | character >> (6 * tail));
  for (int i = tail - 1; i >= 0; --i) text += static_cast<char>(0x80 | (character >> (6 * i) & 0x3F));
}

std::string_view TakeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

std::string Replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string replaced;
  for (std::size_t at; (at = text.find(from)) != std::string_view::npos; text.remove_prefix(at + from.size()))
    replaced.append(text, 0, at).append(to);
  return replaced.append(text);
}

std::string Join(const std::vector<std::string>& parts, std::string_view separator) {
  return lazyplug::base::Join(parts, separator);
}

std::string Enumerate(const std::vector<std::string>& items, std::size_t limit) {
  const std::size_t shown = std::min(items.size(), limit);
  std::string text;
  for (std::size_t i = 0; i < shown; ++i) {
    text.append(i == 0 ? "" : i + 1 == items.size() ? " and " : ", ").append(items[i]);
  }
  if (shown < items.size()) text += " and " + std::to_string(items.size() - shown) + " more";
  return text;
}

std::string Count(std::size_t count, std::string_view noun, std::string_view plural) {
  std::string text = std::to_string(count) + " ";
  if (count == 1) return text.append(noun);
  return plural.empty() ? text.append(noun).append("s") : text.append(plural);
}

std::string Quoted(std::string_view text) { return lazyplug::base::Quote(text); }

}  // namespace plugcheck
