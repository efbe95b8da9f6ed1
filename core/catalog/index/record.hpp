// What the index holds. Under "NAME.toml": a Record. Under "/" and an interface's id: its providers' names.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "catalog/entry.hpp"
#include "catalog/index/bytes.hpp"
#include "catalog/index/keyed_file.hpp"
#include "platform/file.hpp"

namespace lazyplug::catalog {

inline constexpr char kIndexFile[] = "lazyplug.index";

// A record holds what the reader made of a file, so an index is good for one version of the reader alone.
uint64_t IndexEdition();
std::optional<KeyedFile> OpenIndex(const std::string& directory, bool whole);
std::string ProvidersKey(std::string_view id);

inline constexpr int64_t kSecond = 1'000'000'000;

// Whether any change from the time `settled_ns` on would give the file another stamp.
inline bool IsSettled(const platform::Stamp& stamp, int64_t settled_ns) {
  // Images with reproducible content give every file the same time in 1970, and predictable inodes.
  return stamp.changed_ns < settled_ns && stamp.changed_ns > 365 * 86400 * kSecond;
}

inline int64_t NowForStamps() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

// The same, for a stamp that was taken after `now_ns`.
inline bool IsReliable(const platform::Stamp& stamp, int64_t now_ns) {
  // A file system's clock ticks every 10 ms at most, unless it counts whole seconds.
  const bool coarse = stamp.changed_ns % kSecond == 0;
  return IsSettled(stamp, now_ns - (coarse ? 4 * kSecond : kSecond / 50));
}

// One file's entry, taken apart only as far as a question needs.
class Record {
 public:
  // With no stamp, the file is known by its content alone.
  static std::string Encode(const Entry& entry, const std::optional<platform::Stamp>& stamp,
                            uint64_t content_hash);
  // The same from its text, which stays unparsed until Decode if that can wait.
  static std::string EncodeText(std::string_view text, std::string_view name,
                                const std::optional<platform::Stamp>& stamp, uint64_t content_hash);
  // The same file under another stamp, or as `entry` if that is its parsed form.
  std::string WithStamp(const platform::Stamp& stamp) const;
  std::string WithEntry(const Entry& entry) const;

  Record() = default;
  // It points into `bytes`.
  explicit Record(std::string_view bytes);

  bool is_manifest() const { return form_ != kOtherFile; }
  bool is_text() const { return form_ == kText; }
  uint64_t content_hash() const { return content_hash_; }
  bool HasStamp(const platform::Stamp& stamp) const;
  // The ids that it provides, as strings to read in turn. While it is text, there may be more, and repeats.
  ByteReader provided() const { return ByteReader(provided_); }

  Entry Decode(std::string_view directory, std::string_view name) const;

 private:
  enum Form : uint8_t { kOtherFile, kParsed, kText };

  std::string Bytes() const;

  std::string_view stamp_;
  std::string_view provided_;
  std::string_view body_;
  uint64_t content_hash_ = 0;
  uint64_t form_ = kOtherFile;
};

}  // namespace lazyplug::catalog
