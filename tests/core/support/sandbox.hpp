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

#include "core/support/system.hpp"

namespace lazyplug::test {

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

inline constexpr char kNoSymlinks[] =
    "Windows allows symbolic links only in developer mode, and Wine has none";
inline constexpr char kNoFifos[] = "Windows has no FIFOs among its files";

// Most fixtures have this function, which gives 42.
inline Result<int> Answer(const Registry& registry, const std::string& plugin) {
  const auto answer = registry.Function<int()>(plugin + ".answer");
  return answer ? (*answer)() : answer.error();
}

// Changes the working directory for a scope.
class ScopedDirectory {
 public:
  explicit ScopedDirectory(const fs::path& folder) { fs::current_path(folder); }
  ~ScopedDirectory() { fs::current_path(before_); }

 private:
  const fs::path before_ = fs::current_path();
};

// Sets an environment variable for a scope.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) { SetVariable(name, value); }
  ~ScopedVariable() { SetVariable(name_, ""); }

 private:
  const char* name_;
};

class Sandbox : public testing::Test {
 protected:
  ~Sandbox() override { RemoveTemporaryFolder(dir_); }

  // By rename, as an installer would.
  void Write(const fs::path& name, const std::string& content) const {
    fs::create_directories((dir_ / name).parent_path());
    std::ofstream(dir_ / "draft", std::ios::binary) << content;
    PutInPlace(dir_ / "draft", dir_ / name);
  }

  // For a library whose bytes the test has edited, and that is to load.
  void WriteEdited(const fs::path& name, const std::string& library) const {
    Write("edited", library);
    SignLibrary(dir_ / "edited");
    fs::create_directories((dir_ / name).parent_path());
    PutInPlace(dir_ / "edited", dir_ / name);
  }

  static std::string Fixture(const std::string& file) { return Slurp(PathOf(FIXTURE_DIR) / file); }

  void Install(const Names& fixtures, const fs::path& folder = {}) const {
    for (const std::string& name : fixtures) {
      Write(folder / (name + ".toml"), Fixture(name + ".toml"));
      const std::string library = Library(name);
      if (fs::exists(PathOf(FIXTURE_DIR) / library)) Write(folder / library, Fixture(library));
    }
  }

  Registry Open(Options options = {}) {
    if (options.paths.empty()) options.paths = {dir_};
    if (options.worker.empty()) options.worker = PathOf(WORKER);
    if (const char* isolated = std::getenv("TEST_ISOLATED")) options.isolated = {isolated};
    if (!options.log) {
      options.log = [this](LogLevel level, std::string_view plugin, std::string_view message) {
        if (level > LogLevel::kDebug) Note(std::string(plugin) + ": " + std::string(message));
      };
    }
    return Registry::Open(std::move(options)).value();
  }

  // The files of this directory that the system says are mapped.
  std::set<std::string> Mapped() const {
    const std::string prefix = dir_.generic_string() + "/";
    std::set<std::string> files;
    for (const std::string& file : MappedFiles()) {
      if (file.starts_with(prefix)) files.insert(file.substr(prefix.size()));
    }
    return files;
  }

  std::string Clean(const std::string& text) const { return Replace(text, dir_.generic_string(), "DIR"); }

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

  const fs::path dir_ = MakeTemporaryFolder();

 private:
  std::mutex mutex_;
  Names events_;
};

}  // namespace lazyplug::test
