// std::from_chars for a double, which Apple's libc++ lacks before macOS 26.
#pragma once

#include <charconv>
#include <version>
#ifndef __cpp_lib_to_chars
#include <cmath>
#include <locale>
#include <sstream>
#include <string>
#endif

namespace lazyplug::base {

inline std::from_chars_result FromChars(const char* first, const char* last, double& number) {
#ifdef __cpp_lib_to_chars
  return std::from_chars(first, last, number);
#else
  std::string text(first, last);
  text = text.substr(0, text.find_first_not_of("0123456789.eE+-"));
  std::istringstream stream(text);
  stream.imbue(std::locale::classic());
  double read = 0;
  stream >> read;
  const bool sound =
      !stream.fail() || std::fpclassify(read) == FP_SUBNORMAL;  // a stream calls that out of range
  if (!sound || !stream.eof() || text.starts_with('+')) return {first, std::errc::invalid_argument};
  number = read;
  return {first + text.size(), std::errc()};
#endif
}

template <class Integer>
std::from_chars_result FromChars(const char* first, const char* last, Integer& number) {
  return std::from_chars(first, last, number);
}

}  // namespace lazyplug::base
