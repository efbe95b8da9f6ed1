// The index never gives a wrong answer: the oracle is always the same directory, read without it.
#include <atomic>
#include <random>
#include <thread>

#include "catalog/catalog.hpp"
#include "catalog/index/record.hpp"
#include "catalog/index/writer.hpp"
#include "core/catalog/dump.hpp"
#include "core/support/sandbox.hpp"

namespace lazyplug::test {
namespace {

using catalog::IndexUse;
using testing::ElementsAre;
using testing::HasSubstr;

class Index : public Sandbox {
 protected:
  Index() {
    for (const std::string name : {"a", "b", "c"}) Write(name + ".toml", RichManifest(name, name[0] - 'a'));
    Write("broken.toml", "[plugin]\nname = 3\nnmae = 4\n");
    Write("pyproject.toml", "[tool.x]\n");
  }

  platform::FileStatus Now() const {
    Write("clock", "");
    return StatusOf(dir_ / "clock");
  }

  // With `settle`, in a later tick of the clock than the last change, so that stamps count.
  std::string Reindex(bool settle = true) const {
    const int64_t first = Now().stamp.changed_ns;
    platform::FileStatus now = Now();
    while (settle && now.stamp.changed_ns == first) now = Now();
    std::string bytes = catalog::BuildIndex(folder_, now.stamp.changed_ns, now.device)->bytes;
    Write(catalog::kIndexFile, bytes);
    return bytes;
  }

  void ExpectRight() const { EXPECT_EQ(Dump(dir_, {IndexUse::kCheck}), Dump(dir_, {IndexUse::kIgnore})); }
  void ExpectRightWhenTrusted() const {
    EXPECT_EQ(Dump(dir_, {IndexUse::kTrust}), Dump(dir_, {IndexUse::kIgnore}));
  }

  const std::string folder_ = dir_.generic_string();
};

TEST_F(Index, HoldsEverything) {
  Reindex();
  EXPECT_THAT(Dump(dir_, {IndexUse::kIgnore}), HasSubstr("i.even/1 a\ni.even/1 c\ni.odd/1 b\n"));
  ExpectRight();
  ExpectRightWhenTrusted();
}

TEST_F(Index, WithNoneEverySpellingOfAnOfferIsFound) {
  const char* spellings[] = {
      "[provides]\n'i.odd/1' = {}",           "[ 'provides' . \"i.odd/1\" ]",
      "[provides]\n\"i.odd/1\".priority = 2", R"([provides."i.odd\u002f1"])",
      R"(["pro\U00000076ides".'i.odd/1'])",   "[provides.'i.odd/1'] # \"i.odd/1\"\n[uses]\n'i.even/1' = '*'"};
  for (const std::string spelling : spellings) {
    fs::remove(dir_ / "d.toml");
    Write("d.toml", ManifestOf("d", spelling));
    EXPECT_THAT(Dump(dir_, {IndexUse::kCheck}), HasSubstr("i.odd/1 d\n")) << spelling;
    ExpectRight();
  }
  Write("d.toml", "provides.'i.odd/1' = {}\n" + ManifestOf("d"));
  Write("notes.toml", "text = \"\"\"\n[plugin]\n\"\"\"\n");
  EXPECT_THAT(Dump(dir_, {IndexUse::kCheck}), HasSubstr("i.odd/1 d\n"));
  ExpectRight();
}

// Without this, an index that is always ignored would pass every other test.
TEST_F(Index, IsBelievedByStampOrByContent) {
  const platform::File file(folder_ + "/a.toml");
  catalog::Entry forged = catalog::ReadEntry(folder_ + "/a.toml");
  forged.manifest.description = "from the index";
  auto description = [&](std::optional<platform::Stamp> stamp, uint64_t hash) {
    const std::string record = catalog::Record::Encode(forged, stamp, hash);
    const catalog::KeyedFile::Pair pair{"a.toml", record};
    Write(catalog::kIndexFile, catalog::KeyedFile::Build({&pair, 1}, catalog::IndexEdition()));
    return Open().FindManifest("a").value()->description;
  };
  EXPECT_EQ(description(file.status().stamp, 0), "from the index");
  EXPECT_EQ(description(std::nullopt, catalog::HashBytes(RichManifest("a", 0))), "from the index");
  EXPECT_EQ(description(std::nullopt, 0), "é 0");
}

TEST_F(Index, ManifestsAddedRemovedRenamedAndEdited) {
  Reindex();
  Write("d.toml", RichManifest("d", 4));
  ExpectRight();
  fs::remove(dir_ / "b.toml");
  ExpectRight();
  fs::rename(dir_ / "c.toml", dir_ / "b.toml");
  ExpectRight();
  EditInPlace(dir_ / "a.toml", RichManifest("a", 7));
  ExpectRight();
  Write("pyproject.toml", ManifestOf("pyproject"));
  ExpectRight();
}

TEST_F(Index, AFileChangedInTheTickOfIndexingIsKnownByContentAlone) {
  const platform::File file(folder_ + "/a.toml");
  const platform::Stamp stamp = file.status().stamp;
  auto has_stamp = [&](int64_t now) {
    Write(catalog::kIndexFile, catalog::BuildIndex(folder_, now, file.status().device)->bytes);
    const auto index = catalog::OpenIndex(folder_, true).value();
    std::string storage;
    const auto bucket = index.ReadBucket(index.BucketOf("a.toml"), storage);
    return catalog::Record(catalog::KeyedFile::FindIn(*bucket, "a.toml")->value).HasStamp(stamp);
  };
  EXPECT_FALSE(has_stamp(stamp.changed_ns));
  EXPECT_EQ(has_stamp(stamp.changed_ns + 1), file.status().readable_by_all);

  for (unsigned round = 0; round < 50; ++round) {
    EditInPlace(dir_ / "a.toml", RichManifest("a", round % 10));
    Reindex(/*settle=*/false);
    EditInPlace(dir_ / "a.toml", RichManifest("a", (round + 1) % 10));
    ExpectRight();
  }
}

TEST_F(Index, FilesDated1970) {
  SetWriteTime(dir_ / "a.toml", 0);
  Reindex();
  EditInPlace(dir_ / "a.toml", RichManifest("a", 9));
  SetWriteTime(dir_ / catalog::kIndexFile, 0);
  ExpectRight();
}

TEST_F(Index, ACopyInAReadOnlyDirectoryWorksAndNothingIsWritten) {
  const std::string bytes = Reindex();
  const fs::path copy = dir_ / "copy";
  fs::create_directory(copy);
  for (const char* file : {"a.toml", "b.toml", catalog::kIndexFile}) fs::copy_file(dir_ / file, copy / file);
  fs::permissions(copy, fs::perms::owner_write, fs::perm_options::remove);
  const fs::file_time_type before = fs::last_write_time(copy);
  EXPECT_EQ(Dump(copy, {IndexUse::kCheck}), Dump(copy, {IndexUse::kIgnore}));
  EXPECT_EQ(fs::last_write_time(copy), before);
  EXPECT_EQ(Slurp(copy / catalog::kIndexFile), bytes);
  fs::permissions(copy, fs::perms::owner_write, fs::perm_options::add);
}

TEST_F(Index, NoCutAndNoFlippedBitChangesAnAnswer) {
  const std::string good = Reindex();
  const std::string expected = Dump(dir_, {IndexUse::kIgnore});
  for (size_t at = 0; at < good.size(); at += at < 128 ? 1 : 7) {
    std::string flipped = good;
    flipped[at] = static_cast<char>(flipped[at] ^ (1 << at % 8));
    for (const std::string& damaged : {good.substr(0, at), flipped}) {
      Write(catalog::kIndexFile, damaged);
      ASSERT_EQ(Dump(dir_, {IndexUse::kCheck}), expected) << at;
      ASSERT_EQ(Dump(dir_, {IndexUse::kTrust}), expected) << at;
      ASSERT_FALSE(catalog::AuditIndex(folder_)->fits) << at;
    }
  }
}

TEST_F(Index, OneOfAnotherVersionIsIgnored) {
  Write(catalog::kIndexFile, catalog::KeyedFile::Build({}, catalog::IndexEdition() + 1));
  ExpectRightWhenTrusted();
}

TEST_F(Index, SoIsAFifo) {
  if (!MakeFifo(dir_ / catalog::kIndexFile)) GTEST_SKIP() << kNoFifos;
  ExpectRight();
  ExpectRightWhenTrusted();
}

TEST_F(Index, BeingRewrittenWhileOthersReadIt) {
  const std::string bytes = Reindex();
  std::atomic<bool> done{false};
  const std::jthread writer([&] {
    while (!done) {
      Write(catalog::kIndexFile, bytes);
      std::ofstream(dir_ / catalog::kIndexFile, std::ios::binary)
          << bytes.substr(0, 500) << std::flush << bytes.substr(500);
    }
  });
  for (int round = 0; round < 100; ++round) {
    ExpectRight();
    ExpectRightWhenTrusted();
  }
  done = true;
}

TEST_F(Index, RandomHistoriesGiveTheSameAsNoIndex) {
  std::mt19937 random(20240229);
  for (int step = 0; step < 400 && !HasFailure(); ++step) {
    const std::string name(1, static_cast<char>('a' + random() % 6));
    const std::string file = name + ".toml";
    const bool exists = fs::exists(dir_ / file);
    switch (const unsigned action = random() % 9; exists ? action : 0) {
      case 0:
        Write(file, RichManifest(name, random() % 10));
        break;
      case 1:
        fs::remove(dir_ / file);
        break;
      case 2:
        fs::rename(dir_ / file, dir_ / (std::string(1, static_cast<char>('a' + random() % 6)) + ".toml"));
        break;
      case 3:
        EditInPlace(dir_ / file, RichManifest(name, random() % 10).substr(0, random() % 400));
        break;
      case 4:
        SetWriteTime(dir_ / file, 0);
        break;
      case 5:
      case 6:
        Reindex(action == 5);
        ExpectRightWhenTrusted();
        break;
      default:
        EditInPlace(dir_ / file, RichManifest(name, random() % 10));
    }
    SCOPED_TRACE(step);
    ExpectRight();
  }
}

TEST_F(Index, ATrustedOneLooksAtNoFileUntilALibraryLoads) {
  Install({"healthy", "even"});
  Reindex();
  EditInPlace(dir_ / "healthy.toml", Replace(Fixture("healthy.toml"), "1.0.0", "1.0.1"));
  fs::remove(dir_ / "even.toml");
  Install({"odd"});
  const Registry registry = Open({.trust_index = true});
  EXPECT_THAT(registry.Names(), ElementsAre("a", "b", "broken", "c", "even", "healthy"));
  EXPECT_EQ(
      Failure(registry.Preload({"healthy"}), ErrorCode::kStaleIndex),
      "cannot load plugin 'healthy': its manifest has changed since the directory was indexed\n"
      "  manifest: DIR/healthy.toml\n"
      "  needed for: preload\n"
      "  remedy: run `plugcheck index` on the directory and open a new registry, or don't set trust_index");
  EXPECT_EQ(registry.Preload({"even"}).error().code, ErrorCode::kStaleIndex);
  EXPECT_TRUE(Mapped().empty());
  Write("healthy.toml", Fixture("healthy.toml"));
  EXPECT_TRUE(registry.Retry("healthy").ok());
}

TEST_F(Index, ATrustedOneMayBeCutShortAfterOpen) {
  Install({"healthy"});
  Reindex();
  const Registry registry = Open({.trust_index = true});
  fs::resize_file(dir_ / catalog::kIndexFile, 10);
  EXPECT_TRUE(registry.Preload({"healthy"}).ok());
}

TEST_F(Index, ALoadFailureIsNeverStored) {
  Write("healthy.toml", Fixture("healthy.toml"));
  const std::string before = Reindex();
  EXPECT_FALSE(Open({.trust_index = true}).Preload({"healthy"}).ok());
  EXPECT_EQ(Reindex(), before);
  Write(Library("healthy"), Fixture(Library("healthy")));
  EXPECT_TRUE(Open({.trust_index = true}).Preload({"healthy"}).ok());
}

}  // namespace
}  // namespace lazyplug::test
