// Each way in which a plugin can be broken: the whole message, and the other plugins still working.
#include "core/backends/faults.hpp"

namespace lazyplug::test {
namespace {

TEST_F(Faults, LibraryMissing) {
  fs::remove(dir_ / Library("healthy"));
  ExpectBadFile(ErrorCode::kLibraryMissing, "its library does not exist",
                "build or install it, or correct the library's name in the manifest");
}

TEST_F(Faults, LibraryEmpty) {
  Write(Library("healthy"), "");
  ExpectBadFile(ErrorCode::kLibraryDamaged, "its library is empty");
}

TEST_F(Faults, LibraryTruncated) {
  Write(Library("healthy"), good_.substr(0, 1000));
  ExpectBadFile(ErrorCode::kLibraryDamaged, "its library is cut short, after 1000 bytes");
}

TEST_F(Faults, LibraryAllZeros) {
  Write(Library("healthy"), std::string(good_.size(), '\0'));
  ExpectBadFile(ErrorCode::kLibraryDamaged, "its library is filled with zeros");
}

TEST_F(Faults, NoCutOrTailOfZerosCrashes) {
  for (size_t size = 0; size < good_.size(); size += good_.size() / 150) {
    for (const size_t zeros : {size_t{0}, good_.size() - size}) {
      const std::string library = Library(std::to_string(size) + "." + std::to_string(zeros));
      Write(library, good_.substr(0, size) + std::string(zeros, '\0'));
      Write("healthy.toml",
            Replace(Fixture("healthy.toml"), "[plugin]", "[plugin]\nlibrary = '" + library + "'"));
      // What lies past the segments is not needed to run.
      const Result<int> answer = Answer(Open(), "healthy");
      EXPECT_TRUE(answer.ok() ? *answer == 42 : answer.error().code == ErrorCode::kLibraryDamaged) << library;
    }
  }
}

TEST_F(Faults, LibraryIsAFifo) {
  fs::remove(dir_ / Library("healthy"));
  if (!MakeFifo(dir_ / Library("healthy"))) GTEST_SKIP() << kNoFifos;
  ExpectBadFile(ErrorCode::kLibraryDamaged, "its library cannot be opened: it is a FIFO, not a regular file",
                "put a readable shared library there");
}

TEST_F(Faults, LibraryWrittenOverAfterLoading) {
  const Registry first = Open();
  EXPECT_EQ(Answer(first, "healthy").value(), 42);
  if (!(std::ofstream(dir_ / Library("healthy"), std::ios::app) << "more"))
    GTEST_SKIP() << "Windows lets nobody write to a library that is loaded";
  ExpectFault("healthy", ErrorCode::kRestartRequired,
              "its library was written over after this process mapped it: restart required",
              "restart the program; in future, rename a new library into place");
}

TEST_F(Faults, NoEntryPoint) {
  Install({"no_entry"});
  ExpectFault("no_entry", ErrorCode::kNoEntryPoint, "its library does not export lazyplug_entry",
              "define it with LAZYPLUG_PLUGIN or LAZYPLUG_ENTRY, and rebuild");
}

TEST_F(Faults, NewerAbi) {
  Install({"newer_abi"});
  ExpectFault("newer_abi", ErrorCode::kNeedsNewerLazyplug,
              "its library has ABI 99 and needs a newer lazyplug; this one has ABI 1",
              "upgrade the host, or build the plugin with the host's version of lazyplug");
}

TEST_F(Faults, AnotherPluginsLibrary) {
  Install({"impostor"});
  ExpectFault("impostor", ErrorCode::kManifestMismatch, "its library is that of the plugin 'healthy'",
              "correct the library's name in the manifest, or the name in the plugin's source",
              Library("healthy"));
}

TEST_F(Faults, SignatureDiffers) {
  Install({"wrong_signature"});
  ExpectFault("wrong_signature", ErrorCode::kManifestMismatch,
              "'answer' is () -> int in its manifest, but (str) -> int in its library", same_build_);
}

TEST_F(Faults, VersionDiffers) {
  Install({"wrong_version"});
  ExpectFault("wrong_version", ErrorCode::kManifestMismatch,
              "its manifest is for version 1.0.0, but its library is version 2.0.0", same_build_);
}

TEST_F(Faults, ManifestPromisesMore) {
  Write("healthy.toml", Fixture("healthy.toml") + "[functions.more]\nsignature = '() -> None'\n");
  ExpectFault("healthy", ErrorCode::kManifestMismatch,
              "its manifest has the function 'more', and its library does not", same_build_);
  Write("healthy.toml", Fixture("healthy.toml") + "[provides.'a.b/1']\n");
  ExpectFault("healthy", ErrorCode::kManifestMismatch,
              "its manifest provides 'a.b/1', and its library does not", same_build_);
}

TEST_F(Faults, InitFails) {
  Install({"init_fails"});
  ExpectFault("init_fails", ErrorCode::kInitFailed, "its init failed: no licence file", retry_);
}

TEST_F(Faults, InitThrows) {
  Install({"init_throws"});
  ExpectFault("init_throws", ErrorCode::kInitFailed,
              "its init failed: it threw an exception: the device is busy", retry_);
}

TEST_F(Faults, InitReachesPastWhatItRequires) {
  Install({"init_overreaches"});
  const std::string cause =
      "its init failed: cannot reach plugin 'healthy': the init of 'init_overreaches' is running, and "
      "'init_overreaches' does not require it\n"
      "    manifest: DIR/init_overreaches.toml\n"
      "    needed for: call to healthy.answer\n"
      "    remedy: make the call after init, or list 'healthy' under [requires]";
  ExpectFault("init_overreaches", ErrorCode::kInitFailed, cause, retry_);

  const Registry registry = Open();
  EXPECT_EQ(Answer(registry, "healthy").value(), 42);
  EXPECT_THAT(Failure(Answer(registry, "init_overreaches"), ErrorCode::kInitFailed),
              testing::HasSubstr(cause))
      << "the same, though it is loaded";
}

TEST_F(Faults, UndeclaredDependency) {
  Install({"undeclared"});
  ExpectFault("undeclared", ErrorCode::kInitFailed,
              "its init failed: cannot reach 'healthy': 'undeclared' does not declare it\n"
              "    manifest: DIR/undeclared.toml\n"
              "    needed for: call to healthy.answer\n"
              "    remedy: list it under [uses]",
              retry_);
}

TEST_F(Faults, ALibraryThatIsRenamedIntoPlaceLoadsBesideTheOld) {
  std::vector<Registry> registries;
  for (char version = '0'; version <= '9'; ++version) {
    const std::string text = {'1', '.', '0', '.', version};
    WriteEdited(Library("healthy"), Replace(good_, "1.0.0", text));
    Write("healthy.toml", Replace(Fixture("healthy.toml"), "1.0.0", text));
    registries.push_back(Open());
    registries.back().Preload({"healthy"}).value();  // the old code would not match the manifest
  }
  for (const Registry& registry : registries) EXPECT_EQ(Answer(registry, "healthy").value(), 42);
}

TEST_F(Faults, DuplicateThroughASymlinkCountsOnce) {
  if (!MakeSymlink(dir_, dir_ / "alias")) GTEST_SKIP() << kNoSymlinks;
  fs::create_directory(dir_ / "farm");
  MakeSymlink("../healthy.toml", dir_ / "farm/healthy.toml");
  const Registry registry = Open({.paths = {dir_ / "farm", dir_ / "alias", dir_, dir_ / "."}});
  EXPECT_EQ(registry.Names(), (Names{"even", "healthy", "odd"}));
  EXPECT_TRUE(registry.Problems().empty());
  EXPECT_EQ(Answer(registry, "healthy").value(), 42) << "its library lies beside the file, not the link";
}

TEST_F(Faults, SymlinkUnderAnotherName) {
  if (!MakeSymlink("healthy.toml", dir_ / "alias.toml")) GTEST_SKIP() << kNoSymlinks;
  const Registry registry = Open();
  EXPECT_EQ(Failure(Answer(registry, "alias"), ErrorCode::kBadManifest),
            "cannot load plugin 'alias': the name is 'healthy', but the file is called 'alias.toml'\n"
            "  manifest: DIR/alias.toml:2\n"
            "  needed for: call to alias.answer\n"
            "  remedy: rename the file to healthy.toml, or change the name");
  EXPECT_EQ(Answer(registry, "healthy").value(), 42);
}

TEST_F(Faults, ChangedWorkingDirectory) {
  Write("other/" + Library("healthy"), "not the one");
  const ScopedDirectory here(dir_);
  const Registry registry = Open({.paths = {"."}});
  fs::current_path(dir_ / "other");
  EXPECT_EQ(Answer(registry, "healthy").value(), 42);
}

TEST_F(Faults, ResultsThatBreakTheSignature) {
  Install({"bad_results"});
  const Registry registry = Open();
  auto call = [&](const std::string& name) {
    return registry.FindFunction("bad_results." + name).value()({});
  };
  EXPECT_EQ(Failure(call("wrong_kind"), ErrorCode::kBadResult),
            "bad_results.wrong_kind: the result must be str, not int; this is a fault in the plugin");
  EXPECT_EQ(Failure(call("ownerless_tensor"), ErrorCode::kBadResult),
            "bad_results.ownerless_tensor: the result is a tensor that neither owns its memory nor is an "
            "argument; this is a "
            "fault in the plugin");
  EXPECT_EQ(Failure(call("short_tuple"), ErrorCode::kBadResult),
            "bad_results.short_tuple: the result must be (int, int), not a tuple of 1; this is a fault in "
            "the plugin");
  EXPECT_EQ(Failure(call("bare_errno"), ErrorCode::kFailed),
            "bad_results.bare_errno: it returned status 22 and no message");
  const auto typed = registry.Function<std::string()>("bad_results.wrong_kind").value();
  for (int warm = 0; warm < 2; ++warm) EXPECT_EQ(typed().error().code, ErrorCode::kBadResult);
}

}  // namespace
}  // namespace lazyplug::test
