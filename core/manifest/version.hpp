// Semantic versions, and ranges with Cargo's rules. Both point into the text that they were parsed from.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

namespace lazyplug::manifest {

struct Version {
  uint64_t major = 0;
  uint64_t minor = 0;
  uint64_t patch = 0;
  std::string_view prerelease;  // build metadata is dropped: it plays no part in comparisons

  std::strong_ordering operator<=>(const Version& other) const;
  bool operator==(const Version& other) const = default;
};

// On failure, `why` says what is wrong.
std::optional<Version> ParseVersion(std::string_view text, std::string_view* why = nullptr);

// Why a range is malformed, or nothing.
std::string_view CheckRange(std::string_view range);

// False if either is malformed. As in Cargo, a pre-release fits only a range that names a pre-release of the
// same three numbers; so not even "*".
bool InRange(std::string_view version, std::string_view range);

}  // namespace lazyplug::manifest
