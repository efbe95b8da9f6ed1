// Not public. Windows' paths, which are UTF-16, to and from the UTF-8 in which they cross. A file's name may
// hold half a surrogate pair; that takes three bytes, as in Python's os.fsencode.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace lazyplug::detail {

template <class Utf16>
std::string ToUtf8(const Utf16& units) {
  std::string bytes;
  for (size_t i = 0; i < units.size(); ++i) {
    auto code = static_cast<uint32_t>(units[i]);
    const auto next = static_cast<uint32_t>(i + 1 < units.size() ? units[i + 1] : 0);
    if ((code & 0xfc00) == 0xd800 && (next & 0xfc00) == 0xdc00) {
      code = 0x10000 + ((code & 0x3ff) << 10 | (next & 0x3ff));
      ++i;
    }
    constexpr uint32_t kLeads[] = {0, 0xc0, 0xe0, 0xf0};
    uint32_t trailing = code < 0x80 ? 0U : code < 0x800 ? 1U : code < 0x10000 ? 2U : 3U;
    bytes += static_cast<char>(kLeads[trailing] | code >> (6 * trailing));
    while (trailing-- > 0) bytes += static_cast<char>(0x80 | (code >> (6 * trailing) & 0x3f));
  }
  return bytes;
}

// Nothing if ToUtf8 could not have made these bytes.
template <class Utf16>
std::optional<Utf16> FromUtf8(std::string_view bytes) {
  using Unit = typename Utf16::value_type;
  Utf16 units;
  for (size_t i = 0; i < bytes.size();) {
    uint32_t code = static_cast<uint8_t>(bytes[i++]);
    uint32_t trailing = code < 0x80 ? 0U : code < 0xe0 ? 1U : code < 0xf0 ? 2U : 3U;
    if (trailing > 0) code &= 0x3fU >> trailing;
    for (; trailing > 0 && i < bytes.size(); --trailing)
      code = code << 6 | (static_cast<uint8_t>(bytes[i++]) & 0x3fU);
    if (code >= 0x10000) {
      units += static_cast<Unit>(0xd800 + ((code - 0x10000) >> 10));
      code = 0xdc00 | (code & 0x3ff);
    }
    units += static_cast<Unit>(code);
  }
  if (ToUtf8(units) != bytes) return std::nullopt;
  return units;
}

}  // namespace lazyplug::detail
