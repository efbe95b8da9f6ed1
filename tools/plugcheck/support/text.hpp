#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace plugcheck {

inline constexpr char32_t kReplacementCharacter = 0xFFFD;

// Removes the first character of non-empty UTF-8 text and returns it. A stray byte is kReplacementCharacter.
char32_t TakeCharacter(std::string_view& text);
void AppendCharacter(std::string& text, char32_t character);

// The first line, without its newline, which is removed from `text`.
std::string_view TakeLine(std::string_view& text);

std::string Replaced(std::string_view text, std::string_view from, std::string_view to);
std::string Join(const std::vector<std::string>& parts, std::string_view separator);

// "a, b and c"; past `limit` items, "a, b and 7 more".
std::string Enumerate(const std::vector<std::string>& items, std::size_t limit = 8);

// "1 plugin", "2 plugins". The plural is the noun plus "s" unless it is given.
std::string Count(std::size_t count, std::string_view noun, std::string_view plural = {});

// 'text', as names are quoted in messages.
std::string Quoted(std::string_view text);

}  // namespace plugcheck
