#include "core/support/puppets.hpp"

namespace lazyplug::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

// The same interface, after it has grown.
struct LongerGreeter {
  static constexpr char kId[] = "test.greeter/1";
  uint32_t size;
  const char* (*greet)(void* state);
  void (*wave)(void* state);
};

class Interfaces : public PuppetSandbox {
 protected:
  Puppet& AddGreeter(const std::string& name, int priority, const std::string& rest = "",
                     const std::string& version = "1.0.0") {
    return Add(name, "[provides.'test.greeter/1']\npriority = " + std::to_string(priority) + "\n" + rest,
               version);
  }
};

TEST_F(Interfaces, ProvidersAreListedWithTheirMetadataAndNothingLoads) {
  AddGreeter("zeta", 5, "[metadata]\nextensions = ['png']\nmenu.title = 'Zeta'");
  AddGreeter("low", -1);
  AddGreeter("alpha", 5);
  AddGreeter("off", 9);
  AddGreeter("broken", 9, "[config]\nx = {}");
  const auto providers = Open({.disabled = {"off"}}).Providers<Greeter>();
  Names names;
  for (const auto& provider : providers) names.push_back(provider.manifest().name);
  EXPECT_THAT(names, ElementsAre("alpha", "zeta", "low"));
  const Literal& metadata = providers[1].manifest().metadata;
  EXPECT_TRUE(metadata["extensions"].Contains("png"));
  EXPECT_FALSE(providers[0].manifest().metadata["extensions"].Contains("png"));
  EXPECT_EQ(metadata["menu"]["title"], Literal("Zeta"));
  EXPECT_TRUE(Mapped().empty());

  const Interface<Greeter> zeta = providers[1].Load().value();
  EXPECT_STREQ(zeta->greet(zeta.state()), "zeta");
  EXPECT_THAT(Mapped(), ElementsAre(Library("zeta")));
}

TEST_F(Interfaces, TheBestThatLoadsFallsBackAndSaysWhatItSkipped) {
  AddGreeter("unwanted", 4);
  AddGreeter("gpu", 3).init = [](Context) { throw std::runtime_error("no GPU"); };
  AddGreeter("needy", 2, "[requires]\nghost = '*'");
  AddGreeter("plain", 1);
  AddGreeter("last", 0);
  const Registry registry = Open();
  std::vector<Error> skipped;
  const auto best =
      registry.LoadBest<Greeter>([](const Manifest& m) { return m.name != "unwanted"; }, &skipped).value();
  EXPECT_EQ(best.name(), "plain");
  ASSERT_EQ(skipped.size(), 2U);
  EXPECT_THAT(skipped[0].message, StartsWith("cannot load plugin 'gpu': its init failed: no GPU"));
  EXPECT_EQ(skipped[1].code, ErrorCode::kMissingDependency);
  EXPECT_THAT(TakeEvents(), ElementsAre(StartsWith(": skipped 'gpu': "), StartsWith(": skipped 'needy': ")));
  EXPECT_THAT(registry.Loaded(), ElementsAre("plain"));

  EXPECT_THAT(Failure(registry.LoadBest<Greeter>([](const Manifest& m) { return m.name == "gpu"; }),
                      ErrorCode::kNoProvider),
              StartsWith("no provider of 'test.greeter/1' could be loaded\nskipped 'gpu': cannot load"));
  EXPECT_THAT(
      Failure(registry.LoadBest<Greeter>([](const Manifest&) { return false; }), ErrorCode::kNoProvider),
      StartsWith("no suitable plugin provides 'test.greeter/1'"));
}

TEST_F(Interfaces, AnOlderTableIsRefusedUnlessTheHostAllowsIt) {
  AddGreeter("old", 0);
  const Provider<LongerGreeter> provider = Open().Providers<LongerGreeter>().at(0);
  EXPECT_THAT(Failure(provider.Load(), ErrorCode::kInterfaceTooOld),
              HasSubstr("its table has 16 bytes, and the caller needs 24"));
  const auto loaded = provider.Load(sizeof(Greeter)).value();
  EXPECT_STREQ(loaded->greet(loaded.state()), "old");
  EXPECT_EQ(loaded->wave, nullptr);
}

TEST_F(Interfaces, APluginReachesTheProvidersThatFitItsRange) {
  AddGreeter("too_new", 9, "", "2.0.0");
  AddGreeter("first", 2);
  AddGreeter("second", 1);
  AddGreeter("wrapper", 5, "[uses]\n'test.greeter/1' = '^1'").run = [](Context context, int64_t) {
    EXPECT_THAT(context.Providers<Greeter>(), ElementsAre("first", "second"));
    EXPECT_EQ(context.LoadProvider<Greeter>("second")->name(), "second");
    EXPECT_EQ(context.LoadProvider<Greeter>()->name(), "first");
    EXPECT_EQ(context.LoadProvider<Greeter>("too_new").error().code, ErrorCode::kNoProvider);
    return 1;
  };
  Add("stranger").run = [](Context context, int64_t) {
    return context.LoadProvider<Greeter>().value().name().size();
  };
  const Registry registry = Open();
  EXPECT_EQ(Run(registry, "wrapper").value(), 1);
  EXPECT_THAT(registry.Loaded(), ElementsAre("wrapper", "second", "first"));
  EXPECT_THAT(registry.Status("first")->load->chain, ElementsAre("wrapper"));
  EXPECT_EQ(Run(registry, "stranger").error().code, ErrorCode::kUndeclaredDependency);
}

}  // namespace
}  // namespace lazyplug::test
