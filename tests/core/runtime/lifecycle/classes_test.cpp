#include <lazyplug/builtin/square.hpp>

#include "core/support/threads.hpp"
#include "fixtures/shape.hpp"

// Other definitions under the id of geometry::Shape, as an outdated header would have.
namespace outdated {

struct MoreMethods : geometry::Shape {
  virtual void Rotate() = 0;
};
LAZYPLUG_INTERFACE(MoreMethods, "test.shape/1", double, const std::string&);

struct OtherParameters : geometry::Shape {};
LAZYPLUG_INTERFACE(OtherParameters, "test.shape/1", float, const std::string&);

struct MoreData : geometry::Shape {
  int64_t colour = 0;
};
LAZYPLUG_INTERFACE(MoreData, "test.shape/1", double, const std::string&);

struct NoParameters : geometry::Shape {};
LAZYPLUG_INTERFACE(NoParameters, "test.shape/1");

struct Table {
  static constexpr char kId[] = "test.shape/1";
  uint32_t size;
};

}  // namespace outdated

namespace lazyplug::test {
namespace {

using geometry::Shape;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

struct Counter {
  virtual ~Counter() = default;
  virtual int Next() = 0;
  virtual std::shared_ptr<Counter> Self() = 0;
};
LAZYPLUG_INTERFACE(Counter, "test.counter/1", std::unique_ptr<int>, std::function<void()>);

class alignas(64) OwnCounter : public Counter, public std::enable_shared_from_this<OwnCounter> {
 public:
  OwnCounter(std::unique_ptr<int> count, std::function<void()> at_end)
      : count_(std::move(count)), at_end_(std::move(at_end)) {}
  ~OwnCounter() override { at_end_(); }
  int Next() override { return ++*count_; }
  std::shared_ptr<Counter> Self() override { return shared_from_this(); }

 private:
  std::unique_ptr<int> count_;
  std::function<void()> at_end_;
};

// A shape that is made of the best other one.
class Framed final : public Shape {
 public:
  Framed(Context context, double side, const std::string& label)
      : inner_(context.CreateBest<Shape>(side + 2, label).value()) {}
  double Area() const override { return inner_->Area(); }
  std::vector<std::string> Labels() const override { return {"framed"}; }
  void Scale(double factor) override { inner_->Scale(factor); }

 private:
  std::shared_ptr<Shape> inner_;
};

#ifdef _LIBCPP_VERSION
constexpr char kOwnAbi[] = "libc++ (std::__1)";
#else
constexpr char kOwnAbi[] = "libstdc++";
#endif

struct ForeignBuild {
  std::string folder;
  std::string abi;
  std::string mark = kOwnAbi;
};

std::vector<ForeignBuild> ForeignBuilds() {
#ifdef _LIBCPP_VERSION  // a system has it in one ABI, so this build only claims another
  return {{"", "libc++ (std::__2)", "libc++ (std::__2)"}};
#else
  return {{"debug/", "libstdc++ with debug containers (_GLIBCXX_DEBUG)"},
          {"old_string/", "libstdc++ with the old std::string (_GLIBCXX_USE_CXX11_ABI=0)"}};
#endif
}

class Classes : public PuppetSandbox {
 protected:
  void InstallSquare(const std::string& build) const {
    Install({"square"});
    Write(Library("square"), Fixture(build + "/" + Library("square")));
  }
  void InstallForeignSquare(const ForeignBuild& build) const {
    Install({"square"});
    WriteEdited(Library("square"), Replace(Fixture(build.folder + Library("square")), kOwnAbi, build.mark));
  }
  void AddFramed(int priority) {
    Add("framed",
        "[uses]\n'test.shape/1' = '*'\n[provides.'test.shape/1']\npriority = " + std::to_string(priority))
        .builder->Provide<Shape, Framed>();
  }
  void AddCounter() {
    Puppet& puppet = Add("counter", "[provides.'test.counter/1']");
    puppet.builder->Provide<Counter, OwnCounter>();
    puppet.shutdown = [this](Context) { Note("stopped"); };
  }
  std::shared_ptr<Counter> NewCounter(const Registry& registry) {
    return registry.Create<Counter>("counter", std::make_unique<int>(41), [this] { Note("destroyed"); })
        .value();
  }
};

TEST_F(Classes, AnObjectGetsItsArgumentsAndItsPluginsState) {
  Install({"square"});
  const Registry registry = Open({.config = {{"square", {{"unit", "cm"}}}}});
  const auto providers = registry.Providers<Shape>();
  EXPECT_THAT(Mapped(), IsEmpty());

  const std::shared_ptr<Shape> first = registry.Create<Shape>("square", 3, "first").value();
  const std::shared_ptr<Shape> second = providers.at(0).Create(4.0, "second").value();
  first->Scale(2);
  EXPECT_EQ(first->Area(), 36);
  EXPECT_EQ(second->Area(), 16);
  EXPECT_THAT(second->Labels(), ElementsAre("second", "cm"));
  EXPECT_EQ(dynamic_cast<geometry::Named&>(*first).Name(), "square");
  EXPECT_EQ(registry.Loads().size(), 1U);
}

TEST_F(Classes, ExceptionsKeepTheirTypeButAConstructorsIsAnError) {
  Install({"square"});
  const Registry registry = Open();
  EXPECT_THAT([&] { registry.Create<Shape>("square", 1, "").value()->Scale(11); },
              testing::Throws<geometry::TooLarge>(testing::Field(&geometry::TooLarge::factor, 11)));

  const auto refused = registry.Create<Shape>("square", -1, "");
  EXPECT_EQ(Failure(refused, ErrorCode::kInvalidArgument),
            "plugin 'square' cannot create 'test.shape/1': the side is negative");
  EXPECT_EQ(refused.error().plugin, "square");
  EXPECT_EQ(refused.error().cause, "the side is negative");
  EXPECT_EQ(Clean(refused.error().file), "DIR/square.toml");

  registry.Close();
  EXPECT_EQ(registry.Status("square")->state, PluginState::kStopped) << "the failure holds nothing";
  EXPECT_EQ(registry.Create<Shape>("square", 1, "").error().code, ErrorCode::kClosed);
}

TEST_F(Classes, AnObjectKeepsItsPluginRunningButAWeakPointerDoesNot) {
  AddCounter();
  for (const bool close : {false, true}) {
    std::optional<Registry> registry = Open();
    std::shared_ptr<Counter> counter = NewCounter(*registry)->Self();
    const std::weak_ptr<Counter> weak = counter;
    if (close) registry->Close();
    registry.reset();
    EXPECT_EQ(counter->Next(), 42);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(dynamic_cast<OwnCounter*>(counter.get())) % 64, 0U);
    EXPECT_THAT(TakeEvents(), IsEmpty());
    counter.reset();
    EXPECT_THAT(TakeEvents(), ElementsAre("destroyed", "stopped"));
  }
}

TEST_F(Classes, ThreadsCreateAndReleaseWhileTheRegistryCloses) {
  AddCounter();
  const Registry registry = Open();
  std::atomic<size_t> made{0};
  OnThreads(5, [&](int thread) {
    while (thread == 0 && made < 200) std::this_thread::yield();
    if (thread == 0) return registry.Close();
    while (const auto counter =
               registry.Create<Counter>("counter", std::make_unique<int>(1), [this] { Note("destroyed"); })) {
      EXPECT_EQ((*counter)->Next(), 2);
      ++made;
    }
  });
  Names expected(made, "destroyed");
  expected.emplace_back("stopped");
  EXPECT_EQ(TakeEvents(), expected);
}

using ClassesDeathTest = Classes;

TEST_F(ClassesDeathTest, AnObjectThatIsLeftAtExitIsNotDestroyed) {
  AddCounter();
  auto exit_with_static = [&] {
    static std::shared_ptr<Counter> counter;
    counter = Open().Create<Counter>("counter", nullptr, [] { std::abort(); }).value();
    [[maybe_unused]] static void* volatile reachable = counter.get();  // for leak checkers
    std::exit(7);
  };
  EXPECT_EXIT(exit_with_static(), testing::ExitedWithCode(7), "^$");
}

TEST_F(Classes, AnotherCxxAbiIsRefusedBeforeTheLibraryIsMapped) {
  for (const ForeignBuild& build : ForeignBuilds()) {
    InstallForeignSquare(build);
    SetVariable("SQUARE_WAS_LOADED", "");
    const Registry registry = Open();
    const std::string cause = "its classes are built for " + build.abi + ", and the caller for " + kOwnAbi;
    EXPECT_THAT(Failure(registry.Create<Shape>("square", 1, ""), ErrorCode::kAbiMismatch),
                StartsWith("cannot use plugin 'square': " + cause +
                           "\n  manifest: DIR/square.toml\n  library: DIR/" + Library("square")));
    EXPECT_EQ(getenv("SQUARE_WAS_LOADED"), nullptr);

    EXPECT_EQ(registry.Function<int(int)>("square.side").value()(49).value(), 7) << "functions are portable";
    EXPECT_NE(getenv("SQUARE_WAS_LOADED"), nullptr);
    EXPECT_EQ(registry.Create<Shape>("square", 1, "").error().cause, cause);
  }
}

TEST_F(Classes, NorDoesAPluginGetAClassOfAnotherCxxAbi) {
  const ForeignBuild build = ForeignBuilds().front();
  InstallForeignSquare(build);
  AddFramed(9);
  EXPECT_THAT(Failure(Open().Create<Shape>("framed", 1, ""), ErrorCode::kNoProvider),
              HasSubstr("its classes are built for " + build.abi));
  EXPECT_THAT(Mapped(), ElementsAre(Library("framed")));
}

TEST_F(Classes, AnotherDefinitionOfTheInterfaceIsRefused) {
  Install({"square"});
  const Registry registry = Open();
  const ErrorCode mismatch = ErrorCode::kSignatureMismatch;
  EXPECT_THAT(Failure(registry.Create<outdated::OtherParameters>("square", 1, ""), mismatch),
              testing::ContainsRegex("makes geometry::Shape\\* \\(double, .*OtherParameters\\* \\(float, "));
  EXPECT_THAT(Failure(registry.Providers<outdated::Table>().at(0).Load(0), mismatch),
              HasSubstr("it provides 'test.shape/1' as a C++ class, and the caller expects a table"));

  InstallSquare("bare");  // with no RTTI, the names of the types are unknown
  const Registry bare = Open();
  EXPECT_THAT(Failure(bare.Create<outdated::MoreMethods>("square", 1, ""), mismatch),
              HasSubstr("the length of its virtual table is 3, and the caller's is 4"));
  EXPECT_THAT(Failure(bare.Create<outdated::MoreData>("square", 1, ""), mismatch),
              HasSubstr("its size is 8, and the caller's is 16"));
  EXPECT_THAT(Failure(bare.Create<outdated::NoParameters>("square"), mismatch),
              HasSubstr("its number of constructor parameters is 2, and the caller's is 0"));

  Add("table", "[provides.'test.shape/1']").builder->Provide(outdated::Table{sizeof(outdated::Table)});
  EXPECT_THAT(Failure(Open().Create<Shape>("table", 1, ""), mismatch),
              HasSubstr("as a table, and the caller expects a class"));
}

TEST_F(Classes, TheWrongPluginIsNamedWithTheRightOnes) {
  Install({"square", "healthy"});
  Write("broken.toml", "[plugin");
  const Registry registry = Open();
  const auto refused = registry.Create<Shape>("healthy", 1, "");
  EXPECT_THAT(Failure(refused, ErrorCode::kNoProvider), HasSubstr("it does not provide 'test.shape/1'"));
  EXPECT_EQ(refused.error().remedy, "choose one that does: square");
  EXPECT_EQ(registry.Create<Shape>("sqare", 1, "").error().remedy, "did you mean 'square'?");
  EXPECT_EQ(registry.Create<Shape>("broken", 1, "").error().code, ErrorCode::kBadManifest);
  EXPECT_EQ(Open({.disabled = {"square"}}).Create<Shape>("square", 1, "").error().code, ErrorCode::kDisabled);
  EXPECT_THAT(Mapped(), IsEmpty());
  Write(Library("square"), Fixture(Library("square")).substr(0, 700));
  EXPECT_EQ(registry.Create<Shape>("square", 1, "").error().code, ErrorCode::kLibraryDamaged);
}

TEST_F(Classes, TheBestIsTheFirstThatIsAcceptedLoadsAndFits) {
  Install({"square"});
  AddFramed(9);
  Add("table", "[provides.'test.shape/1']\npriority = 7").builder->Provide(outdated::Table{4});
  const Registry registry = Open();
  const auto plain = [](const Manifest& manifest) { return manifest.name != "framed"; };
  EXPECT_EQ(registry.CreateBest<Shape>(plain, 3, "").value()->Area(), 9);
  EXPECT_THAT(TakeEvents(), ElementsAre(StartsWith(": skipped 'table': ")));
  EXPECT_EQ(registry.CreateBest<Shape>({}, 3, "").value()->Area(), 25);
  EXPECT_EQ(registry.CreateBest<Shape>(0, "").value()->Area(), 4);
  EXPECT_EQ(registry.CreateBest<Shape>([](const Manifest&) { return false; }, 3, "").error().cause,
            "no suitable plugin provides 'test.shape/1': the filter turned down framed, table, square");
  EXPECT_EQ(Open({.disabled = {"framed", "table", "square"}}).CreateBest<Shape>(3, "").error().cause,
            "no suitable plugin provides 'test.shape/1': the host has disabled framed, table, square");

  const Error error = registry.CreateBest<Shape>({}, -3, "").error();
  EXPECT_EQ(error.cause, "the side is negative");
  EXPECT_EQ(error.plugin, "square");
  EXPECT_THAT(error.chain, ElementsAre("framed", "square"));
}

TEST_F(Classes, APluginsStateMayHoldAnObjectOfWhatItRequires) {
  AddCounter();
  std::shared_ptr<Counter> kept;
  auto create = [&](Context context) {
    kept =
        context.Create<Counter>("counter", std::make_unique<int>(1), [this] { Note("destroyed"); }).value();
  };
  Puppet& user = Add("user", "[requires]\n'test.counter/1' = '*'");
  user.init = create;
  user.run = [&](Context, int64_t) { return kept->Next(); };
  user.shutdown = [&](Context) { kept.reset(); };
  Add("hasty", "[uses]\n'test.counter/1' = '*'").init = create;
  Add("stranger").run = [&](Context context, int64_t) { return create(context), 0; };
  {
    const Registry registry = Open();
    EXPECT_EQ(Run(registry, "user").value(), 2);
    EXPECT_THAT(Failure(Run(registry, "hasty"), ErrorCode::kInitFailed), HasSubstr("does not require it"));
    EXPECT_EQ(Run(registry, "stranger").error().code, ErrorCode::kUndeclaredDependency);
  }
  EXPECT_THAT(TakeEvents(), ElementsAre("destroyed", "stopped"));
}

TEST_F(Classes, APluginIsToldWhyTheProviderThatItNamesCannotBeUsed) {
  Install({"square"});
  AddCounter();
  AddFramed(9);
  Write("broken.toml", "[plugin");
  std::string name;
  Error error;
  auto create = [&](Context context, int64_t) -> int64_t {
    const auto shape = context.Create<Shape>(name, 3, "");
    if (!shape) error = shape.error();
    return shape ? static_cast<int64_t>((*shape)->Area()) : 0;
  };
  Add("open", "[uses]\n'test.shape/1' = '*'").run = create;
  Add("picky", "[uses]\n'test.shape/1' = '>=99'").run = create;
  Add("named", "[uses]\nsquare = '*'\ncounter = '*'").run = create;
  const Registry registry = Open({.disabled = {"framed"}});
  for (const auto& [caller, provider, code] : {std::tuple("open", "framed", ErrorCode::kDisabled),
                                               {"open", "broken", ErrorCode::kBadManifest},
                                               {"open", "counter", ErrorCode::kNoProvider},
                                               {"named", "counter", ErrorCode::kNoProvider},
                                               {"picky", "square", ErrorCode::kVersionConflict},
                                               {"open", "sqare", ErrorCode::kNotFound}}) {
    name = provider;
    EXPECT_EQ(Run(registry, caller).value(), 0) << name;
    EXPECT_EQ(error.code, code) << error.message;
    EXPECT_EQ(error.plugin, name);
  }
  EXPECT_EQ(error.remedy, "did you mean 'square'?");

  name = "framed";
  EXPECT_EQ(Run(registry, "named").value(), 0);
  EXPECT_EQ(error.code, ErrorCode::kUndeclaredDependency);
  name = "square";
  EXPECT_EQ(Run(registry, "named").value(), 9) << "declaring the plugin is enough";
}

TEST_F(Classes, AStaticPluginProvidesThemToo) {
  AddFramed(9);
  const Registry registry = Open({.builtin = {builtin::square_plugin}});
  EXPECT_THAT(registry.Create<Shape>("square", 2, "in").value()->Labels(), ElementsAre("in", "m"));
  EXPECT_EQ(registry.Create<Shape>("framed", 2, "").value()->Area(), 16);
}

TEST_F(Classes, TwoClassesForOneInterfaceAreRefused) {
  Puppet& puppet = Add("twice", "[provides.'test.counter/1']");
  puppet.builder->Provide<Counter, OwnCounter>();
  puppet.builder->Provide<Counter, OwnCounter>();
  EXPECT_THAT(Failure(Open().Preload({"twice"}), ErrorCode::kManifestMismatch),
              HasSubstr("it provides two classes for 'test.counter/1'"));
}

TEST_F(Classes, APluginWithoutExceptionsStillReportsItsErrors) {
  InstallSquare("bare");
  const Registry registry = Open();
#ifndef __SANITIZE_ADDRESS__  // UBSan comes with it, and wants RTTI for each virtual call
  EXPECT_EQ(registry.Create<Shape>("square", 3, "").value()->Area(), 9);
#endif
  EXPECT_EQ(registry.Function<std::string()>("square.unit").value()().value(), "m");
  const auto side = registry.Function<int(int)>("square.side").value();
  EXPECT_EQ(side(-1).error().remedy, "measure again");
  EXPECT_EQ(Failure(side(65536 + 4), ErrorCode::kInvalidArgument),
            "square.side: argument 1: 65540 does not fit in int16");
  EXPECT_EQ(side(16).value(), 4);
}

}  // namespace
}  // namespace lazyplug::test
