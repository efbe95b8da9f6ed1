// The fields of errors, on each way by which one reaches a caller.
#include "core/support/puppets.hpp"

namespace lazyplug::test {
namespace {

class Fields : public PuppetSandbox {
 protected:
  // plugin, file, cause, remedy, and then the chain
  Names Of(const Error& error) const {
    Names fields = {error.plugin, Clean(error.file), error.cause, error.remedy};
    fields.insert(fields.end(), error.chain.begin(), error.chain.end());
    return fields;
  }
};

TEST_F(Fields, AFailedLoadKeepsThemThroughThePluginThatAsked) {
  Add("device");
  fs::remove(dir_ / Library("device"));
  Add("driver", "[requires]\ndevice = '1'");
  Error seen;
  Add("app", "[uses]\ndriver = '1'").run = [&](Context context, int64_t) {
    const Result<int64_t> result = Run(context, "driver");
    seen = result.error();
    return result.value();
  };
  const Registry registry = Open();
  const Names expected = {"device",
                          "DIR/" + Library("device"),
                          "its library does not exist",
                          "build or install it, or correct the library's name in the manifest",
                          "app",
                          "driver",
                          "device"};
  EXPECT_EQ(Of(Run(registry, "app").error()), expected);
  EXPECT_EQ(Of(seen), expected);
  EXPECT_EQ(registry.Status("driver")->error->chain, (Names{"driver", "device"}));
}

TEST_F(Fields, AFailedCallNamesThePluginInWhichItArose) {
  Add("inner").run = [](Context, int64_t x) -> int64_t {
    if (x == 0) throw std::invalid_argument("x is zero");
    throw Exception({.cause = "there is no licence", .remedy = "set LICENCE"});
  };
  Add("outer", "[uses]\ninner = '1'").run = [](Context context, int64_t x) {
    return Run(context, "inner", x).value();
  };
  const Registry registry = Open();
  EXPECT_EQ(Of(Run(registry, "outer", 0).error()),
            (Names{"inner", "DIR/inner.toml", "x is zero", "", "outer", "inner"}));
  const Error own = Run(registry, "inner", 1).error();
  EXPECT_EQ(Of(own), (Names{"inner", "DIR/inner.toml", "there is no licence", "set LICENCE", "inner"}));
  const auto& [code, message] = own;
  EXPECT_EQ(code, ErrorCode::kFailed);
  EXPECT_EQ(message, "inner.run: there is no licence\n  remedy: set LICENCE");
}

TEST_F(Fields, TheManifestsErrorsAndProblemsHaveThem) {
  Add("egg", "[requires]\nhen = '1'");
  Add("hen", "[requires]\negg = '1'");
  const Registry registry = Open();
  const std::string cause = "plugins require each other: egg -> hen -> egg";
  const std::string remedy = "move one of these from [requires] to [uses]; plugcheck says which";
  EXPECT_EQ(Of(Run(registry, "egg").error()), (Names{"egg", "DIR/egg.toml", cause, remedy, "egg"}));
  EXPECT_EQ(Of(Run(registry, "eggs").error()),
            (Names{"eggs", "", "there is no plugin 'eggs'", "did you mean 'egg'?", "eggs"}));
  const Problem problem = registry.Problems().at(0);
  EXPECT_EQ(std::tie(problem.cause, problem.remedy), std::tie(cause, remedy));
  EXPECT_EQ(problem.chain, (Names{"egg", "hen", "egg"}));
  const auto [severity, code, plugin, file, position, message] = problem;
  EXPECT_STREQ(ErrorCodeName(code), "cycle");
}

TEST_F(Fields, ALongChainKeepsItsEndsAndItsLength) {
  auto name = [](int number) { return "p" + std::to_string(number); };
  for (int i = 0; i < 99; ++i)
    Write(name(i) + ".toml", ManifestOf(name(i), "[requires]\n" + name(i + 1) + " = '1'"));
  // The last is first unusable, and then one that fails to load.
  for (const char* last : {"[requires]\nabsent = '1'", ""}) {
    Write("p99.toml", ManifestOf("p99", last));
    const Registry registry = Open();
    EXPECT_FALSE(registry.Preload({"p99"}).ok());
    for (int first = 0; first < 100; ++first) {
      Names expected;
      for (int i = first; i < 100; ++i) {
        if (i < first + 32 || i >= 68) expected.push_back(name(i));
      }
      EXPECT_EQ(registry.Status(name(first))->error->chain, expected);
    }
    EXPECT_THAT(registry.Status("p0")->error->message, testing::HasSubstr(" -> p7 -> (84 more) -> p92 -> "));
  }
}

}  // namespace
}  // namespace lazyplug::test
