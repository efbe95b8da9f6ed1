// The many ways in which Windows spells one path.
#include "core/support/editions.hpp"

namespace lazyplug::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class WindowsPaths : public EditionSandbox {
 protected:
  WindowsPaths() { Install({"healthy"}, "plugins"); }

  // One with no drive is not among them: Wine takes that for a path of its own host.
  Names Spellings() const {
    std::string other_case = forward_;
    other_case[0] ^= 'a' ^ 'A';
    return {forward_,
            backward_,
            backward_ + "\\",
            Replace(backward_, "plugins", R"(plugins/..\.\plugins)"),
            Replace(other_case, "plugins", "PLUGINS"),
            R"(\\?\)" + backward_,
            forward_.substr(0, 2) + "plugins",  // from the drive's current folder
            R"(.\plugins)"};
  }

  const std::string forward_ = (dir_ / "plugins").generic_string();
  const std::string backward_ = Replace(forward_, "/", "\\");
};

TEST_F(WindowsPaths, EachSpellingOfAFolderWorksAfterTheDirectoryHasChanged) {
  for (const std::string& spelling : Spellings()) {
    const Registry registry = (ScopedDirectory(dir_), Open({.paths = {PathOf(spelling)}}));
    EXPECT_THAT(registry.Problems(), IsEmpty()) << spelling;
    EXPECT_EQ(Answer(registry, "healthy").value(), 42);
    EXPECT_EQ(registry.FindManifest("healthy").value()->file, forward_ + "/healthy.toml");
  }
  EXPECT_THAT(Mapped(), ElementsAre("plugins/healthy.dll"));
}

TEST_F(WindowsPaths, TheyCountAsOneInTheEnvironment) {
  std::string all;
  for (const std::string& spelling : Spellings()) all += spelling + ";";
  const ScopedVariable path("LAZYPLUG_PATH", all);
  const ScopedDirectory here(dir_);
  const Registry registry = Registry::Open().value();
  EXPECT_THAT(registry.Problems(), IsEmpty());
  EXPECT_EQ(Answer(registry, "healthy").value(), 42);
}

TEST_F(WindowsPaths, QuotesProtectASemicolonInTheEnvironment) {
  Install({"even"}, "a;b");
  const ScopedVariable path("LAZYPLUG_PATH", '"' + (dir_ / "a;b").string() + "\";" + backward_);
  EXPECT_THAT(Registry::Open()->Names(), testing::IsSupersetOf({"even", "healthy"}));
}

TEST_F(WindowsPaths, AManifestMayHaveADriveOrBackslashes) {
  for (const std::string& line :
       {"library = '" + backward_ + R"(\healthy.dll')", "library = '" + forward_ + "/healthy.dll'",
        "library_name = '" + forward_ + "/healthy'", std::string(R"(library = '..\plugins\HEALTHY.DLL')")}) {
    Write("other/healthy.toml", Replace(Fixture("healthy.toml"), "[plugin]", "[plugin]\n" + line));
    EXPECT_EQ(Answer(Open({.paths = {dir_ / "other"}}), "healthy").value(), 42) << line;
  }
  EXPECT_THAT(Mapped(), ElementsAre("plugins/healthy.dll"));
}

// LoadLibrary would add ".dll" to the first.
TEST_F(WindowsPaths, ALibraryMayHaveAnyExtensionOrNone) {
  Write("plugins/bare.dll", "not this one");
  for (const std::string file : {"bare", "libhealthy.so"}) {
    Write("plugins/" + file, Fixture("healthy.dll"));
    Write("plugins/healthy.toml",
          Replace(Fixture("healthy.toml"), "[plugin]", "[plugin]\nlibrary = '" + file + "'"));
    EXPECT_EQ(Answer(Open({.paths = {PathOf(forward_)}}), "healthy").value(), 42) << file;
  }
}

TEST_F(WindowsPaths, ALoadedLibraryIsLockedAndIsUpgradedByRenaming) {
  InstallEdition(1);
  const Registry registry = Open();
  const auto edition = Get<int64_t()>(registry, "edition");
  edition().value();
  EXPECT_FALSE(std::ofstream(dir_ / "fragile.dll", std::ios::app));
  for (int next = 2; next <= 4; ++next) {
    EXPECT_EQ(edition().value(), next - 1);
    fs::rename(dir_ / "fragile.dll", dir_ / ("old" + std::to_string(next)));
    InstallEdition(next);
    registry.Reload("fragile").value();
  }
  EXPECT_EQ(edition().value(), 4);
}

}  // namespace
}  // namespace lazyplug::test
