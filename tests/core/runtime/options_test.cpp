// Each option of a registry, and the search path.
#include <lazyplug/builtin/healthy.hpp>

#include "core/support/puppets.hpp"

namespace lazyplug::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class OptionsTest : public PuppetSandbox {
 protected:
  Names ProblemsOf(const Registry& registry) const {
    Names lines;
    for (const Problem& problem : registry.Problems()) {
      lines.push_back((problem.severity == Severity::kError ? "E " : "W ") +
                      Clean(problem.message.substr(0, problem.message.find('\n'))));
    }
    return lines;
  }
};

TEST_F(OptionsTest, TheFirstFileOfANameWinsBrokenOrNot) {
  Write("first/a.toml", ManifestOf("a", "", "2.0.0"));
  Write("first/b.toml", "[plugin]\nname = 'b'\n");
  Write("first/c.toml", "[tool.other]\nx = 1\n");
  Write("first/.#a.toml", "an editor's lock");
  for (const std::string name : {"a", "b", "c"}) Write("second/" + name + ".toml", ManifestOf(name));
  const Registry registry = Open({.paths = {dir_ / "first", dir_ / "second"}});
  EXPECT_THAT(registry.Names(), ElementsAre("a", "b", "c"));
  EXPECT_EQ(registry.FindManifest("a").value()->version, "2.0.0");
  EXPECT_EQ(registry.FindManifest("b").error().code, ErrorCode::kBadManifest);
  EXPECT_EQ(Clean(registry.FindManifest("c").value()->file), "DIR/second/c.toml");
  EXPECT_THAT(ProblemsOf(registry), ElementsAre("E DIR/first/b.toml:1: [plugin] has no 'version'",
                                                "W DIR/second/a.toml: it is shadowed by DIR/first/a.toml",
                                                "W DIR/second/b.toml: it is shadowed by DIR/first/b.toml"));
}

TEST_F(OptionsTest, TheEnvironmentsPathCountsOnlyWhenTheHostGivesNone) {
  Write("one/from_one.toml", ManifestOf("from_one"));
  Write("two/from_two.toml", ManifestOf("from_two"));
  const ScopedVariable path(
      "LAZYPLUG_PATH", (dir_ / "one").string() + PathSeparator() + PathSeparator() + (dir_ / "two").string());
  EXPECT_THAT(Registry::Open()->Names(), testing::IsSupersetOf({"from_one", "from_two"}));
  EXPECT_THAT(Open({.paths = {dir_ / "two"}}).Names(), ElementsAre("from_two"));
  EXPECT_TRUE(Registry::Open({.default_paths = false})->Names().empty());
}

TEST_F(OptionsTest, ManifestsAreASnapshot) {
  Install({"healthy"});
  const Registry registry = Open();
  fs::remove(dir_ / "healthy.toml");
  Install({"showcase"});
  EXPECT_THAT(registry.Names(), ElementsAre("healthy"));
  EXPECT_TRUE(registry.Preload({"healthy"}).ok());
}

TEST_F(OptionsTest, WhatALaterVersionAddsIsOnlyAWarning) {
  Install({"showcase"});
  Write("showcase.toml", Replace(Replace(Fixture("showcase.toml"), "(n: int)", "(n: decimal)"), "[config]",
                                 "licence = 'MIT'\n[config]"));
  Write("future.toml", ManifestOf("future", "format = 2\n"));
  const Registry registry = Open();
  EXPECT_THAT(ProblemsOf(registry),
              ElementsAre(StartsWith("E DIR/future.toml:4: format 2 needs a newer lazyplug"),
                          StartsWith("W DIR/showcase.toml:6: unknown key 'licence'"),
                          StartsWith("W DIR/showcase.toml:15: ")));
  EXPECT_EQ(registry.Preload({"future"}).error().code, ErrorCode::kNeedsNewerLazyplug);
  EXPECT_THAT(Failure(registry.FindFunction("showcase.narrow"), ErrorCode::kNeedsNewerLazyplug),
              HasSubstr("unknown type 'decimal'"));
  EXPECT_EQ(registry.Function<int()>("showcase.count").value()().value(), 1);
}

TEST_F(OptionsTest, Disabled) {
  Add("base");
  Add("top", "[requires]\nbase = '1'");
  const Registry registry = Open({.disabled = {"base", "bsae"}});
  EXPECT_THAT(registry.Names(), ElementsAre("top"));
  EXPECT_EQ(registry.Status("base")->state, PluginState::kDisabled);
  EXPECT_EQ(Failure(Run(registry, "base"), ErrorCode::kDisabled),
            "cannot load plugin 'base': it is disabled\n"
            "  manifest: DIR/base.toml\n"
            "  needed for: call to base.run\n"
            "  remedy: enable it in the registry's options");
  EXPECT_EQ(Run(registry, "top").error().code, ErrorCode::kDisabled);
  EXPECT_THAT(ProblemsOf(registry),
              ElementsAre("W the option `disabled` names 'bsae', which is not installed",
                          "E DIR/top.toml:5: 'top' requires 'base', which is disabled"));
}

TEST_F(OptionsTest, OnlyKeepsWhatIsRequiredButNotWhatIsUsed) {
  Add("top", "[requires]\nbase = '1'\n'test.greeter/1' = '*'\n[uses]\nextra = '1'");
  Add("best", "[provides.'test.greeter/1']\npriority = 1");
  Add("chosen", "[provides.'test.greeter/1']");
  Add("base");
  Add("extra");
  EXPECT_THAT(Open({.only = Names{"top"}}).Names(), ElementsAre("base", "best", "top"));
  const Registry registry = Open({.only = Names{"top", "chosen"}});
  EXPECT_TRUE(Run(registry, "top").ok());
  EXPECT_THAT(registry.Loaded(), ElementsAre("base", "chosen", "top"));
  EXPECT_TRUE(Open({.only = Names{}}).Names().empty());
}

TEST_F(OptionsTest, Config) {
  Install({"showcase"});
  using Settings = std::tuple<int, double, std::string, std::vector<int>>;
  auto settings = [](const Registry& registry) {
    return registry.Function<Settings()>("showcase.settings").value()().value();
  };
  EXPECT_EQ(settings(Open()), Settings(32, 1.5, "plain", {1, 2}));
  EXPECT_EQ(settings(Open(
                {.config = {{"showcase", {{"gain", 2}, {"label", "loud"}, {"sizes", Literal::List{7}}}}}})),
            Settings(32, 2.0, "loud", {7}));
  auto refusal = [&](const std::string& key, const Literal& value) {
    return Failure(Registry::Open({.paths = {dir_}, .config = {{"showcase", {{key, value}}}}}),
                   ErrorCode::kBadOption);
  };
  EXPECT_EQ(refusal("blocksize", 1),
            "cannot configure plugin 'showcase': it has no setting 'blocksize'\n"
            "  manifest: DIR/showcase.toml\n"
            "  remedy: did you mean 'block_size'?");
  EXPECT_THAT(refusal("block_size", 1.5), HasSubstr("the setting 'block_size' must be int\n"));
  EXPECT_THAT(refusal("block_size", true), HasSubstr("must be int\n"));
  EXPECT_THAT(refusal("sizes", Literal::List{"x"}), HasSubstr("must be list[int]\n"));
}

TEST_F(OptionsTest, TheHostIsAPluginThatOthersRequire) {
  static constexpr Greeter kOwn = {sizeof(Greeter),
                                   [](void* state) { return static_cast<const char*>(state); }};
  char greeting[] = "from the host";
  Add("fits", "[requires]\neditor = '^2.1'\n'test.greeter/1' = '*'").init = [&](Context context) {
    const auto greeter = context.LoadProvider<Greeter>().value();
    Note(greeter->greet(greeter.state()));
  };
  Add("dated", "[requires]\neditor = '^1'");
  const Registry registry = Open(
      {.only = Names{"fits", "dated"}, .host = Host{"editor", "2.3.0", {HostInterface(&kOwn, greeting)}}});
  EXPECT_TRUE(Run(registry, "fits").ok());
  EXPECT_THAT(TakeEvents(), ElementsAre("from the host"));
  EXPECT_THAT(Failure(Run(registry, "dated"), ErrorCode::kVersionConflict),
              HasSubstr("'editor' is version 2.3.0"));
  EXPECT_THAT(registry.Names(), ElementsAre("dated", "fits"));
  EXPECT_THAT(registry.Loaded(), ElementsAre("fits"));
}

TEST_F(OptionsTest, WrongOptionsFailOpen) {
  EXPECT_EQ(Failure(Registry::Open({.host = Host{"editor", "2.3"}}), ErrorCode::kBadOption),
            "the option `host.version` has '2.3': it must have three numbers");
  EXPECT_FALSE(Registry::Open({.host = Host{"My App", "1.0.0"}}).ok());
  EXPECT_EQ(Failure(Registry::Open({.builtin = {builtin::healthy_plugin, builtin::healthy_plugin}}),
                    ErrorCode::kBadOption),
            "the option `builtin` has 'healthy': that name is taken");
}

TEST_F(OptionsTest, ABuiltinShadowsAFile) {
  Install({"healthy"});
  const Registry registry = Open({.builtin = {builtin::healthy_plugin}});
  EXPECT_TRUE(registry.Preload({"healthy"}).ok());
  EXPECT_TRUE(Mapped().empty());
  EXPECT_THAT(ProblemsOf(registry), ElementsAre("W DIR/healthy.toml: it is shadowed by <builtin healthy>"));
}

TEST_F(OptionsTest, TheLogSinkMayCallBackAndThrow) {
  Add("talker").run = [](Context context, int64_t) {
    context.Log(LogLevel::kInfo, "quiet");
    context.Log(LogLevel::kWarning, "loud");
    return 1;
  };
  std::optional<Registry> registry;
  registry = Open({.log = [&](LogLevel level, std::string_view plugin, std::string_view message) {
    Note(std::to_string(static_cast<int>(level)) + " " + std::string(plugin) + " " + std::string(message));
    throw std::runtime_error(registry->Loaded().at(0));
  }});
  EXPECT_EQ(Run(*registry, "talker").value(), 1);
  EXPECT_THAT(TakeEvents(),
              ElementsAre("0  loaded 'talker' for: call to talker.run", "1 talker quiet", "2 talker loud"));

  testing::internal::CaptureStderr();
  EXPECT_TRUE(Run(Registry::Open({.paths = {dir_}}).value(), "talker").ok());
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "talker: warning: loud\n");
}

}  // namespace
}  // namespace lazyplug::test
