#include <atomic>
#include <future>

#include "core/support/editions.hpp"
#include "core/support/latch.hpp"
#include "core/support/sanitizers.hpp"
#include "fixtures/shape.hpp"

namespace lazyplug::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Reload : public EditionSandbox {
 protected:
  void Upgrade(int edition) {
    InstallEdition(edition);
    registry_.Reload("fragile").value();
  }
  std::string Refusal(ErrorCode code) {
    std::string message = Failure(registry_.Reload("fragile"), code);
    EXPECT_EQ(edition_().value(), 1);
    EXPECT_EQ(registry_.FindManifest("fragile").value()->version, "1.0.0");
    EXPECT_EQ(registry_.Status("fragile")->state, PluginState::kLoaded);
    return message;
  }

  Registry registry_ = (InstallEdition(1), Open());
  Function<int64_t()> edition_ = Get<int64_t()>(registry_, "edition");
  Function<Handle()> make_ = Get<Handle()>(registry_, "make");
  Function<int64_t(Handle)> read_ = Get<int64_t(Handle)>(registry_, "read");
};

TEST_F(Reload, FunctionsMoveToTheNewCodeAndTheOldStops) {
  for (int warm = 0; warm < 3; ++warm) EXPECT_EQ(edition_().value(), 1);
  const auto never_called = Get<std::string(std::string)>(registry_, "label");
  InstallEdition(2, "1.1.0");
  EXPECT_EQ(edition_().value(), 1);
  registry_.Reload("fragile").value();
  EXPECT_THAT(TakeEvents(), ElementsAre("fragile: start 1", "fragile: start 2", "fragile: stop 1"));
  for (int warm = 0; warm < 3; ++warm) EXPECT_EQ(edition_().value(), 2);
  EXPECT_EQ(never_called("v").value(), "v2");
  EXPECT_EQ(registry_.FindManifest("fragile").value()->version, "1.1.0");
  EXPECT_THAT(registry_.Loaded(), ElementsAre("fragile"));
  EXPECT_EQ(registry_.Loads().back().reason, "reload");
  EXPECT_THAT(registry_.Rescan()->changed, ElementsAre());
}

TEST_F(Reload, OneThatNobodyHasAskedForStaysUnloaded) {
  Upgrade(2);
  EXPECT_THAT(Mapped(), ElementsAre());
  EXPECT_EQ(edition_().value(), 2);
}

TEST_F(Reload, AHandleKeepsItsGenerationUntilItIsReleased) {
  Handle old = make_().value();
  Upgrade(2);
  const Handle fresh = make_().value();
  EXPECT_EQ(read_(old).value(), 1);
  EXPECT_EQ(read_(fresh).value(), 2);
  EXPECT_THAT(
      Failure(Get<int64_t(Handle, Handle)>(registry_, "read_both")(old, fresh), ErrorCode::kInvalidArgument),
      HasSubstr("from before and from after a reload"));
  EXPECT_THAT(TakeEvents(), ElementsAre("fragile: start 1", "fragile: start 2"));
  old = {};
  EXPECT_THAT(TakeEvents(), ElementsAre("fragile: stop 1"));
}

TEST_F(Reload, SoDoesATable) {
  std::optional<Interface<Edition>> old = registry_.LoadBest<Edition>().value();
  const Provider<Edition> listed_before = registry_.Providers<Edition>().at(0);
  Upgrade(2);
  const Interface<Edition> fresh = listed_before.Load().value();
  EXPECT_EQ((*old)->get(old->state()), 1);
  EXPECT_EQ(fresh->get(fresh.state()), 2);
  TakeEvents();
  old.reset();
  EXPECT_THAT(TakeEvents(), ElementsAre("fragile: stop 1"));
}

TEST_F(Reload, SoDoesAnObject) {
  Install({"square"});
  registry_.Rescan().value();
  const auto shape = registry_.Create<geometry::Shape>("square", 2.0, "old").value();
  Write("square.toml", Replace(Fixture("square.toml"), "\"m\"", "\"km\""));
  Write(Library("square"), Fixture(Library("square")));
  registry_.Reload("square").value();
  EXPECT_THAT(shape->Labels(), ElementsAre("old", "m"));
  EXPECT_THAT(registry_.Create<geometry::Shape>("square", 2.0, "new").value()->Labels(),
              ElementsAre("new", "km"));
}

TEST_F(Reload, TheOldStopsOnlyAfterItsRunningCalls) {
  const auto visit = Get<int64_t(Callback<void()>)>(registry_, "visit");
  Latch inside(1), reloaded(1);
  auto call = std::async(std::launch::async,
                         [&] { return visit([&] { inside.count_down(), reloaded.wait(); }).value(); });
  inside.wait();
  Upgrade(2);
  EXPECT_THAT(TakeEvents(), ElementsAre("fragile: start 1", "fragile: start 2"));
  reloaded.count_down();
  EXPECT_EQ(call.get(), 1);
  Names events;
  EXPECT_TRUE(Eventually([&] { return !events.empty() || !(events = TakeEvents()).empty(); }));
  EXPECT_THAT(events, ElementsAre("fragile: stop 1"));
  // Even from inside one of them.
  EXPECT_EQ(visit([&] { Upgrade(3); }).value(), 2);
  EXPECT_EQ(edition_().value(), 3);
}

TEST_F(Reload, AfterABadUpgradeTheOldCodeGoesOnServing) {
  edition_().value();
  Write(Library("fragile"), "not a library");
  EXPECT_THAT(Refusal(ErrorCode::kLibraryDamaged), HasSubstr("DIR/" + Library("fragile")));
  InstallEdition(2, "1.1.0");
  Write("fragile.toml", Replace(Replace(manifest_, "1.0.0", "1.1.0"), "\"work\"", "\"fail\""));
  EXPECT_THAT(Refusal(ErrorCode::kInitFailed), HasSubstr("it will not"));
  Write("fragile.toml", Replace(manifest_, "(text: str)", "(text: str = 'x')"));
  EXPECT_THAT(Refusal(ErrorCode::kSignatureMismatch),
              HasSubstr("'label' was (text: str) -> str, and is now"));
  Write("fragile.toml", Replace(manifest_, "label.", "#"));
  EXPECT_THAT(Refusal(ErrorCode::kSignatureMismatch), HasSubstr("no longer has the function 'label'"));
  Write("fragile.toml", manifest_.substr(0, 30));
  EXPECT_THAT(Refusal(ErrorCode::kBadManifest), HasSubstr("DIR/fragile.toml"));
  Write("fragile.toml", manifest_ + "[requires]\nabsent = '*'\n");
  EXPECT_THAT(Refusal(ErrorCode::kMissingDependency), HasSubstr("'absent'"));
  fs::remove(dir_ / "fragile.toml");
  EXPECT_THAT(Refusal(ErrorCode::kNotFound), HasSubstr("its manifest is gone"));

  InstallEdition(1);
  Write("user.toml", ManifestOf("user", "[requires]\nfragile = '^1'\n"));
  registry_.Rescan().value();
  InstallEdition(2, "2.0.0");
  EXPECT_THAT(Refusal(ErrorCode::kVersionConflict), HasSubstr("'user' requires 'fragile' ^1"));
  Write("fragile.toml", manifest_ + "[requires]\nuser = '*'\n");
  EXPECT_THAT(Refusal(ErrorCode::kCycle), HasSubstr("fragile -> user -> fragile"));
  Upgrade(3);
  EXPECT_EQ(edition_().value(), 3);
  EXPECT_THAT(Failure(registry_.Reload("../fragile"), ErrorCode::kNotFound), HasSubstr("there is no plugin"));
}

TEST_F(Reload, ADependantKeepsRunningAndCallsTheNewCode) {
  Install({"healthy"});
  registry_.Rescan().value();
  const auto ask = Get<int64_t()>(registry_, "ask_healthy");
  registry_.SetMeasure(Measure::kCounts);
  const int64_t answer = ask().value();
  Write(Library("healthy"), Fixture(Library("healthy")));
  registry_.Reload("healthy").value();
  EXPECT_EQ(ask().value(), answer);
  EXPECT_THAT(TakeEvents(), ElementsAre("fragile: start 1"));
  EXPECT_EQ(FormatCallCounts(registry_.Calls()), "STATS: fragile.ask_healthy:2 | healthy.answer:2");
}

TEST_F(Reload, NoCallFailsOrSeesAMixture) {
  const int reloads = LoadsSlowly() ? 100 : 1000;
  const auto label = Get<std::string(std::string)>(registry_, "label");
  edition_().value();
  std::atomic<bool> done{false};
  std::vector<std::jthread> callers;
  callers.reserve(8);
  for (int i = 0; i < 8; ++i) {
    callers.emplace_back([&] {
      for (int64_t latest = 1; !done; std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
        const Handle token = make_().value();
        const int64_t made = read_(token).value(), direct = edition_().value(),
                      labelled = std::stoi(label("").value());
        const Interface<Edition> table = registry_.LoadBest<Edition>().value();
        ASSERT_TRUE(latest <= made && made <= direct && direct <= labelled)
            << made << " " << direct << " " << labelled;
        ASSERT_GE(table->get(table.state()), labelled);
        ASSERT_EQ(read_(token).value(), made);
        latest = labelled;
      }
    });
  }
  for (int edition = 2; edition <= reloads + 1; ++edition) Upgrade(edition);
  done = true;
  callers.clear();
  std::multiset<std::string> events;
  EXPECT_TRUE(Eventually([&] {
    for (const std::string& event : TakeEvents()) events.insert(event);
    return std::ssize(events) > 2 * int64_t{reloads};
  }));
  for (int edition = 1; edition <= reloads + 1; ++edition)
    ASSERT_EQ(events.count("fragile: stop " + std::to_string(edition)), edition <= reloads ? 1U : 0U);
}

}  // namespace
}  // namespace lazyplug::test
