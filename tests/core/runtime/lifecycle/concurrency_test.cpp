// Races. A hang shows as the test's time limit.
#include <atomic>
#include <random>
#include <thread>

#include "core/support/threads.hpp"

namespace lazyplug::test {
namespace {

using testing::ElementsAre;

class Races : public PuppetSandbox, public testing::WithParamInterface<int> {};

TEST_P(Races, SixtyFourThreadsOverARandomGraph) {
  constexpr int kPlugins = 40;
  struct Node {
    std::vector<int> required, used;
    bool fails = false, loadable = true;
    std::atomic<int> inits{0}, stops{0};
  };
  std::vector<Node> nodes(kPlugins);
  std::mt19937 random(GetParam());
  auto name = [](int i) { return "p" + std::to_string(i); };
  for (int i = 0; i < kPlugins; ++i) {
    Node& node = nodes[i];
    std::string eager = "[requires]\n", lazy = "[uses]\n";
    node.fails = random() % 12 == 0;
    node.loadable = !node.fails;
    for (int other = 0; other < kPlugins; ++other) {
      if (other == i || random() % 12 != 0) continue;
      const bool required = other < i && random() % 2 == 0;
      (required ? node.required : node.used).push_back(other);
      (required ? eager : lazy) += name(other) + " = '1'\n";
      if (required && !nodes[other].loadable) node.loadable = false;
    }
    Puppet& puppet = Add(name(i), eager + lazy);
    puppet.init = [&](Context context) {
      ++node.inits;
      std::this_thread::yield();
      for (const int other : node.required) EXPECT_TRUE(Run(context, name(other), 0).ok());
      if (node.fails) throw std::runtime_error("injected");
    };
    puppet.run = [&](Context context, int64_t depth) {
      for (const int other : depth > 0 ? node.used : std::vector<int>()) {
        EXPECT_EQ(Run(context, name(other), depth - 1).ok(), nodes[other].loadable);
      }
      return depth;
    };
    puppet.shutdown = [&](Context) {
      ++node.stops;
      for (const int other : node.required) EXPECT_EQ(nodes[other].stops, 0);
    };
  }

  const Registry registry = Open();
  OnThreads(64, [&](int thread) {
    for (int step = 0; step < 5; ++step) {
      const int i = (thread * 7 + step * 13) % kPlugins;
      EXPECT_EQ(Run(registry, name(i), 2).ok(), nodes[i].loadable);
      EXPECT_EQ(registry.Status(name(i))->state,
                nodes[i].loadable ? PluginState::kLoaded : PluginState::kFailed);
    }
  });
  registry.Close();
  for (const Node& node : nodes) {
    const bool reached = std::ranges::all_of(node.required, [&](int other) { return nodes[other].loadable; });
    EXPECT_EQ(node.inits, reached ? 1 : 0);
    EXPECT_EQ(node.stops, node.loadable ? 1 : 0);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, Races, testing::Range(1, 9));

TEST_F(Concurrency, ASlowInitDelaysNoOtherPlugin) {
  Latch started(1), released(1);
  Add("slow").init = [&](Context) {
    started.count_down();
    released.wait();
  };
  Add("quick");
  const Registry registry = Open();
  const std::jthread loader([&] { EXPECT_TRUE(Run(registry, "slow").ok()); });
  started.wait();
  EXPECT_EQ(Run(registry, "quick", 3).value(), 3);
  EXPECT_EQ(registry.Status("slow")->state, PluginState::kLoading);
  released.count_down();
}

TEST_F(Concurrency, CloseWaitsForRunningCalls) {
  std::atomic<int> running{0}, calls{0};
  Puppet& busy = Add("busy");
  busy.run = [&](Context, int64_t) {
    ++running, ++calls;
    std::this_thread::yield();
    return --running;
  };
  busy.shutdown = [&](Context) { Note("running: " + std::to_string(running)); };
  for (int round = 0; round < 20; ++round) {
    calls = 0;
    const Registry registry = Open();
    const auto run = registry.Function<int(int)>("busy.run").value();
    OnThreads(6, [&](int thread) {
      if (thread >= 2) {
        while (run(0).ok()) continue;
        return;
      }
      while (calls < 50) std::this_thread::yield();
      registry.Close();
      EXPECT_EQ(registry.Status("busy")->state, PluginState::kStopped);
    });
    EXPECT_THAT(TakeEvents(), ElementsAre("running: 0"));
  }
}

TEST_F(Concurrency, HandlesAreDestroyedOnceWhenReleaseRacesClose) {
  Install({"showcase"});
  const Registry registry = Open();
  const auto make = registry.Function<Handle(int)>("showcase.make_box").value();
  std::vector<Handle> boxes(200);
  for (Handle& box : boxes) box = make(1).value();
  OnThreads(5, [&](int thread) {
    if (thread == 4) return registry.Close();
    for (size_t i = thread; i < boxes.size(); i += 4) boxes[i] = {};
  });
  const Names events = TakeEvents();
  EXPECT_EQ(events.size(), 201U);
  EXPECT_EQ(events.back(), "showcase: stopped");
}

}  // namespace
}  // namespace lazyplug::test
