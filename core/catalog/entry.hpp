#pragma once

#include <lazyplug/plugin.h>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "manifest/reader.hpp"
#include "platform/file.hpp"

namespace lazyplug::catalog {

inline constexpr std::string_view kManifestSuffix = ".toml";

// The next NAME.toml; null at the end. Hidden files are passed over: editors and archivers leave them behind.
const char* NextManifest(platform::Directory& directory);

inline std::string_view PluginNameOf(std::string_view file) {
  return file.substr(0, file.size() - kManifestSuffix.size());
}

// One plugin of a catalog, broken or not.
struct Entry : manifest::Reading {
  const lazyplug_plugin* (*builtin)() = nullptr;
  bool is_host = false;
  bool unread = false;  // a broken stand-in for whatever a shortage kept from being read
  // From a trusted index: the hash that the file's content must have before its library may load.
  std::optional<uint64_t> unchecked_hash;

  // For a device's library, which loads as a plugin of its own: the plugin that it is part of, and the
  // device.
  const Entry* whole = nullptr;
  std::string device{};

  const std::string& name() const { return manifest.name; }
  // "float8", or "float8:cuda".
  std::string label() const { return device.empty() ? name() : name() + ":" + device; }
};

// A manifest file's content, or the diagnostic that takes its place.
struct ManifestText {
  explicit ManifestText(const platform::File& file);

  std::string text;
  std::optional<manifest::Diagnostic> refusal;
};

// `path` is absolute and ends in NAME.toml.
Entry ParseEntry(const ManifestText& content, std::string path);
Entry ReadEntry(std::string path);

// Tells one manifest from another of its name: by its directory, and the hash of its text.
uint64_t Fingerprint(std::string_view directory, uint64_t content_hash);

// The application, as a plugin that others may require.
Entry HostEntry(std::string name, std::string version);

// `remedy`, and the manifest's first unknown key: a misspelt key is often why another one is missing.
std::string WithUnknownKey(const Entry& entry, std::string remedy);

// "file:line", or "file" with no position.
std::string Place(const Entry& entry, Position position);

}  // namespace lazyplug::catalog
