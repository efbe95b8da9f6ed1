// A plugin directory of a test's own.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <lazyplug/registry.hpp>
#include <mutex>
#include <set>
#include <sstream>
#include <string>
#include <vector>

namespace lazyplug::test {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

inline std::string Slurp(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

inline std::string Replace(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

inline std::string ManifestOf(const std::string& name, const std::string& rest = "",
                              const std::string& version = "1.0.0") {
  return "[plugin]\nname = \"" + name + "\"\nversion = \"" + version + "\"\n" + rest;
}

// Sets an environment variable for a scope.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) { setenv(name, value.c_str(), 1); }
  ~ScopedVariable() { unsetenv(name_); }

 private:
  const char* name_;
};

class Sandbox : public testing::Test {
 protected:
  Sandbox() {
    std::string pattern = (fs::canonical(fs::temp_directory_path()) / "lazyplug tést XXXXXX").string();
    dir_ = mkdtemp(pattern.data());
  }
  ~Sandbox() override { fs::remove_all(dir_); }

  // By rename, as an installer would.
  void Write(const fs::path& name, const std::string& content) const {
    fs::create_directories((dir_ / name).parent_path());
    std::ofstream(dir_ / "draft", std::ios::binary) << content;
    fs::rename(dir_ / "draft", dir_ / name);
  }

  static std::string Fixture(const std::string& file) { return Slurp(fs::path(FIXTURE_DIR) / file); }

  void Install(const Names& fixtures) const {
    for (const std::string& name : fixtures) {
      Write(name + ".toml", Fixture(name + ".toml"));
      const std::string library = "lib" + name + ".so";
      if (fs::exists(fs::path(FIXTURE_DIR) / library)) Write(library, Fixture(library));
    }
  }

  Registry Open(Options options = {}) {
    if (options.paths.empty()) options.paths = {dir_};
    if (options.worker.empty()) options.worker = WORKER;
    if (const char* isolated = std::getenv("TEST_ISOLATED")) options.isolated = {isolated};
    if (!options.log) {
      options.log = [this](LogLevel level, std::string_view plugin, std::string_view message) {
        if (level > LogLevel::kDebug) Note(std::string(plugin) + ": " + std::string(message));
      };
    }
    return Registry::Open(std::move(options)).value();
  }

  // The files of this directory that the kernel says are mapped.
  std::set<std::string> Mapped() const {
    std::set<std::string> files;
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
      const size_t at = line.find(dir_.string());
      if (at != std::string::npos) files.insert(line.substr(at + dir_.string().size() + 1));
    }
    return files;
  }

  std::string Clean(const std::string& text) const { return Replace(text, dir_.string(), "DIR"); }

  // The message, with this directory as DIR, if the result is an error with that code.
  template <class T>
  std::string Failure(const Result<T>& result, ErrorCode code) const {
    if (result.ok()) return "(no error)";
    EXPECT_EQ(result.error().code, code) << result.error().message;
    return Clean(result.error().message);
  }

  // What plugins logged and tests noted, in order.
  void Note(const std::string& event) {
    const std::lock_guard lock(mutex_);
    events_.push_back(Clean(event));
  }
  Names TakeEvents() {
    const std::lock_guard lock(mutex_);
    return std::exchange(events_, {});
  }

  fs::path dir_;

 private:
  std::mutex mutex_;
  Names events_;
};

}  // namespace lazyplug::test
