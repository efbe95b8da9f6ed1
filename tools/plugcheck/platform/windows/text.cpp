#include "plugcheck/platform/text.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>

#include "platform/windows/wide.hpp"

namespace plugcheck::platform {
namespace {

constexpr UINT kAscii = 20127;

std::optional<UINT> CodePageOf(std::string_view name) {
  constexpr std::pair<std::string_view, UINT> kNamed[] = {
      {"ascii", kAscii}, {"us-ascii", kAscii}, {"big5", 950},      {"euc-jp", 20932},     {"eucjp", 20932},
      {"euc-kr", 949},   {"euckr", 949},       {"gb18030", 54936}, {"gb2312", 936},       {"gbk", 936},
      {"koi8-r", 20866}, {"koi8-u", 21866},    {"latin1", 28591},  {"latin2", 28592},     {"latin5", 28599},
      {"latin9", 28605}, {"macintosh", 10000}, {"tis-620", 874},   {"iso-2022-jp", 50220}};
  constexpr std::pair<std::string_view, UINT> kNumbered[] = {
      {"cp", 0}, {"windows-", 0}, {"iso-8859-", 28590}, {"iso8859-", 28590}};
  for (const auto& [known, page] : kNamed) {
    if (name == known && ::IsValidCodePage(page)) return page;
  }
  for (const auto& [prefix, first] : kNumbered) {
    UINT number = 0;
    if (name.starts_with(prefix) &&
        std::from_chars(name.data() + prefix.size(), name.data() + name.size(), number).ptr ==
            name.data() + name.size() &&
        ::IsValidCodePage(first + number))
      return first + number;
  }
  return std::nullopt;
}

std::optional<std::wstring> Widened(std::string_view bytes, UINT page) {
  if (bytes.empty()) return L"";
  // For ASCII, Windows would drop the high bit.
  if (page == kAscii && std::ranges::any_of(bytes, [](char c) { return (c & 0x80) != 0; }))
    return std::nullopt;
  const DWORD flags = page / 10 == 5022 ? 0 : MB_ERR_INVALID_CHARS;  // those of ISO 2022 take none
  std::wstring text(bytes.size(), L'\0');
  text.resize(::MultiByteToWideChar(page, flags, bytes.data(), bytes.size(), text.data(), text.size()));
  return text.empty() ? std::nullopt : std::optional(text);
}

}  // namespace

// Windows does not say where the fault is, so this finds its line.
Conversion Decode(std::string_view input, const std::string& encoding, std::string& output) {
  const std::optional<UINT> page = CodePageOf(encoding);
  if (!page) return Conversion::kUnknownEncoding;
  while (!input.empty()) {
    const std::string_view line = input.substr(0, std::min(input.find('\n'), input.size()) + 1);
    const std::optional<std::wstring> text = Widened(line, *page);
    if (!text) return Conversion::kBadInput;
    output += lazyplug::platform::windows::Narrow(*text);
    input.remove_prefix(line.size());
  }
  return Conversion::kDone;
}

Conversion Encode(std::string_view input, const std::string& encoding, std::string& output) {
  const std::optional<UINT> page = CodePageOf(encoding);
  if (!page) return Conversion::kUnknownEncoding;
  const std::wstring text = lazyplug::platform::windows::Wide(input);
  std::string bytes(8 * text.size(), '\0');
  bytes.resize(::WideCharToMultiByte(*page, 0, text.data(), text.size(), bytes.data(), bytes.size(), nullptr,
                                     nullptr));
  if (Widened(bytes, *page) != text) return Conversion::kBadInput;  // it puts a likeness for what is lacking
  output += bytes;
  return Conversion::kDone;
}

std::size_t CharacterWidth(char32_t character) {
  if (character > 0xFFFF) return character >= 0x1F300 && character < 0x40000 ? 2 : 1;  // emoji and ideographs
  constexpr std::pair<char32_t, char32_t> kWide[] = {{0x1100, 0x115F}, {0x2E80, 0xA4CF}, {0xAC00, 0xD7A3},
                                                     {0xF900, 0xFAFF}, {0xFE30, 0xFE6F}, {0xFF00, 0xFF60}};
  const auto unit = static_cast<wchar_t>(character);
  WORD type = 0;
  ::GetStringTypeW(CT_CTYPE3, &unit, 1, &type);
  if ((type & (C3_NONSPACING | C3_ALPHA)) == C3_NONSPACING) return 0;
  const auto holds = [&](const auto& range) { return range.first <= character && character <= range.second; };
  return std::ranges::any_of(kWide, holds) ? 2 : 1;
}

}  // namespace plugcheck::platform
