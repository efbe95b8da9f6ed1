// When plugins stop, in which order, and when they must not.
#include <iostream>
#include <thread>

#include "core/support/latch.hpp"
#include "core/support/puppets.hpp"

namespace lazyplug::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Lifetime : public PuppetSandbox {
 protected:
  Puppet& AddNoted(const std::string& name, const std::string& tables = "") {
    Puppet& puppet = Add(name, tables);
    puppet.shutdown = [this, name](Context) { Note(name); };
    return puppet;
  }
};

TEST_F(Lifetime, DependentsStopFirstAndACycleInReverseLoadOrder) {
  AddNoted("app", "[uses]\nping = '1'");
  AddNoted("ping", "[uses]\npong = '1'");
  AddNoted("pong", "[requires]\nbase = '1'\n[uses]\nping = '1'").shutdown = [&](Context context) {
    Note("pong, calling base: " + std::to_string(Run(context, "base", 4).value()));
  };
  AddNoted("base");
  AddNoted("unloaded");
  const Registry registry = Open();
  registry.Preload({"app", "ping", "pong"}).value();
  registry.Close();
  EXPECT_THAT(TakeEvents(), ElementsAre("app", "pong, calling base: 4", "ping", "base"));
  EXPECT_EQ(registry.Status("app")->state, PluginState::kStopped);
  registry.Close();
  EXPECT_THAT(TakeEvents(), IsEmpty());
}

TEST_F(Lifetime, CallsAfterCloseFailCleanly) {
  AddNoted("warm", "[provides.'test.greeter/1']");
  AddNoted("cold");
  const Registry registry = Open();
  const auto warm = registry.Function<int(int)>("warm.run").value();
  const auto cold = registry.Function<int(int)>("cold.run").value();
  EXPECT_EQ(warm(1).value() + warm(2).value(), 3);
  registry.Close();
  EXPECT_EQ(Failure(warm(1), ErrorCode::kClosed),
            "the registry is closed\n  needed for: call to warm.run\n  remedy: close it after its last use, "
            "or open another");
  EXPECT_EQ(cold(1).error().code, ErrorCode::kClosed);
  EXPECT_EQ(registry.Preload({"cold"}).error().code, ErrorCode::kClosed);
  EXPECT_EQ(registry.Retry("warm").error().code, ErrorCode::kClosed);
  EXPECT_EQ(registry.LoadBest<Greeter>().error().code, ErrorCode::kClosed);
  EXPECT_THAT(registry.Names(), ElementsAre("cold", "warm"));
}

TEST_F(Lifetime, FunctionsAndHandlesOutliveTheRegistryObject) {
  Install({"showcase"});
  std::optional make = Open().Function<Handle(int)>("showcase.make_box").value();
  Handle box = (*make)(1).value();
  EXPECT_TRUE((*make)(2).ok());
  make.reset();
  EXPECT_THAT(TakeEvents(), ElementsAre("showcase: box 2 destroyed"));
  box = {};
  EXPECT_THAT(TakeEvents(), ElementsAre("showcase: box 1 destroyed", "showcase: stopped"));
}

TEST_F(Lifetime, AHandleThatAPluginKeepsLastsIntoItsShutdownAndNoLonger) {
  Install({"showcase"});
  for (const bool close : {false, true}) {
    {
      const Registry registry = Open();
      const Handle box = registry.Function<Handle(int)>("showcase.make_box").value()(1).value();
      registry.Function<void(Handle)>("showcase.keep").value()(box).value();
      if (close) registry.Close();
    }
    EXPECT_THAT(TakeEvents(), ElementsAre("showcase: stopped, with box 1", "showcase: box 1 destroyed"));
  }
}

TEST_F(Lifetime, ACallThatBeganDuringInitIsFreeAfterItAndDoesNotDelayClose) {
  Latch calling(1), loaded(1), reached(1), cancelled(1);
  std::thread worker;
  Add("far");
  Add("queue", "[uses]\nfar = '1'").run = [&](Context context, int64_t) {
    calling.count_down();
    loaded.wait();
    EXPECT_TRUE(Run(context, "far").ok());
    reached.count_down();
    cancelled.wait();
    return 0;
  };
  Puppet& owner = Add("owner", "[requires]\nqueue = '1'");
  owner.init = [&](Context context) {
    worker = std::thread([context] { EXPECT_TRUE(Run(context, "queue").ok()); });
    calling.wait();
  };
  owner.shutdown = [&](Context) {
    cancelled.count_down();
    worker.join();
  };
  const Registry registry = Open();
  registry.Preload({"owner"}).value();
  loaded.count_down();
  reached.wait();
  registry.Close();
  EXPECT_FALSE(worker.joinable());
}

TEST_F(Lifetime, ALogSinkMayCloseFromAPluginsOwnThread) {
  std::optional<Registry> registry;
  Latch returned(1), logged(1);
  std::thread worker;
  Puppet& puppet = Add("alarm");
  puppet.init = [&](Context context) {
    worker = std::thread([&, context] {
      returned.wait();
      context.Log(LogLevel::kError, "fire");
      logged.count_down();
    });
  };
  puppet.shutdown = [&](Context) { worker.join(); };
  registry = Open({.log = [&](LogLevel level, auto, auto) {
    if (level == LogLevel::kError) registry->Close();
  }});
  registry->Preload({"alarm"}).value();
  returned.count_down();
  logged.wait();
  registry.reset();
  EXPECT_FALSE(worker.joinable());
}

TEST_F(Lifetime, CloseDestroysHandlesBeforeTheirPluginAndOnlyOnce) {
  Install({"showcase"});
  const Registry registry = Open();
  Handle box = registry.Function<Handle(int)>("showcase.make_box").value()(1).value();
  auto wrappers = registry.Function<std::vector<Handle>(Handle)>("showcase.wrap").value()(box).value();
  registry.Close();
  EXPECT_THAT(TakeEvents(), ElementsAre("showcase: box 1 destroyed", "showcase: stopped"));
  box = {};
  wrappers.clear();
  EXPECT_THAT(TakeEvents(), IsEmpty());
}

TEST_F(Lifetime, AHeldInterfaceDelaysTheStop) {
  AddNoted("codec", "[provides.'test.greeter/1']");
  const Registry registry = Open();
  std::optional codec = registry.LoadBest<Greeter>().value();
  registry.Close();
  EXPECT_STREQ((*codec)->greet(codec->state()), "codec");
  EXPECT_THAT(TakeEvents(), IsEmpty());
  codec.reset();
  EXPECT_THAT(TakeEvents(), ElementsAre("codec"));
}

TEST_F(Lifetime, CloseFromInsideAPluginDoesNotHang) {
  for (const std::string from : {"init", "call", "worker"}) {
    std::optional<Registry> registry;
    Puppet& puppet = AddNoted(from);
    if (from == "init") puppet.init = [&](Context) { registry->Close(); };
    puppet.run = [&](Context context, int64_t) {
      context.ParallelFor(from == "worker" ? 64 : 1, 1, [&](size_t, size_t) { registry->Close(); });
      return 1;
    };
    registry = Open({.threads = 4});
    EXPECT_EQ(Run(*registry, from).value(), 1);
    EXPECT_EQ(Run(*registry, from).error().code, ErrorCode::kClosed);
    EXPECT_THAT(TakeEvents(), IsEmpty());
    registry.reset();
    EXPECT_THAT(TakeEvents(), ElementsAre(from));
  }
}

struct Namesake {
  static constexpr char kHandleName[] = "box";
};
Handle MakeNamesake(Context context) { return context.NewHandle<Namesake>(); }

TEST_F(Lifetime, AHandleOfTheWrongPluginNamesBoth) {
  Install({"showcase"});
  Add("other", "[functions.make]\nsignature = '() -> handle'").builder->Export<MakeNamesake>("make");
  const Registry registry = Open();
  const Handle box = registry.Function<Handle()>("other.make").value()().value();
  EXPECT_EQ(Failure(registry.Function<int(Handle)>("showcase.open_box").value()(box), ErrorCode::kWrongType),
            "showcase.open_box: expected a handle of type 'box', got one of another type of that name\n"
            "  note: plugin 'other' made the 'box' that plugin 'showcase' was given");
}

using LifetimeDeathTest = Lifetime;

TEST_F(LifetimeDeathTest, AStaticRegistryRunsNoPluginCodeAtExit) {
  Install({"showcase"});
  Add("guard").shutdown = [](Context) { std::abort(); };
  auto exit_with_statics = [&](bool from_another_thread) {
    static const Registry registry = Open({.log = [](LogLevel level, auto, auto) {
      if (level == LogLevel::kInfo) std::abort();  // a box or the state was destroyed
    }});
    static Handle box;
    box = registry.Function<Handle(int)>("showcase.make_box").value()(1).value();
    registry.Preload({"guard"}).value();
    if (from_another_thread) std::thread([] { std::exit(7); }).join();
    std::exit(7);
  };
  EXPECT_EXIT(exit_with_statics(false), testing::ExitedWithCode(7), "^$");
  EXPECT_EXIT(exit_with_statics(true), testing::ExitedWithCode(7), "^$");
}

TEST_F(LifetimeDeathTest, NorDoesOneThatLoadedWhileItWasBeingMade) {
#if defined(__MINGW32__) && !defined(_UCRT)
  // MSVCRT gives no notice of exit before it destroys the newest static, so there the plugin is stopped.
  const char* const said = "^stopped$";
#else
  const char* const said = "^$";
#endif
  Add("guard").shutdown = [](Context) { std::cerr << "stopped"; };
  auto exit_with_static = [&] {
    static const Registry registry = [&] {
      Registry opened = Open();
      opened.Preload({"guard"}).value();
      return opened;
    }();
    std::exit(7);
  };
  EXPECT_EXIT(exit_with_static(), testing::ExitedWithCode(7), said);
}

}  // namespace
}  // namespace lazyplug::test
