// A folder of sound plugins, in which a test breaks one.
#pragma once

#include "core/support/sandbox.hpp"

namespace lazyplug::test {

class Faults : public Sandbox {
 protected:
  Faults() { Install({"healthy", "even", "odd"}); }

  void ExpectFault(const std::string& plugin, ErrorCode code, const std::string& cause,
                   const std::string& remedy, const std::string& library = "") {
    const Registry registry = Open();
    const std::string message = "cannot load plugin '" + plugin + "': " + cause + "\n  manifest: DIR/" +
                                plugin + ".toml\n  library: DIR/" +
                                (library.empty() ? Library(plugin) : library) + "\n  needed for: call to " +
                                plugin + ".answer\n  remedy: " + remedy;
    EXPECT_EQ(Failure(Answer(registry, plugin), code), message);
    EXPECT_EQ(Failure(Answer(registry, plugin), code), message);
    EXPECT_EQ(registry.Loads().size(), 1U) << "a failure is remembered";
    EXPECT_EQ(registry.Status(plugin)->state, PluginState::kFailed);
    EXPECT_TRUE(registry.Function<bool(int)>("even.test").value()(2).value());
  }

  // `healthy`, with this in place of its library. Then the repair.
  void ExpectBadFile(ErrorCode code, const std::string& cause,
                     const std::string& remedy = "reinstall or rebuild the plugin") {
    ExpectFault("healthy", code, cause, remedy);
    const Registry registry = Open();
    EXPECT_FALSE(Answer(registry, "healthy").ok());
    EXPECT_FALSE(Mapped().contains(Library("healthy")));
    fs::remove(dir_ / Library("healthy"));
    Write(Library("healthy"), good_);
    EXPECT_FALSE(Answer(registry, "healthy").ok()) << "until Retry";
    registry.Retry("healthy").value();
    EXPECT_EQ(Answer(registry, "healthy").value(), 42);
  }

  const std::string good_ = Fixture(Library("healthy"));
  const std::string same_build_ =
      "make the two agree and rebuild, or install both from one build; then open a new registry";
  const std::string retry_ = "remove that cause, then call Retry";
};

}  // namespace lazyplug::test
