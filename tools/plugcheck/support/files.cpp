#include "plugcheck/support/files.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>

#include "base/text.hpp"
#include "platform/file.hpp"
#include "plugcheck/platform/folders.hpp"
#include "plugcheck/platform/streams.hpp"
#include "plugcheck/support/failure.hpp"

namespace plugcheck {
namespace {

[[noreturn]] void FailToRead(const std::string& path, const std::string& cause) {
  throw Failure("cannot read " + path + ": " + cause);
}

[[noreturn]] void FailAsTooLarge(const std::string& path, std::size_t max_bytes) {
  FailToRead(path, "it is larger than the limit of " + std::to_string(max_bytes) + " bytes");
}

std::string ReadAll(std::FILE* stream, const std::string& path, std::size_t max_bytes) {
  std::string bytes;
  for (std::size_t size = 0; size <= max_bytes;) {
    bytes.resize(std::min(std::max<std::size_t>(2 * size, 1 << 16), max_bytes + 1));
    size += std::fread(bytes.data() + size, 1, bytes.size() - size, stream);
    if (std::ferror(stream) != 0) FailToRead(path, lazyplug::base::ErrnoText(errno));
    if (size == bytes.size()) continue;
    bytes.resize(size);
    return bytes;
  }
  FailAsTooLarge(path, max_bytes);
}

std::string ReadAll(const lazyplug::platform::File& file, const std::string& path, std::size_t max_bytes) {
  if (!file.ok()) FailToRead(path, file.WhyNot());
  if (file.size() > max_bytes) FailAsTooLarge(path, max_bytes);
  std::string bytes(file.size(), '\0');
  if (!file.ReadAt(0, bytes.data(), bytes.size()))
    FailToRead(path, "it shrank meanwhile, or its disk has a fault; run the command again");
  return bytes;
}

}  // namespace

std::string ReadFile(const std::string& path, std::size_t max_bytes) {
  return ReadAll(lazyplug::platform::File(path), path, max_bytes);
}

std::optional<std::string> ReadIfPresent(const std::string& path) {
  const lazyplug::platform::File file(path);
  if (!file.ok() && file.missing()) return std::nullopt;
  return ReadAll(file, path, kMaxFileBytes);
}

std::string ReadStream(const std::string& path, std::size_t max_bytes) {
  if (path == "-") return ReadAll(stdin, "standard input", max_bytes);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(platform::OpenForReading(path), std::fclose);
  if (!file) FailToRead(path, lazyplug::base::ErrnoText(errno));
  return ReadAll(file.get(), path, max_bytes);
}

std::vector<std::string> NamesIn(const std::string& folder, std::error_code& error) {
  std::vector<std::string> names;
  error = platform::ListFolder(folder, [&](const auto& entry) { names.emplace_back(entry.name); });
  std::ranges::sort(names);
  return names;
}

}  // namespace plugcheck
