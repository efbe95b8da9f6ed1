// What loads, when, and in which order.
#include <deque>
#include <lazyplug/builtin/healthy.hpp>
#include <lazyplug/builtin/showcase.hpp>
#include <thread>

#include "core/support/puppets.hpp"
#include "core/support/sanitizers.hpp"

namespace lazyplug::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using Loading = PuppetSandbox;

TEST_F(Loading, NothingIsMappedBeforeTheFirstCall) {
  Install({"healthy", "showcase"});
  const Registry registry = Open();
  const auto answer = registry.Function<int()>("healthy.answer").value();
  EXPECT_EQ(registry.FindManifest("showcase").value()->version, "1.2.0");
  EXPECT_EQ(registry.Status("healthy")->state, PluginState::kUnloaded);
  EXPECT_THAT(registry.Problems(), IsEmpty());
  EXPECT_THAT(Mapped(), IsEmpty());

  EXPECT_EQ(answer().value(), 42);
  EXPECT_THAT(Mapped(), ElementsAre(Library("healthy")));
  EXPECT_THAT(registry.Loaded(), ElementsAre("healthy"));
  EXPECT_EQ(registry.Status("healthy")->state, PluginState::kLoaded);
}

TEST_F(Loading, PluginsThatUseEachOtherBothWork) {
  Install({"even", "odd"});
  const Registry registry = Open();
  const auto even = registry.Function<bool(int)>("even.test").value();
  EXPECT_TRUE(even(0).value());
  EXPECT_THAT(Mapped(), ElementsAre(Library("even")));
  EXPECT_FALSE(even(7).value());
  EXPECT_THAT(Mapped(), ElementsAre(Library("even"), Library("odd")));
  EXPECT_TRUE(registry.Function<bool(int)>("odd.test").value()(7).value());
}

TEST_F(Loading, PluginsThatRequireEachOtherAreRefused) {
  Install({"hen", "egg", "healthy"});
  Add("farm", "[requires]\nhen = '1'");
  const Registry registry = Open();
  const std::string cycle =
      "plugins require each other: egg -> hen -> egg\n"
      "    DIR/egg.toml:6: egg requires hen\n"
      "    DIR/hen.toml:6: hen requires egg\n";
  const std::string remedy = "  remedy: move one of these from [requires] to [uses]; plugcheck says which";
  EXPECT_EQ(Failure(registry.Preload({"farm"}), ErrorCode::kCycle),
            "cannot load plugin 'hen': " + cycle +
                "  manifest: DIR/hen.toml\n  needed for: preload\n  chain: farm -> hen\n" + remedy);
  EXPECT_THAT(Failure(registry.Function<int()>("egg.answer"), ErrorCode::kCycle), HasSubstr(cycle));
  ASSERT_EQ(registry.Problems().size(), 1U);
  EXPECT_EQ(Clean(registry.Problems()[0].message), "DIR/egg.toml:6: " + cycle + remedy);
  EXPECT_EQ(registry.Status("farm")->state, PluginState::kUnusable);
  EXPECT_THAT(Mapped(), IsEmpty());
  EXPECT_TRUE(registry.Preload({"healthy"}).ok());
}

TEST_F(Loading, RequirementsComeFirstAndCanBeCalledFromInit) {
  Add("top", "[requires]\nright = '1'\nleft = '1'\nabsent = {optional = true}").init = [](Context context) {
    EXPECT_EQ(Run(context, "left", 5).value(), 6);
    EXPECT_FALSE(context.Available("absent"));
  };
  Add("left", "[requires]\nbase = '1'").run = [](Context context, int64_t x) {
    return Run(context, "base", x).value() + 1;
  };
  Add("right", "[requires]\nbase = '1'");
  Add("base");
  const Registry registry = Open();
  EXPECT_EQ(Run(registry, "top", 3).value(), 3);
  EXPECT_THAT(registry.Loaded(), ElementsAre("base", "right", "left", "top"));
  const LoadRecord base = registry.Status("base")->load.value();
  EXPECT_EQ(base.reason, "call to top.run");
  EXPECT_THAT(base.chain, ElementsAre("top", "right"));
  EXPECT_EQ(Clean(base.library), "DIR/" + Library("base"));
}

TEST_F(Loading, InitCannotReachFurtherByAnyRoute) {
  std::optional<Registry> registry;
  std::optional<Function<int64_t(int64_t)>> warm;
  Add("far");
  Add("middle", "[uses]\nfar = '1'").run = [](Context context, int64_t) {
    return Run(context, "far").value();
  };
  Add("top", "[requires]\nmiddle = '1'\n[uses]\nfar = '1'").init = [&](Context context) {
    constexpr ErrorCode kRefused = ErrorCode::kUnreachableDuringInit;
    EXPECT_EQ(Run(context, "middle").error().code, kRefused) << "through what it requires";
    std::thread([&] {
      EXPECT_EQ(Run(context, "middle").error().code, kRefused) << "on its own thread";
    }).join();
    context.ParallelFor(8, 1, [&](size_t, size_t) { EXPECT_EQ(Run(context, "far").error().code, kRefused); });
    EXPECT_EQ((*warm)(1).error().code, kRefused) << "through a host's callback";
    EXPECT_EQ(registry->Preload({"top"}).error().code, kRefused) << "itself";
    Note("checked");
  };
  registry = Open({.threads = 4});
  warm = registry->Function<int64_t(int64_t)>("far.run").value();
  EXPECT_EQ((*warm)(1).value() + (*warm)(2).value(), 3);
  registry->Preload({"top"}).value();
  EXPECT_THAT(TakeEvents(), ElementsAre("checked"));
}

TEST_F(Loading, AMissingOrConflictingRequirementDisablesOnlyItsDependents) {
  Add("base", "", "1.4.0");
  Add("modern", "[requires]\nbase = '^2'");
  Add("needy", "[requires]\nghost = '*'");
  Add("app", "[requires]\nneedy = '*'");
  const Registry registry = Open();
  EXPECT_EQ(Failure(Run(registry, "modern"), ErrorCode::kVersionConflict),
            "cannot load plugin 'modern': 'modern' requires 'base' ^2, but 'base' is version 1.4.0\n"
            "  manifest: DIR/modern.toml:5\n"
            "  needed for: call to modern.run\n"
            "  remedy: install a version in that range, or widen the range");
  EXPECT_EQ(Failure(Run(registry, "app"), ErrorCode::kMissingDependency),
            "cannot load plugin 'needy': 'needy' requires 'ghost', which is not installed\n"
            "  manifest: DIR/needy.toml:5\n"
            "  needed for: call to app.run\n"
            "  chain: app -> needy\n"
            "  remedy: put ghost.toml and its library in a search directory");
  EXPECT_EQ(registry.Problems().size(), 2U);
  EXPECT_TRUE(Run(registry, "base").ok());
}

TEST_F(Loading, AMissingUseFailsOnlyTheCallsThatNeedIt) {
  Add("old");
  Write("broken.toml", "[plugin\n");
  Add("user", "[uses]\nghost = '*'\nold = {version = '2', optional = true}\nbroken = '*'").run =
      [](Context context, int64_t x) {
        for (const char* name : {"ghost", "old", "broken", "undeclared"})
          EXPECT_FALSE(context.Available(name)) << name;
        return x == 0 ? 0 : Run(context, Names{"", "ghost", "old", "broken"}[x]).value();
      };
  const Registry registry = Open();
  EXPECT_TRUE(Run(registry, "user", 0).ok());
  EXPECT_EQ(Failure(Run(registry, "user", 1), ErrorCode::kMissingDependency),
            "user.run: cannot reach 'ghost': 'user' uses 'ghost', which is not installed\n"
            "  manifest: DIR/user.toml:5\n"
            "  needed for: call to ghost.run\n"
            "  remedy: put ghost.toml and its library in a search directory");
  EXPECT_EQ(Run(registry, "user", 2).error().code, ErrorCode::kVersionConflict);
  EXPECT_EQ(Run(registry, "user", 3).error().code, ErrorCode::kBadManifest);
}

TEST_F(Loading, AFailureNamesTheChainAndRetryReachesIt) {
  bool ready = false;
  Add("device").init = [&](Context) {
    if (!ready) throw std::runtime_error("not plugged in");
  };
  Add("driver", "[requires]\ndevice = '1'");
  Add("app", "[uses]\ndriver = '1'").run = [](Context context, int64_t) {
    return Run(context, "driver", 9).value();
  };
  const Registry registry = Open();
  EXPECT_EQ(Failure(Run(registry, "app"), ErrorCode::kInitFailed),
            "app.run: cannot load plugin 'device': its init failed: not plugged in\n"
            "  manifest: DIR/device.toml\n"
            "  library: DIR/" +
                Library("device") +
                "\n"
                "  needed for: call to driver.run\n"
                "  chain: app -> driver -> device\n"
                "  remedy: remove that cause, then call Retry");
  EXPECT_EQ(registry.Status("driver")->state, PluginState::kFailed);
  EXPECT_FALSE(registry.Retry("driver").ok());
  ready = true;
  EXPECT_TRUE(Run(Open(), "app").ok()) << "a failure belongs to one registry";
  EXPECT_FALSE(Run(registry, "app").ok());
  registry.Retry("driver").value();
  EXPECT_EQ(Run(registry, "app").value(), 9);
}

TEST_F(Loading, PreloadTriesAllAndReportsTheFirstFailure) {
  Install({"healthy", "init_fails"});
  const Registry registry = Open({.paths = {dir_, dir_ / "gone"}});
  EXPECT_EQ(Failure(registry.Preload({"helthy", "init_fails", "healthy"}), ErrorCode::kNotFound),
            "there is no plugin 'helthy'\n"
            "  searched: DIR, DIR/gone (No such file or directory)\n"
            "  remedy: did you mean 'healthy'?");
  EXPECT_THAT(registry.Loaded(), ElementsAre("healthy"));
}

TEST_F(Loading, AMisspeltKeyIsNamedWhereItMayBeTheCause) {
  Write("a.toml", "[plugin]\nname = 'a'\nverison = '1.0.0'\n");
  Write("b.toml", "[plugin]\nname = 'b'\nversion = '1.0.0'\n[function.f]\nsignature = '() -> None'\n");
  const Registry registry = Open();
  EXPECT_THAT(Failure(registry.Preload({"a"}), ErrorCode::kBadManifest),
              testing::EndsWith("note: line 3: unknown key 'verison' in [plugin]; did you mean 'version'?"));
  EXPECT_THAT(Failure(registry.Function<void()>("b.f"), ErrorCode::kNotFound),
              testing::ContainsRegex("note: line 4: unknown key 'function'.*did you mean 'functions'"));
}

TEST_F(Loading, TheFirstVariantThatTheCpuSupportsIsChosen) {
  fs::copy(PathOf(FIXTURE_DIR) / "fast", dir_ / "fast");
  Install({"tuned"});
  Write("tuned.toml",
        Replace(Fixture("tuned.toml"), "[[variants]]\ncpu = [\"sse2\"",
                "[[variants]]\ncpu = ['warp_drive']\nlibrary = 'none.so'\n[[variants]]\ncpu = [\"sse2\""));
  EXPECT_TRUE(Open().Function<bool()>("tuned.is_tuned").value()().value());
  EXPECT_THAT(Mapped(),
              ElementsAre(testing::AnyOf("fast/" + Library("tuned.sse3"), "fast/" + Library("tuned.crc"))));
  const ScopedVariable hidden("LAZYPLUG_CPU_DISABLE", "pni,crc32");
  EXPECT_FALSE(Open().Function<bool()>("tuned.is_tuned").value()().value());
}

TEST_F(Loading, BuiltinPluginsNeedNoFile) {
  const Registry registry =
      Registry::Open({.default_paths = false, .builtin = {builtin::showcase_plugin, builtin::healthy_plugin}})
          .value();
  EXPECT_THAT(registry.Names(), ElementsAre("healthy", "showcase"));
  EXPECT_EQ(registry.FindManifest("showcase").value()->description,
            "One function for each type, in C++: \"quotes\", \\ and é");
  EXPECT_THAT(registry.Loaded(), IsEmpty());
  EXPECT_EQ(registry.Function<double(double, double)>("showcase.add").value()(1, 2).value(), 3);
  EXPECT_EQ(registry.Function<int()>("healthy.answer").value()().value(), 42);
}

TEST_F(Loading, AMemberOfAnotherClassThanTheStateIsRefused) {
  struct Other {
    int64_t Run(int64_t x) const { return x; }
  };
  Puppet& puppet = Add("confused");
  puppet.builder = std::make_unique<PluginBuilder>("confused", "1.0.0");
  puppet.builder->Export<&Other::Run>("run");
  EXPECT_THAT(Failure(Run(Open(), "confused"), ErrorCode::kInitFailed),
              HasSubstr("a member of another class than that of State<T>()"));
}

// Entry points run in load order, so each can hand out the next descriptor.
std::deque<PluginBuilder>* chain_descriptors = nullptr;
size_t next_in_chain = 0;

void LoadAndStopChain(bool ring) {
  constexpr int kDepth = kSanitized ? 500 : 10'000;
  std::deque<std::string> texts;
  std::deque<PluginBuilder> descriptors;
  chain_descriptors = &descriptors;
  next_in_chain = 0;
  Options options{.default_paths = false};
  for (int i = 0; i < kDepth; ++i) {
    const std::string& name = texts.emplace_back("p" + std::to_string(i));
    const std::string below = "[requires]\np" + std::to_string((i + kDepth - 1) % kDepth) + " = '1'";
    descriptors.emplace_back(name.c_str(), "1.0.0");
    options.builtin.push_back({name, texts.emplace_back(ManifestOf(name, i > 0 || ring ? below : "")),
                               [] { return (*chain_descriptors)[next_in_chain++].Finish(); }});
  }
  const Registry registry = Registry::Open(options).value();
  const std::string last = "p" + std::to_string(kDepth - 1);
  const Result<void> loaded = registry.Preload({last});
  if (ring) {
    EXPECT_THAT(loaded.error().message, HasSubstr("p0 -> " + last + " -> p" + std::to_string(kDepth - 2)));
    EXPECT_LT(loaded.error().message.size(), 2000U);
  } else {
    EXPECT_EQ(registry.Loaded().size(), kDepth);
    EXPECT_THAT(FormatLoadTree(registry.Loads()), HasSubstr("required by p1\n"));
  }
  EXPECT_EQ(registry.Problems().size(), ring ? 1 : 0);
}

TEST(DeepChain, TenThousandRequirementsFitInASmallStack) {
  RunOnStackOf(size_t{256} << 10, [] {
    LoadAndStopChain(false);
    LoadAndStopChain(true);
  });
}

}  // namespace
}  // namespace lazyplug::test
