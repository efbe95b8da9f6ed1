// What the reader makes of a manifest. Its messages are tested through plugcheck.

#include "manifest/reader.hpp"

#include <gtest/gtest.h>

#include "core/support/system.hpp"
#include "manifest/prescan.hpp"

namespace lazyplug::manifest {
namespace {

Reading ReadWithHead(const std::string& rest) {
  return ReadManifest("[plugin]\nname = 'a'\nversion = '1.0.0'\n" + rest, "a", "/a.toml");
}

TEST(Reader, KeepsEveryFieldInTheOrderOfTheFile) {
  const Reading reading = ReadWithHead(R"toml([uses]
zeta = { version = "^2", optional = true }
[requires]
"x.codec/1" = "*"
[[variants]]
cpu = ["avx2", "fma"]
library = "fast.so"
[functions]
second.signature = "() -> int"
first = { signature = "() -> None", doc = "Nothing." }
[provides."x.filter/2"]
priority = -3
[config]
sizes = [1, 2]
[metadata]
released.on = 2024-02-29
)toml");
  ASSERT_TRUE(reading.diagnostics.empty());
  const Manifest& manifest = reading.manifest;
  EXPECT_EQ(manifest.library, test::Library("a"));
  const Manifest::Dependency& zeta = manifest.dependencies.at(0);
  EXPECT_TRUE(zeta.name == "zeta" && zeta.range == "^2" && zeta.optional && !zeta.eager &&
              zeta.position.line == 5);
  EXPECT_TRUE(manifest.dependencies.at(1).eager);
  EXPECT_EQ(manifest.variants.at(0).cpu.at(1), "fma");
  EXPECT_EQ(manifest.functions.at(0).name, "second");
  EXPECT_EQ(manifest.functions.at(1).doc, "Nothing.");
  EXPECT_EQ(manifest.provides.at(0).priority, -3);
  EXPECT_TRUE(manifest.config["sizes"].Contains(2));
  EXPECT_TRUE(manifest.metadata["released"]["on"] == Literal("2024-02-29"));
}

// Each place that names a library, with the same line in it.
std::vector<Reading> ReadInEachPlace(const std::string& line) {
  return {
      ReadWithHead(line), ReadWithHead("[[variants]]\ncpu = ['avx2']\n" + line),
      ReadWithHead("[functions]\nf.signature = '(x: tensor) -> None'\n[devices.cuda]\nfunctions = ['f']\n" +
                   line)};
}

void ExpectLibrary(const std::string& line, const std::string& file) {
  const std::vector<Reading> readings = ReadInEachPlace(line);
  for (const Reading& reading : readings) EXPECT_TRUE(reading.diagnostics.empty()) << line;
  EXPECT_EQ(readings[0].manifest.library, file);
  EXPECT_EQ(readings[1].manifest.variants.at(0).library, file);
  EXPECT_EQ(readings[2].manifest.devices.at(0).library, file);
}

TEST(Reader, ALibrarysNameGetsTheSystemsPrefixAndSuffix) {
  ExpectLibrary("library_name = 'x'", test::Library("x"));
  ExpectLibrary("library_name = 'x.avx2'", test::Library("x.avx2"));
  ExpectLibrary("library_name = 'library'", test::Library("library"));
  ExpectLibrary("library_name = '../a b/é'", "../a b/" + test::Library("é"));
}

TEST(Reader, ALibrarysFileIsTakenAsItIsWritten) {
  for (const std::string file : {"x", "libx.so", "bin/x.dll", "x.so.1"})
    ExpectLibrary("library = '" + file + "'", file);
}

TEST(Reader, ALibraryIsNamedOnceAndProperly) {
  for (const auto& [line, said] :
       {std::pair("library = 'x'\nlibrary_name = 'x'", "both `library` and `library_name`"),
        {"library_name = ''", "'library_name' is empty"},
        {"library_name = 3", "library_name"},
        {"library_name = 'bin/'", "bin/"},
        {"library_name = 'libx.so'", "libx.so"},
        {"library_name = 'x.dll'", "x.dll"},
        {"library_name = 'bin\\x'", "library name"}}) {
    for (const Reading& reading : ReadInEachPlace(line)) {
      ASSERT_NE(reading.fatal(), nullptr) << line;
      EXPECT_NE(reading.fatal()->message.find(said), std::string::npos) << reading.fatal()->message;
    }
  }
  EXPECT_NE(ReadWithHead("python = 'a'\nlibrary_name = 'x'").fatal(), nullptr);
}

// toml++ as it comes may abort on these.
TEST(Reader, TyposInBracketsAreErrors) {
  for (const char* rest : {"[.a]", "[é]", "[\n", "a=[1,}", "[[.a]]", "a = \"\"\"\\é\"\"\""})
    EXPECT_EQ(ReadWithHead(rest).diagnostics.at(0).kind, Diagnostic::Kind::kSyntax) << rest;
}

// The values are those of Python's tomllib.
TEST(Reader, ABackslashAtTheEndOfALineSwallowsOnlySpacesAndTabs) {
  for (const std::string first : {"é", "Ж", "\u00A0", "\u3000"}) {
    const Reading reading = ReadWithHead("description = \"\"\"a\\\n \t" + first + "b\"\"\"");
    EXPECT_EQ(reading.manifest.description, "a" + first + "b");
  }
}

TEST(Reader, WhatALaterVersionMayAddDoesNotDisableThePlugin) {
  for (const char* rest : {"licence = 'MIT'", "[hooks]", "[functions.f]\nsignature = '(x: future) -> int'"}) {
    const Reading reading = ReadWithHead(rest);
    EXPECT_TRUE(reading.diagnostics.size() == 1 && reading.fatal() == nullptr) << rest;
  }
}

TEST(Reader, ConvertsNothingSilently) {
  for (const char* rest :
       {"format = true", "format = 1.0", "format = 0", "library = ''", R"(library = "a\u0000b")",
        "[uses]\nb.optional = 1", "[uses]\nb = '1'\n[requires]\nb = '1'", "[[uses]]", "[variants]",
        "[provides.'x/1']\npriority = 2.0", "[provides.x]", "[config]\na = [1, 'b']"}) {
    EXPECT_NE(ReadWithHead(rest).fatal(), nullptr) << rest;
  }
}

TEST(Reader, OtherToolsFilesAreNotManifests) {
  for (const char* text :
       {"", "[project]\nname = 'a'\nversion = '1'", "name = 'worker'\nversion = '1'", "requires = ['x']"}) {
    const Reading reading = ReadManifest(text, "a", "/a.toml");
    EXPECT_TRUE(!reading.is_manifest && reading.diagnostics.empty()) << text;
  }
}

TEST(Reader, ReadsTheDeepestFileThatThePrescanAllows) {
  std::string dots;
  for (size_t i = 0; i < kMaxKeyDots; ++i) dots += ".k";
  std::string text = "[metadata" + dots + "]\nk" + dots + " = ";
  for (size_t i = 0; i < kMaxBracketDepth; ++i) text += "{k = ";
  EXPECT_TRUE(ReadWithHead(text + "1" + std::string(kMaxBracketDepth, '}')).diagnostics.empty());
  EXPECT_EQ(ReadWithHead("[metadata.k" + dots + "]").diagnostics.at(0).kind, Diagnostic::Kind::kLimit);
}

}  // namespace
}  // namespace lazyplug::manifest
