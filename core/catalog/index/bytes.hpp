// The index's encoding: varints, and strings with their length first.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lazyplug::catalog {

// The same in every process, unlike Abseil's.
uint64_t HashBytes(std::string_view bytes, uint64_t seed = 0);

class ByteWriter {
 public:
  void Number(uint64_t number) {
    for (; number >= 0x80; number >>= 7) bytes_ += static_cast<char>(number | 0x80);
    bytes_ += static_cast<char>(number);
  }
  void String(std::string_view text) {
    Number(text.size());
    bytes_ += text;
  }
  std::string& bytes() { return bytes_; }

 private:
  std::string bytes_;
};

// Past the end it gives zeros and empty strings, and stops being ok.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  uint64_t Number() {
    uint64_t number = 0;
    for (int shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<unsigned char>(rest_[0]);
      rest_.remove_prefix(1);
      number |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return number;
    }
    return Fail();
  }
  // A number of things that take at least one byte each, so that damage cannot ask for a huge allocation.
  size_t Count() {
    const uint64_t count = Number();
    return count <= rest_.size() ? count : Fail();
  }
  std::string_view String() {
    const size_t size = Count();
    const std::string_view text = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return text;
  }

  bool ok() const { return ok_; }
  std::string_view rest() const { return rest_; }
  uint64_t Fail() {
    ok_ = false;
    rest_ = {};
    return 0;
  }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace lazyplug::catalog
