// All that touches a file, in folders with awkward names.
#include "catalog/index/record.hpp"
#include "catalog/index/writer.hpp"
#include "core/support/editions.hpp"

namespace lazyplug::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string NameOfKind(const std::string& kind) {
  if (kind == "Spaces") return " two  words & 100% of (a 'name') #1.d";
  if (kind == "Unicode") return "Ж 日本語 \U0001D4B3\U0001F600";
  return std::string(120, 'a') + "/" + std::string(120, 'b') + "/" + std::string(120, 'c');
}

class Paths : public EditionSandbox, public testing::WithParamInterface<const char*> {
 protected:
  Paths() { InstallEdition(1, "1.0.0", folder_); }

  static int64_t EditionIn(const Registry& registry) { return Get<int64_t()>(registry, "edition")().value(); }

  const std::string name_ = NameOfKind(GetParam());
  const fs::path folder_ = dir_ / PathOf(name_);
};

TEST_P(Paths, APluginLoadsIsRescannedAndReloaded) {
  const Registry registry = Open({.paths = {folder_}});
  EXPECT_EQ(EditionIn(registry), 1);
  EXPECT_EQ(Clean(registry.Status("fragile")->load->library), "DIR/" + name_ + "/" + Library("fragile"));
  EXPECT_THAT(Mapped(), ElementsAre(name_ + "/" + Library("fragile")));
  InstallEdition(2, "1.0.0", folder_);
  EXPECT_THAT(registry.Rescan()->changed, ElementsAre("fragile"));
  registry.Reload("fragile").value();
  EXPECT_EQ(EditionIn(registry), 2);
}

TEST_P(Paths, ItsOwnLibrariesAreFound) {
  Install({"needs_library"}, folder_);
  Write(folder_ / Library("helper"), Fixture("elsewhere/" + Library("helper")));
  // In a worker, where no other test has loaded a library of that name.
  EXPECT_EQ(Answer(Open({.paths = {folder_}, .isolated = {"*"}}), "needs_library").value(), 42);
}

TEST_P(Paths, AnErrorNamesTheFile) {
  Write(folder_ / Library("fragile"), "");
  EXPECT_THAT(Failure(Open({.paths = {folder_}}).Preload({"fragile"}), ErrorCode::kLibraryDamaged),
              HasSubstr("manifest: DIR/" + name_ + "/fragile.toml\n"));
}

TEST_P(Paths, AWorkerStartsThereAndIsGivenOne) {
  // Windows starts no program whose path is longer than 260 characters.
  const fs::path worker = (name_.size() > 260 ? dir_ : folder_) / PathOf(WORKER).filename();
  fs::copy_file(PathOf(WORKER), worker);
  const Registry registry = Open({.paths = {folder_}, .isolated = {"*"}, .worker = worker});
  const auto exists = Get<bool(fs::path)>(registry, "exists");
  EXPECT_TRUE(exists(folder_ / "fragile.toml").value());
  EXPECT_FALSE(exists(folder_ / "absent.toml").value());
}

TEST_P(Paths, AnIndexAndACacheLieThere) {
  Open({.paths = {folder_}, .cache_dir = folder_ / "cache"});
  EXPECT_FALSE(fs::is_empty(folder_ / "cache"));
  Write(folder_ / catalog::kIndexFile, catalog::BuildIndex(folder_.generic_string(), 0, 0)->bytes);
  Install({"healthy"}, folder_);
  const Registry registry = Open({.paths = {folder_}, .trust_index = true});
  EXPECT_THAT(registry.Names(), ElementsAre("fragile"));
  EXPECT_EQ(EditionIn(registry), 1);
}

TEST_P(Paths, TheEnvironmentAndAManifestNameOne) {
  Write("plain/healthy.toml", Replace(Fixture("healthy.toml"), "[plugin]",
                                      "[plugin]\nlibrary_name = \"../" + name_ + "/healthy\""));
  Write(folder_ / Library("healthy"), Fixture(Library("healthy")));
  const ScopedVariable path("LAZYPLUG_PATH", folder_.string() + PathSeparator() + (dir_ / "plain").string());
  const Registry registry = Registry::Open().value();
  EXPECT_EQ(Clean(registry.FindManifest("fragile").value()->file), "DIR/" + name_ + "/fragile.toml");
  EXPECT_EQ(Answer(registry, "healthy").value(), 42);
}

INSTANTIATE_TEST_SUITE_P(, Paths, testing::Values("Spaces", "Unicode", "Long"),
                         [](const auto& kind) { return kind.param; });

}  // namespace
}  // namespace lazyplug::test
