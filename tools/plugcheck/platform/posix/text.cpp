#include "plugcheck/platform/text.hpp"

#include <fnmatch.h>
#include <iconv.h>

#include <clocale>
#include <cwchar>

namespace plugcheck::platform {
namespace {

Conversion Convert(std::string_view input, const char* from, const char* to, std::string& output) {
  iconv_t converter = iconv_open(to, from);
  if (converter == reinterpret_cast<iconv_t>(-1)) return Conversion::kUnknownEncoding;
  char* in = const_cast<char*>(input.data());
  std::size_t in_left = input.size();
  std::string buffer(4 * input.size() + 8, '\0');
  char* out = buffer.data();
  std::size_t out_left = buffer.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv(converter, nullptr, nullptr, &out, &out_left);  // ends the shift state
  iconv_close(converter);
  output.append(buffer.data(), out);
  return in_left == 0 ? Conversion::kDone : Conversion::kBadInput;
}

locale_t Utf8Locale() {
  const locale_t locale = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  return locale != nullptr ? locale : ::newlocale(LC_CTYPE_MASK, "en_US.UTF-8", nullptr);
}

}  // namespace

Conversion Decode(std::string_view input, const std::string& encoding, std::string& output) {
  return Convert(input, encoding.c_str(), "utf-8", output);
}

Conversion Encode(std::string_view input, const std::string& encoding, std::string& output) {
  return Convert(input, "utf-8", encoding.c_str(), output);
}

std::size_t CharacterWidth(char32_t character) {
  static const locale_t utf8 = Utf8Locale();
  const locale_t previous = ::uselocale(utf8);
  const int width = ::wcwidth(static_cast<wchar_t>(character));
  ::uselocale(previous);
  return width < 0 ? 1 : width;
}

bool MatchesGlob(const std::string& text, const std::string& glob) {
  return ::fnmatch(glob.c_str(), text.c_str(), 0) == 0;
}

}  // namespace plugcheck::platform
