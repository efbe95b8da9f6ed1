#include "manifest/prescan.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace lazyplug::manifest {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

Position PositionAt(std::string_view text, size_t offset) {
  Position position{1, 1};
  for (const char c : text.substr(0, offset)) {
    if (c == '\n') {
      position = {position.line + 1, 1};
    } else if ((c & 0xC0) != 0x80) {
      ++position.column;
    }
  }
  return position;
}

// Most manifests are ASCII and have fewer brackets and dots in all than may nest, wherever these stand.
// Counting has no branches, and in blocks of a fixed size the compiler does it with vectors.
bool IsPlainlyShallow(std::string_view text) {
  constexpr size_t kBlock = 64;
  size_t brackets = 0, dots = 0, unusual = 0;
  for (size_t at = 0; at < text.size(); at += kBlock) {
    std::array<char, kBlock> block;
    block.fill(' ');
    text.copy(block.data(), kBlock, at);
    uint8_t block_brackets = 0, block_dots = 0, block_unusual = 0;
    for (const char c : block) {
      block_brackets += (c | 0x20) == '{';  // or '['
      block_dots += c == '.';
      block_unusual += static_cast<signed char>(c) <= 0;
    }
    brackets += block_brackets;
    dots += block_dots;
    unusual += block_unusual;
  }
  return unusual == 0 && brackets <= kMaxBracketDepth && dots <= kMaxKeyDots;
}

std::optional<Diagnostic> CheckEncoding(std::string_view text) {
  const bool half_zero = text.size() >= 4 && ((text[0] == 0 && text[2] == 0 && text[3] != 0) ||
                                              (text[1] == 0 && text[3] == 0 && text[0] != 0));
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") ||
      text.starts_with(std::string_view("\0\0\xFE\xFF", 4)) || half_zero) {
    return Diagnostic{
        Diagnostic::Kind::kSyntax, {1, 1}, "the file is in UTF-16 or UTF-32", "save it as UTF-8"};
  }
  for (size_t at = 0; at < text.size();) {
    const size_t length = base::Utf8Length(text.substr(at));
    if (length == 0) {
      return Diagnostic{Diagnostic::Kind::kSyntax, PositionAt(text, at),
                        "the file is not in UTF-8; it may be in Latin-1 or Windows-1252", "save it as UTF-8"};
    }
    at += length;
  }
  return std::nullopt;
}

// The offset just past the string that opens at `at`. A one-line string ends with its line at the latest.
size_t SkipString(std::string_view text, size_t at) {
  const char quote = text[at];
  auto triple = [&](size_t i) { return i + 2 < text.size() && text[i + 1] == quote && text[i + 2] == quote; };
  const bool multiline = triple(at);
  for (at += multiline ? 3 : 1; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '\\' && quote == '"') {
      ++at;
    } else if (c == quote && (!multiline || triple(at))) {
      return multiline ? std::min(text.find_first_not_of(quote, at), text.size()) : at + 1;
    } else if (c == '\n' && !multiline) {
      return at;
    }
  }
  return text.size();
}

// toml++ has undefined behaviour on some of these, and TOML 1.0 allows none outside strings and comments.
Diagnostic StrayCharacter(std::string_view text, size_t at) {
  const std::string_view character = text.substr(at, base::Utf8Length(text.substr(at)));
  Diagnostic found{Diagnostic::Kind::kSyntax, PositionAt(text, at),
                   base::Cat("the character ", base::Quote(character), " stands outside a string"),
                   "remove it, or put the key or the value in quotes"};
  if (character == "“" || character == "”" || character == "‘" || character == "’" || character == "„") {
    found.message = base::Cat("the curly quote ", character, " cannot open or close a string");
    found.help = "use straight quotes: \"";
  } else if (character == "\xC2\xA0") {
    found.message = "a non-breaking space stands outside a string";
    found.help = "replace it with an ordinary space";
  } else if (character == kByteOrderMark || character == "\u200B") {
    found.message = base::Cat("the invisible character ", character == kByteOrderMark ? "U+FEFF" : "U+200B",
                              " stands outside a string");
    found.help = "remove it";
  }
  return found;
}

}  // namespace

Diagnostic TooLarge(size_t size) {
  return {Diagnostic::Kind::kLimit,
          {1, 1},
          base::Cat("the file has ", size, " bytes; the limit is ", kMaxManifestBytes),
          "keep bulk data in a file of its own, and name that file in [metadata]"};
}

std::optional<Diagnostic> Prescan(std::string_view text) {
  if (text.size() > kMaxManifestBytes) return TooLarge(text.size());
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (IsPlainlyShallow(text)) return std::nullopt;
  if (std::optional<Diagnostic> wrong = CheckEncoding(text)) return wrong;

  // `dots` is what the keys around this place add to the nesting; each bracket remembers it.
  std::array<size_t, kMaxBracketDepth + 1> outer_dots;
  outer_dots[0] = 0;
  size_t depth = 0;
  size_t dots = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    switch (const char c = text[at]) {
      case '#':
        at = std::min(text.find('\n', at), text.size()) - 1;
        break;
      case '"':
      case '\'':
        at = SkipString(text, at) - 1;
        break;
      case '[':
      case '{':
        if (depth == kMaxBracketDepth) {
          return Diagnostic{Diagnostic::Kind::kLimit, PositionAt(text, at),
                            base::Cat("brackets nest more than ", kMaxBracketDepth, " deep"),
                            "flatten the data, or close the brackets that were left open"};
        }
        outer_dots[++depth] = dots;
        break;
      case ']':
      case '}':
        if (depth > 0) --depth;
        break;
      case ',':
      case '\n':
        dots = outer_dots[depth];
        break;
      case '.':
        if (++dots > kMaxKeyDots) {
          return Diagnostic{Diagnostic::Kind::kLimit, PositionAt(text, at),
                            base::Cat("keys nest through more than ", kMaxKeyDots, " dots"),
                            "flatten the data"};
        }
        break;
      default:
        if ((c & 0x80) != 0) return StrayCharacter(text, at);
    }
  }
  return std::nullopt;
}

}  // namespace lazyplug::manifest
