#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

namespace plugcheck {

inline constexpr std::size_t kMaxFileBytes = std::size_t{256} << 20;

// The bytes of a regular file. Never blocks on a FIFO or a device. Throws Failure.
std::string ReadFile(const std::string& path, std::size_t max_bytes = kMaxFileBytes);

// The same, but nothing if there is no file.
std::optional<std::string> ReadIfPresent(const std::string& path);

// The same, for input that may also be a pipe, or "-" for standard input.
std::string ReadStream(const std::string& path, std::size_t max_bytes = kMaxFileBytes);

// Sorted.
std::vector<std::string> NamesIn(const std::string& folder, std::error_code& error);

}  // namespace plugcheck
