#include "plugcheck/python/syntax/source.hpp"
#include "plugcheck/platform/text.hpp"

#include <algorithm>
#include <cctype>

#include <utility>

namespace plugcheck::python {
namespace {

using platform::Conversion;

constexpr std::string_view kBom = "\xEF\xBB\xBF";

// The name in a comment such as "# -*- coding: latin-1 -*-" on one of the first two lines (PEP 263).
std::string_view DeclaredEncoding(std::string_view text) {
  for (int i = 0; i < 2 && !text.empty(); ++i) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(std::min<std::size_t>(text.starts_with("\r\n") ? 2 : 1, text.size()));
    const std::size_t first = line.find_first_not_of(" \t\f");
    if (first == std::string_view::npos) continue;
    if (line[first] != '#') break;
    for (std::size_t at = line.find("coding"); at != std::string_view::npos;
         at = line.find("coding", at + 1)) {
      std::string_view rest = line.substr(at + 6);
      if (!rest.starts_with(':') && !rest.starts_with('=')) continue;
      rest.remove_prefix(std::min(rest.find_first_not_of(" \t", 1), rest.size()));
      const auto end = std::ranges::find_if_not(
          rest, [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.'; });
      if (end != rest.begin()) return {rest.begin(), end};
    }
  }
  return {};
}

// Python's name of an encoding as iconv spells it; empty for UTF-8.
std::string IconvName(std::string_view declared) {
  std::string name;
  for (const unsigned char c : declared) name += c == '_' ? '-' : static_cast<char>(std::tolower(c));
  const auto is = [&](const std::string& family) { return name == family || name.starts_with(family + "-"); };
  if (name.empty() || is("utf-8") || is("utf8") || name == "u8" || name == "utf") return {};
  if (is("latin-1") || is("iso-latin-1") || is("iso-8859-1") || name == "latin") return "iso-8859-1";
  if (name.starts_with("latin-")) return name.erase(5, 1);
  if (name == "mac-roman" || name == "macroman") return "macintosh";
  if (name == "shiftjis" || name == "shift-jis" || name == "sjis") return "cp932";  // keeps the backslash
  if (name.starts_with("iso2022-")) return name.insert(3, "-");
  return name;
}

}  // namespace

std::optional<SyntaxError> DecodeSource(std::string bytes, Source& source) {
  source = {};

  source.has_bom = bytes.starts_with(kBom);
  if (source.has_bom) bytes.erase(0, kBom.size());
  const std::string declared(DeclaredEncoding(bytes));
  source.encoding = IconvName(declared);
  if (source.encoding.empty()) {
    source.text = std::move(bytes);
  } else if (source.has_bom) {
    return SyntaxError{0,
                       "the file starts with a UTF-8 byte order mark but declares the encoding " + declared};
  } else if (const Conversion result = platform::Decode(bytes, source.encoding, source.text);
             result == Conversion::kUnknownEncoding) {
    return SyntaxError{0, "unknown encoding " + declared + "; save the file as UTF-8"};
  } else if (result == Conversion::kBadInput) {
    return SyntaxError{static_cast<std::uint32_t>(source.text.size()),
                       "the text is not valid " + declared + "; correct the coding line"};
  }
  if (const std::size_t at = source.text.find('\0'); at != std::string::npos) {
    return SyntaxError{static_cast<std::uint32_t>(at),
                       "source code cannot contain null bytes; if the file is UTF-16, save it as UTF-8"};
  }
  return std::nullopt;
}

std::optional<std::string> EncodeSource(std::string_view text, const Source& like) {
  std::string bytes(like.has_bom ? kBom : "");
  if (like.encoding.empty()) return bytes.append(text);
  if (platform::Encode(text, like.encoding, bytes) != Conversion::kDone) return std::nullopt;
  return bytes;
}

}  // namespace plugcheck::python
