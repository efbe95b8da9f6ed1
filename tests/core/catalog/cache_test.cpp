// The index that a registry keeps for itself.
#include <set>
#include <thread>

#include "catalog/index/record.hpp"
#include "core/catalog/dump.hpp"

namespace lazyplug::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

class Cache : public Sandbox {
 protected:
  Cache() {
    if (fs::exists(dir_ / "a.toml")) return;  // this is a further process of the same test
    for (const std::string name : {"a", "b", "c"}) Write(name + ".toml", RichManifest(name, name[0] - 'a'));
    Write("broken.toml", "[plugin]\nname = 3\nnmae = 4\n");
    Write("pyproject.toml", "[tool.x]\n");
    Settle();
  }

  static void Settle() { std::this_thread::sleep_for(std::chrono::milliseconds(30)); }

  std::string Cached() const { return Dump(dir_, {catalog::IndexUse::kCheck, folder_.string()}); }
  std::string Plain() const { return Dump(dir_, {catalog::IndexUse::kIgnore}); }

  std::vector<fs::path> Files() const { return {fs::directory_iterator(folder_), {}}; }

  // The manifests that a start with the cache opens. It must give the right answers, too.
  std::set<std::string> Opened() const {
    const std::string expected = Plain();
    std::set<std::string> names = FilesOpened(dir_, [&] { EXPECT_EQ(Cached(), expected); });
    std::erase_if(names, [](const std::string& name) { return !name.ends_with(".toml"); });
    return names;
  }

  const fs::path folder_ = dir_ / "not yet" / "cache";
};

TEST_F(Cache, TheSecondStartReadsNoManifestAndWritesNothing) {
  EXPECT_THAT(Opened(), SizeIs(5));
  ASSERT_THAT(Files(), SizeIs(1));
  const platform::Stamp written = StatusOf(Files()[0]).stamp;
  EXPECT_THAT(Opened(), IsEmpty());
  EXPECT_TRUE(StatusOf(Files()[0]).stamp == written);
}

TEST_F(Cache, AChangeCostsOneFileOnce) {
  Cached();
  EditInPlace(dir_ / "b.toml", RichManifest("b", 8));
  Write("d.toml", RichManifest("d", 4));
  fs::remove(dir_ / "a.toml");
  Settle();
  EXPECT_THAT(Opened(), ElementsAre("b.toml", "d.toml"));
  EXPECT_THAT(Opened(), IsEmpty());
}

TEST_F(Cache, EditsWithinOneTickOfTheClockAreSeen) {
  for (unsigned n = 0; n < 100; ++n) {
    std::ofstream(dir_ / "b.toml", std::ios::binary) << RichManifest("b", n % 10);
    ASSERT_EQ(Cached(), Plain()) << n;
  }
  Settle();
  Cached();
  EXPECT_THAT(Opened(), IsEmpty());
}

TEST_F(Cache, ADamagedOneIsWrittenAnew) {
  const std::string expected = Cached();
  const fs::path file = Files()[0];
  const size_t size = fs::file_size(file);
  for (size_t at = 0; at < size; at += 7) {
    std::fstream(file, std::ios::in | std::ios::out | std::ios::binary)
        .seekp(static_cast<std::streamoff>(at))
        .put('\x55');
    ASSERT_EQ(Cached(), expected) << at;
  }
  fs::resize_file(file, size / 2);
  EXPECT_THAT(Opened(), SizeIs(5));
  EXPECT_THAT(Opened(), IsEmpty());
}

TEST_F(Cache, SoIsAFifo) {
  Cached();
  const fs::path file = Files()[0];
  fs::remove(file);
  if (!MakeFifo(file)) GTEST_SKIP() << kNoFifos;
  EXPECT_THAT(Opened(), SizeIs(5));
  EXPECT_THAT(Opened(), IsEmpty());
}

TEST_F(Cache, OneThatOthersCouldHaveWrittenIsNotBelieved) {
  Cached();
  EXPECT_TRUE(IsPrivate(Files()[0]));
  LetOthersWrite(Files()[0]);
  EXPECT_THAT(Opened(), SizeIs(5));
  if (GiveToAnotherUser(Files()[0])) {
    EXPECT_THAT(Opened(), SizeIs(5));
  }
}

TEST_F(Cache, APlaceThatCannotBeWrittenCostsOnlyTime) {
  Write("not yet", "a file");
  EXPECT_THAT(Opened(), SizeIs(5));
}

TEST_F(Cache, SoDoesALimitOnTheSizeOfFiles) {
  fs::create_directories(folder_);
  std::string answer;
  if (!WithFileSizeLimit(100, [&] { answer = Cached(); })) GTEST_SKIP() << "Windows has no such limit";
  EXPECT_EQ(answer, Plain());
  EXPECT_THAT(Files(), IsEmpty());
}

TEST_F(Cache, TwentyProcessesAtOnce) {
  const std::string expected = Plain();
  EXPECT_TRUE(HoldsInProcesses("Cache.TwentyProcessesAtOnce", 20,
                               [&] { return Cached() == expected && Cached() == expected; }));
  EXPECT_THAT(Files(), SizeIs(1));
  EXPECT_THAT(Opened(), IsEmpty());
}

TEST_F(Cache, TheOptionComesBeforeTheVariable) {
  Open();
  EXPECT_FALSE(fs::exists(folder_));
  const ScopedVariable variable("LAZYPLUG_CACHE_DIR", folder_.string());
  Open({.cache_dir = dir_ / "other"});
  EXPECT_FALSE(fs::is_empty(dir_ / "other"));
  EXPECT_FALSE(fs::exists(folder_));
  Open();
  EXPECT_THAT(Opened(), IsEmpty());
}

// Without this, a program that lists every plugin would parse them all at each start.
TEST_F(Cache, WhatAProgramHasParsedIsKeptParsed) {
  const auto is_text = [&] {
    const auto index =
        catalog::KeyedFile::Open(platform::File(Files()[0].string()), catalog::IndexEdition(), true).value();
    std::string unused;
    const std::string_view bucket = index.ReadBucket(index.BucketOf("a.toml"), unused).value();
    return catalog::Record(catalog::KeyedFile::FindIn(bucket, "a.toml").value().value).is_text();
  };
  Open({.cache_dir = folder_});
  EXPECT_TRUE(is_text());
  EXPECT_THAT(Opened(), IsEmpty());
  EXPECT_FALSE(is_text());
  EXPECT_THAT(Opened(), IsEmpty());
}

}  // namespace
}  // namespace lazyplug::test
