#include "catalog/index/writer.hpp"
#include "core/support/editions.hpp"

namespace lazyplug::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Rescan : public EditionSandbox {
 protected:
  // "+added -removed ~changed !not taken"
  static std::string Look(const Registry& registry) {
    const Changes changes = registry.Rescan().value();
    std::string text;
    for (const std::string& name : changes.added) text += " +" + name;
    for (const std::string& name : changes.removed) text += " -" + name;
    for (const std::string& name : changes.changed) text += " ~" + name;
    for (const Problem& problem : changes.problems)
      text += " !" + problem.plugin + ":" + ErrorCodeName(problem.code);
    return text.empty() ? text : text.substr(1);
  }
};

TEST_F(Rescan, TellsEachChangeOnceAndLoadsNothing) {
  Install({"healthy"});
  Write("leaving.toml", ManifestOf("leaving"));
  Write("other_tool.toml", "[tool]\n");
  const Registry registry = Open();
  const Manifest* before = registry.FindManifest("healthy").value();
  EXPECT_EQ(Look(registry), "");
  InstallEdition(1);
  fs::remove(dir_ / "leaving.toml");
  Write("healthy.toml", Fixture("healthy.toml") + "[metadata]\nnew = true\n");
  EXPECT_EQ(Look(registry), "+fragile -leaving ~healthy");
  EXPECT_EQ(Look(registry), "");
  Write("healthy.toml", Slurp(dir_ / "healthy.toml"));
  EXPECT_EQ(Look(registry), "");
  EXPECT_THAT(registry.Names(), ElementsAre("fragile", "healthy"));
  EXPECT_EQ(registry.Providers<Edition>().size(), 1U);
  EXPECT_EQ(registry.FindManifest("healthy").value()->metadata["new"], Literal(true));
  EXPECT_EQ(before->metadata, Literal());
  EXPECT_THAT(Mapped(), ElementsAre());
  EXPECT_EQ(Get<int64_t()>(registry, "edition")().value(), 1);
}

TEST_F(Rescan, SeesAChangeOfTheSameSizeOnceStampsAreTrusted) {
  Write("a.toml", ManifestOf("a"));
  const Registry registry = Open();
  for (const char* version : {"1.0.1", "1.0.2"}) {
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    EXPECT_EQ(Look(registry), "");
    std::ofstream(dir_ / "a.toml", std::ios::binary) << ManifestOf("a", "", version);
    EXPECT_EQ(Look(registry), "~a");
  }
}

TEST_F(Rescan, FindsADirectoryThatComesLater) {
  const Registry registry = Open({.paths = {dir_ / "current"}});
  EXPECT_EQ(registry.Problems().size(), 1U);
  Write("current/a.toml", ManifestOf("a"));
  EXPECT_EQ(Look(registry), "+a");
  EXPECT_EQ(registry.Problems().size(), 0U);
  EXPECT_THAT(registry.Rescan({dir_})->removed, ElementsAre("a"));
}

TEST_F(Rescan, FollowsALinkThatIsSwitched) {
  Write("one/a.toml", ManifestOf("a"));
  Write("two/a.toml", ManifestOf("a"));
  const Registry registry = Open({.paths = {dir_ / "current"}});
  if (!MakeSymlink("one", dir_ / "current")) GTEST_SKIP() << kNoSymlinks;
  EXPECT_EQ(Look(registry), "+a");
  fs::remove(dir_ / "current");
  MakeSymlink("two", dir_ / "current");
  EXPECT_EQ(Look(registry), "~a");
}

TEST_F(Rescan, LeavesARunningPluginAloneUntilItIsReloaded) {
  InstallEdition(1);
  const Registry registry = Open();
  const auto edition = Get<int64_t()>(registry, "edition");
  edition().value();
  InstallEdition(2);  // the library alone differs
  EXPECT_EQ(Look(registry), "~fragile");
  InstallEdition(3, "1.1.0");
  EXPECT_EQ(Look(registry), "~fragile");
  EXPECT_EQ(Look(registry), "");
  EXPECT_EQ(edition().value(), 1);
  EXPECT_EQ(registry.FindManifest("fragile").value()->version, "1.0.0");

  fs::remove(dir_ / "fragile.toml");
  EXPECT_EQ(Look(registry), "-fragile");
  EXPECT_THAT(registry.Names(), ElementsAre());
  EXPECT_EQ(registry.Providers<Edition>().size(), 0U);
  EXPECT_EQ(edition().value(), 1);
  InstallEdition(4);
  EXPECT_EQ(Look(registry), "+fragile ~fragile");
  registry.Reload("fragile").value();
  EXPECT_EQ(edition().value(), 4);
}

TEST_F(Rescan, AFunctionOfAPluginThatIsNotRunningFollowsItsManifest) {
  InstallEdition(1);
  Write(Library("fragile"), "half of a library");
  const Registry registry = Open();
  const auto edition = Get<int64_t()>(registry, "edition");
  const auto label = Get<std::string(std::string)>(registry, "label");
  EXPECT_FALSE(edition().ok());
  fs::remove(dir_ / "fragile.toml");
  EXPECT_EQ(Look(registry), "-fragile");
  EXPECT_THAT(Failure(edition(), ErrorCode::kNotFound), HasSubstr("has been removed"));
  Write("fragile.toml", Replace(manifest_, "(text: str)", "(words: str)"));
  EXPECT_EQ(Look(registry), "+fragile");
  EXPECT_FALSE(edition().ok());
  Write(Library("fragile"), library_);
  EXPECT_EQ(Look(registry), "~fragile");
  EXPECT_EQ(edition().value(), 0);
  EXPECT_THAT(Failure(label("x"), ErrorCode::kSignatureMismatch),
              HasSubstr("has changed since it was looked up"));
}

TEST_F(Rescan, AHarmfulChangeIsReportedAndSparesTheRest) {
  InstallEdition(1);
  Write("a.toml", ManifestOf("a", "[requires]\nb = '*'\n"));
  Write("b.toml", ManifestOf("b"));
  Write("c.toml", ManifestOf("c"));
  Write("d.toml", ManifestOf("d", "[config]\nsize = 1\n"));
  Install({"healthy"});
  Write("fragile.toml", Replace(manifest_, "version = \"*\"", "version = \"^1\""));
  const Registry registry = Open({.config = {{"d", {{"size", 2}}}}});
  registry.Preload({"fragile"}).value();
  Write("b.toml", ManifestOf("b", "[requires]\na = '*'\n"));
  Write("c.toml", "");
  Write("d.toml", ManifestOf("d", "[config]\nsize = 'large'\n"));
  Write("half.toml", "[plugin]\nname = \"ha");
  Write("healthy.toml", ManifestOf("healthy", "", "2.0.0"));
  Write("sound.toml", ManifestOf("sound"));
  const std::string held =
      "!d:bad_option !half:bad_manifest !c:bad_manifest !b:cycle !healthy:version_conflict";
  EXPECT_EQ(Look(registry), "+sound " + held);
  EXPECT_EQ(Look(registry), held);
  EXPECT_EQ(registry.Problems().size(), 5U);
  for (const std::string& name : registry.Names()) EXPECT_FALSE(registry.Status(name)->error) << name;
  Write("half.toml", ManifestOf("half"));
  Write("a.toml", ManifestOf("a"));
  EXPECT_EQ(Look(registry), "+half ~a ~b !d:bad_option !c:bad_manifest !healthy:version_conflict");
}

TEST_F(Rescan, APluginInPythonIsListedButNeverChosenWithoutPython) {
  InstallEdition(1);
  const Registry registry = Open();
  Write("script.toml",
        ManifestOf("script", "python = 'script'\n[provides.'test.edition/1']\npriority = 9\n"));
  Write("user.toml", ManifestOf("user", "[requires]\nscript = { optional = true }\n"));
  EXPECT_EQ(Look(registry), "+script +user");
  const PluginStatus status = registry.Status("script").value();
  EXPECT_EQ(status.state, PluginState::kUnusable);
  EXPECT_THAT(Failure(Result<void>(*status.error), ErrorCode::kUnavailable),
              HasSubstr("this host has no Python"));
  EXPECT_EQ(registry.Providers(Edition::kId).size(), 1U);
  EXPECT_EQ(registry.LoadBest<Edition>()->name(), "fragile");
  EXPECT_EQ(registry.Status("user")->state, PluginState::kUnloaded);
}

TEST_F(Rescan, KeepsTheOptions) {
  Write("a.toml", ManifestOf("a"));
  Write("lazyplug.index", catalog::BuildIndex(dir_.generic_string(), 0, 0)->bytes);
  const Registry registry = Open({.disabled = {"off"}, .host = Host{"app", "1.0.0"}, .trust_index = true});
  Write("off.toml", ManifestOf("off"));
  Write("b.toml", ManifestOf("b", "[requires]\napp = '^1'\n"));
  EXPECT_EQ(Look(registry), "+b");
  EXPECT_THAT(registry.Names(), ElementsAre("a", "b"));
  EXPECT_EQ(registry.Status("b")->state, PluginState::kUnloaded);
  registry.Close();
  EXPECT_THAT(Failure(registry.Rescan(), ErrorCode::kClosed), HasSubstr("rescan"));
}

}  // namespace
}  // namespace lazyplug::test
