// Values on their way into a plugin and back.
#include "core/support/sandbox.hpp"

namespace lazyplug::test {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

class Calls : public Sandbox {
 protected:
  Calls() : registry_((Install({"showcase"}), Open())) {}

  template <class Signature>
  Function<Signature> Get(const std::string& name) const {
    return registry_.Function<Signature>("showcase." + name).value();
  }
  Result<Value> Dynamic(const std::string& name, const std::vector<lazyplug_value>& args) const {
    return registry_.FindFunction("showcase." + name).value()(args);
  }
  static lazyplug_value ValueOf(const lazyplug_tensor& tensor) {
    return {.kind = LAZYPLUG_TENSOR, .as = {.tensor = &tensor}};
  }
  static std::vector<float> Floats(const Tensor& tensor) {
    return {tensor.data<float>(), tensor.data<float>() + tensor.size()};
  }

  Registry registry_;
};

TEST_F(Calls, PlainValuesColdAndWarm) {
  const auto add = Get<double(double, double)>("add");
  for (int i = 0; i < 3; ++i) EXPECT_EQ(add(0.5, i).value(), i + 0.5);
  EXPECT_EQ((Get<double(int, int)>("add")(2, 3).value()), 5.0);
  using Bytes = std::vector<std::byte>;
  const auto reverse = Get<Bytes(Bytes)>("reverse");
  EXPECT_EQ(reverse({std::byte{0}, std::byte{255}}).value(), (Bytes{std::byte{255}, std::byte{0}}));
  EXPECT_EQ(reverse({}).value(), Bytes{});
}

TEST_F(Calls, TrailingParametersTakeTheirDefaults) {
  EXPECT_EQ(Get<std::string()>("greet")().value(), "world x2");
  EXPECT_EQ((Get<std::string(std::string_view, int)>("greet")("é", 5).value()), "é x5");
}

TEST_F(Calls, ListsTuplesAndUnions) {
  using Parts = std::tuple<int, Names, std::optional<std::string>>;
  EXPECT_EQ(Get<Parts(Names)>("split")({"a", "b", "c"}).value(), Parts(2, {"a", "b"}, "c"));
  EXPECT_EQ(Get<Parts(Names)>("split")({}).value(), Parts(0, {}, std::nullopt));
  const auto kind = Get<std::string(std::optional<std::variant<int64_t, double, Tensor>>)>("kind");
  const float one = 1;
  EXPECT_EQ(kind(int64_t{1}).value(), "int");
  EXPECT_EQ(kind(1.0).value(), "float");
  EXPECT_EQ(kind(Tensor::View(&one, {})).value(), "tensor");
  EXPECT_EQ(kind(std::nullopt).value(), "none");
}

TEST_F(Calls, IntegersNeverWrap) {
  EXPECT_EQ(Failure(Get<int(int)>("narrow")(128), ErrorCode::kInvalidArgument),
            "showcase.narrow: argument 1: 128 does not fit in int8");
  EXPECT_EQ(Failure(Get<unsigned(int)>("narrow")(-1), ErrorCode::kInvalidArgument),
            "the result: -1 does not fit in uint32");
  EXPECT_FALSE(Get<int(uint64_t)>("narrow")(UINT64_MAX).ok());
}

TEST_F(Calls, TensorResultsAreOwnedOrAreTheArgument) {
  const float x[] = {1, 2, 3};
  Tensor fresh = Get<Tensor(Tensor)>("twice")(Tensor::View(x + 2, {3}, {-1})).value();
  EXPECT_EQ(reinterpret_cast<uintptr_t>(fresh.data()) % 64, 0U);
  float y[3];
  const Tensor same =
      Get<Tensor(Tensor, MutableTensor)>("twice")(fresh, MutableTensor(Tensor::View(y, {3}))).value();
  EXPECT_EQ(same.data(), y);
  Get<void(std::vector<MutableTensor>)>("zero")(
      {MutableTensor(Tensor::View(y, {1})), MutableTensor(Tensor::View(y + 2, {}))})
      .value();
  registry_ = Open();
  EXPECT_THAT(Floats(fresh), ElementsAre(6, 4, 2));
  EXPECT_THAT(Floats(same), ElementsAre(0, 8, 0));
}

TEST_F(Calls, ATensorWithoutStridesGetsThemAndComesBackAsItself) {
  float data[] = {9, 1, 2};
  const int64_t length = 2;
  const lazyplug_tensor tensor{
      data, LAZYPLUG_DEVICE_CPU, 0, 1, {LAZYPLUG_DTYPE_FLOAT, 32, 1}, &length, nullptr, 4, 0};
  EXPECT_EQ(Dynamic("twice", {ValueOf(tensor), ValueOf(tensor)})->raw().as.tensor, &tensor);
  EXPECT_THAT(data, ElementsAre(9, 2, 4));
}

TEST_F(Calls, BadArgumentsAreRefusedBeforeAnythingLoads) {
  const float constant[2] = {};
  double wide[2] = {};
  const MutableTensor x(Tensor::View(constant, {2}));
  const auto twice = Get<Tensor(Tensor, MutableTensor)>("twice");
  EXPECT_EQ(Failure(twice(x, x), ErrorCode::kInvalidArgument),
            "showcase.twice: the argument 'out' is read-only, and the function writes to it; pass a writable "
            "tensor");
  EXPECT_EQ(Failure(twice(Tensor::View(wide, {2}), x), ErrorCode::kWrongType),
            "showcase.twice: the argument 'x' must be tensor[float32], not tensor[float64]");
  EXPECT_EQ(Failure(twice(Tensor(), x), ErrorCode::kWrongType),
            "showcase.twice: the argument 'x' must be tensor[float32], not None");
  EXPECT_THAT(Failure(Get<void(std::vector<MutableTensor>)>("zero")(
                          {MutableTensor(Tensor::View(wide, kFloat32, {2})), x}),
                      ErrorCode::kInvalidArgument),
              StartsWith("showcase.zero: the argument 'tensors'[1] is read-only"));
  auto spoilt = [&](auto spoil) {
    lazyplug_tensor tensor = x.raw();
    spoil(tensor);
    return Replace(Failure(Dynamic("twice", {ValueOf(tensor)}), ErrorCode::kInvalidArgument),
                   "showcase.twice: the argument 'x' ", "");
  };
  EXPECT_EQ(spoilt([](lazyplug_tensor& t) { t.device_type = 2; }),
            "showcase.twice: its tensors are on cuda:0, and it has no version for that device\n  remedy: "
            "copy them to the CPU");
  EXPECT_EQ(spoilt([](lazyplug_tensor& t) { t.byte_offset = 1; }), "is not aligned to 4 bytes; pass a copy");
  EXPECT_EQ(spoilt([](lazyplug_tensor& t) { t.data = nullptr; }), "has elements but no memory");
  EXPECT_EQ(spoilt([](lazyplug_tensor& t) { t.ndim = -1; }), "has an impossible shape, or more than 64 axes");
  EXPECT_EQ(Failure(Dynamic("add", {}), ErrorCode::kWrongType), "showcase.add: the argument 'a' is missing");
  EXPECT_EQ(Failure(Dynamic("count", {{}}), ErrorCode::kWrongType),
            "showcase.count: takes 0 arguments, not 1");
  EXPECT_EQ(Failure(Dynamic("narrow", {{.kind = 77}}), ErrorCode::kWrongType),
            "showcase.narrow: the argument 'n' must be int, not a value of no known kind");
  EXPECT_TRUE(Mapped().empty());
}

TEST_F(Calls, TheSignatureIsCheckedWhenAFunctionIsFound) {
  EXPECT_EQ(
      Failure(registry_.Function<double(double, std::string)>("showcase.add"), ErrorCode::kSignatureMismatch),
      "cannot call showcase.add as (float, str) -> float: the parameter 'b' is float, not str\n"
      "  manifest: DIR/showcase.toml:13\n"
      "  remedy: call it as (a: float, b: float) -> float");
  EXPECT_FALSE(registry_.Function<int(double, double)>("showcase.add").ok());
  EXPECT_FALSE(registry_.Function<double(double)>("showcase.add").ok());
  EXPECT_FALSE(registry_.Function<Tensor(Tensor, Tensor)>("showcase.twice").ok());
  EXPECT_EQ(Failure(registry_.FindFunction("showcase.gret"), ErrorCode::kNotFound),
            "cannot call showcase.gret: 'showcase' has no function 'gret'\n"
            "  manifest: DIR/showcase.toml\n"
            "  remedy: did you mean 'greet'?");
  EXPECT_EQ(Failure(registry_.FindFunction("showcase"), ErrorCode::kNotFound),
            "'showcase' names no function: write \"plugin.function\"");
}

TEST_F(Calls, ExceptionsBecomeErrors) {
  const auto fail = Get<void(std::string)>("fail");
  EXPECT_TRUE(fail("not at all").ok());
  EXPECT_EQ(Failure(fail("invalid"), ErrorCode::kInvalidArgument), "showcase.fail: bad shape");
  EXPECT_EQ(Failure(fail("runtime"), ErrorCode::kFailed), "showcase.fail: disk on fire");
  EXPECT_EQ(Failure(fail("memory"), ErrorCode::kOutOfMemory), "showcase.fail: out of memory");
  EXPECT_EQ(Failure(fail("odd"), ErrorCode::kFailed),
            "showcase.fail: threw something that is not a std::exception");
  EXPECT_EQ(Failure(fail("result"), ErrorCode::kInvalidArgument), "showcase.fail: as a value");
  EXPECT_EQ(Failure(fail("huge"), ErrorCode::kInvalidArgument),
            "showcase.fail: cannot make a tensor of that shape and dtype");
  EXPECT_EQ(Failure(fail("setting"), ErrorCode::kWrongType),
            "showcase.fail: the setting 'gain' is not of type str");
  EXPECT_THROW(fail("runtime").value(), Exception);
}

TEST_F(Calls, AResultMayBeAViewOfAStringArgument) {
  EXPECT_EQ((Get<std::string(std::string, char)>("tail")(std::string(100, 'a') + "z", 99).value()), "az");
}

TEST_F(Calls, ATensorResultMustKeepItsMemoryAlive) {
  EXPECT_THAT(Floats(Get<Tensor(bool)>("flatten")(true).value()), ElementsAre(1, 1, 1, 1));
  EXPECT_EQ(Get<Tensor(bool)>("flatten")(false).error().code, ErrorCode::kBadResult);
}

TEST_F(Calls, APluginKnowsItsDirectory) {
  EXPECT_EQ(Get<std::string()>("directory")().value(), dir_.generic_string());
}

TEST_F(Calls, EachRegistryHasItsOwnState) {
  EXPECT_EQ(Get<int()>("count")().value(), 1);
  EXPECT_EQ(Get<int()>("count")().value(), 2);
  EXPECT_EQ(Open().Function<int()>("showcase.count").value()().value(), 1);
}

TEST_F(Calls, HandlesKeepTheirTypeAndTheirRegistry) {
  const Handle box = Get<Handle(int)>("make_box")(7).value();
  const auto open_box = Get<int(Handle)>("open_box");
  EXPECT_EQ(box.type_name(), "box");
  EXPECT_EQ(open_box(box).value(), 7);
  const Handle wrapper = Get<std::vector<Handle>(Handle)>("wrap")(box).value()[0];
  EXPECT_EQ(Failure(open_box(wrapper), ErrorCode::kWrongType),
            "showcase.open_box: expected a handle of type 'box', got one of type 'wrapper'");
  EXPECT_EQ(
      Failure(Open().Function<int(Handle)>("showcase.open_box").value()(box), ErrorCode::kInvalidArgument),
      "showcase.open_box: the argument 'box' is a handle from another registry");
}

TEST_F(Calls, AHandleNamesTheFunctionThatCallingItRuns) {
  const DynamicFunction make = registry_.FindFunction("showcase.make_box").value();
  const Value box = Dynamic("make_box", {{.kind = LAZYPLUG_INT, .as = {.integer = 5}}}).value();
  EXPECT_EQ(make.CallOf(box.raw()).value()({&box.raw(), 1})->raw().as.integer, 5);
  const Value wrappers = Dynamic("wrap", {box.raw()}).value();
  EXPECT_EQ(Failure(make.CallOf(wrappers.raw().as.items[0]), ErrorCode::kWrongType),
            "a handle of type 'wrapper' cannot be called");
}

}  // namespace
}  // namespace lazyplug::test
