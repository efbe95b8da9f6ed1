// Records, dicts, tuples, paths and packed numbers, between a host and plugins in C++ and C.
#include <lazyplug/context.hpp>
#include <map>

#include "catalog/index/writer.hpp"
#include "core/support/sandbox.hpp"

namespace lazyplug::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct Point {
  double x = 0;
  double y = 0;
  bool operator==(const Point&) const = default;
};
LAZYPLUG_RECORD(Point, x, y);

using Tags = std::map<std::string, std::pair<int, fs::path>>;
struct Today {
  Tags tags;
  Point from;
  double scale = 0;
  int quality = 0;
  std::string name;
  bool operator==(const Today&) const = default;
};
LAZYPLUG_RECORD(Today, tags, from, scale, quality, name);

struct Older {
  std::string name;
};
LAZYPLUG_RECORD(Older, name);

struct Newer {
  std::string name;
  int quality = 0;
  std::vector<int> added{4};
};
LAZYPLUG_RECORD(Newer, name, quality, added);

struct Nameless {
  int quality = 0;
};
LAZYPLUG_RECORD(Nameless, quality);

struct Retyped {
  std::string name;
  std::string quality;
};
LAZYPLUG_RECORD(Retyped, name, quality);

struct Size {
  int width = 0;
  int height = 0;
};
LAZYPLUG_RECORD(Size, width, height);

class Values : public Sandbox {
 protected:
  Values() : registry_((Install({"rich", "raw", "unpacked"}), Open())) {}

  template <class Signature>
  Function<Signature> Get(const std::string& name) const {
    return registry_.Function<Signature>(name).value();
  }
  template <class Signature>
  std::string Mismatch(const std::string& name) const {
    const auto bound = registry_.Function<Signature>(name);
    return bound || bound.error().code != ErrorCode::kSignatureMismatch ? "(none)" : bound.error().cause;
  }
  Result<Value> Dynamic(const std::string& name, const lazyplug_value& argument) const {
    return registry_.FindFunction(name).value()({&argument, 1});
  }
  static lazyplug_value Str(const char* text) {
    return {LAZYPLUG_STR, 0, {.bytes = text}, std::strlen(text)};
  }
  static lazyplug_value Int(int64_t number) { return {LAZYPLUG_INT, 0, {.integer = number}}; }
  static lazyplug_value Dict(const std::vector<lazyplug_value>& items) {
    return {LAZYPLUG_DICT, 0, {.items = items.data()}, items.size()};
  }

  Registry registry_;
};

TEST_F(Values, ARecordCrossesByTheNamesOfItsFields) {
  const Today options{{{"", {-1, "é/x"}}, {"k", {2, ""}}}, {3, 4}, 0.25, 200, "mine"};
  EXPECT_TRUE(Get<Today(Today)>("rich.echo_options")(options).value() == options);
  EXPECT_EQ(Get<int(Size)>("raw.area")({4, 5}).value(), 20);
}

TEST_F(Values, APluginsRecordMayGainAField) {
  const Today filled{{{"a", {1, "/tmp"}}}, {7, 0.5}, 2, 90, "old"};
  EXPECT_TRUE(Get<Today(Older)>("rich.echo_options")({"old"}).value() == filled);
  EXPECT_EQ(Get<Older()>("rich.echo_options")().value().name, "all");
}

TEST_F(Values, AHostsRecordMayGainAField) {
  const Newer back = Get<Newer(Newer)>("rich.echo_options")({"new", 5, {6, 7}}).value();
  EXPECT_EQ(back.quality, 5);
  EXPECT_THAT(back.added, ElementsAre(4));
}

TEST_F(Values, RecordsThatCannotAgreeAreRefusedBeforeTheLoad) {
  EXPECT_EQ(
      Mismatch<Today(Nameless)>("rich.echo_options"),
      "in the parameter 'options', the field 'name' of Options has no default, and the caller lacks it");
  EXPECT_EQ(Mismatch<Retyped(Older)>("rich.echo_options"),
            "in the result, the field 'quality' of Options is int, not str");
  EXPECT_EQ(Mismatch<Size(Older)>("rich.echo_options"),
            "in the result, the two records have no field in common");
  EXPECT_EQ(Mismatch<int(std::map<std::string, int>)>("raw.area"),
            "the parameter 'size' is Size, not dict[str, int]");
  EXPECT_THAT(registry_.Loaded(), ElementsAre());
}

TEST_F(Values, ALibraryAndItsManifestMustHaveTheSameFields) {
  Write("rich.toml", Replace(Fixture("rich.toml"), "scale = ", "zoom = "));
  const std::string message = Failure(Open().Preload({"rich"}), ErrorCode::kManifestMismatch);
  EXPECT_THAT(message, HasSubstr("Options{name: str, quality: int, zoom: float, from: Point,"));
  EXPECT_THAT(message,
              HasSubstr("Options{name: str, quality: int, scale: float, from: Point{x: float, y: float},"));
}

TEST_F(Values, AResultsFieldsTakeTheirDefaultsToo) {
  EXPECT_EQ(Get<Size(int)>("raw.square")(8).value().height, 3);
  EXPECT_EQ(Failure(Get<Size(int)>("raw.square")(-1), ErrorCode::kBadResult),
            "raw.square: the result lacks the field 'width' of Size; this is a fault in the plugin");
}

TEST_F(Values, MalformedDictsAreRefused) {
  EXPECT_EQ(Dynamic("raw.area", Dict({Str("other"), Str(""), Str("width"), Int(2)})).value().raw().as.integer,
            6);
  EXPECT_EQ(Failure(Dynamic("raw.area", Dict({Str("width"), Str("2")})), ErrorCode::kWrongType),
            "raw.area: the argument 'size'.width must be int, not str");
  EXPECT_THAT(Failure(Dynamic("raw.area", Dict({Str("width")})), ErrorCode::kInvalidArgument),
              HasSubstr("a key without a value"));
  EXPECT_THAT(Failure(Dynamic("rich.invert", Dict({Int(1), Int(2)})), ErrorCode::kWrongType),
              HasSubstr("a key of type int"));
  EXPECT_EQ(Failure(Dynamic("rich.invert", Dict({Str("k"), Int(2)})), ErrorCode::kWrongType),
            "rich.invert: the argument 'table'['k'] must be list[str], not int");
}

TEST_F(Values, DictsAndNestedTuples) {
  using Table = std::map<std::string, Names>;
  EXPECT_EQ(Get<Table(Table)>("rich.invert")({{"a", {"x", "y"}}, {"b", {"y"}}, {"c", {}}}).value(),
            (Table{{"x", {"a"}}, {"y", {"a", "b"}}}));
  using Rows = std::vector<std::pair<int, std::tuple<>>>;
  using Swapped = std::optional<std::tuple<Rows, std::string>>;
  const auto swap = Get<Swapped(std::pair<std::string_view, Rows>)>("rich.swap");
  EXPECT_TRUE(swap({"s", {{5, {}}, {6, {}}}}).value() == Swapped({{{5, {}}, {6, {}}}, "s"}));
  EXPECT_FALSE(swap({"s", {}}).value().has_value());
  EXPECT_TRUE(Get<Swapped()>("rich.swap")().value() == Swapped({{{1, {}}}, "a"}));
}

TEST_F(Values, APathIsAnyBytesButNul) {
  // It is no Unicode: half of a surrogate pair on Windows, and a stray byte elsewhere.
  const fs::path odd = fs::path("/a").native() + static_cast<fs::path::value_type>(0xD8FF);
  EXPECT_TRUE(Get<fs::path(fs::path)>("rich.parent")(odd / "b").value() == odd);
  EXPECT_EQ(Get<fs::path()>("rich.parent")().value(), "a");
  const auto length = Get<int(std::string_view)>("raw.length");
  for (int warm = 0; warm < 2; ++warm) EXPECT_EQ(length(std::string_view("abcdef", 3)).value(), 3);
  EXPECT_EQ(Failure(length(std::string_view("a\0b", 3)), ErrorCode::kInvalidArgument),
            "raw.length: the argument 'file' is a path with a NUL in it");
}

TEST_F(Values, AUnionTellsItsAlternativesApart) {
  using Any = std::variant<Callback<void()>, std::vector<int16_t>, Point, std::string, std::monostate>;
  const auto kind = Get<int(Any)>("rich.kind");
  const Any each[] = {std::monostate(), "text", Point(), std::vector<int16_t>{1}, Callback<void()>([] {})};
  for (int i = 0; i < 5; ++i) EXPECT_EQ(kind(each[i]).value(), i);
}

TEST_F(Values, ASpanSeesTheCallersOwnNumbers) {
  const std::vector<double> numbers(1000, 1.5);
  EXPECT_EQ(Get<intptr_t(std::vector<double>)>("rich.address")(numbers).value(),
            reinterpret_cast<intptr_t>(numbers.data()));
}

TEST_F(Values, NumbersOfOtherTypesAreConvertedAndNeverWrap) {
  using Doubles = std::vector<double>;
  EXPECT_THAT(Get<Doubles(std::vector<int8_t>)>("rich.echo_floats")({-128, 127}).value(),
              ElementsAre(-128, 127));
  EXPECT_THAT(Get<Doubles(Doubles)>("rich.echo_floats")({}).value(), ElementsAre());
  const auto echo = Get<std::vector<std::optional<int>>(std::vector<int64_t>)>("rich.echo_bytes");
  EXPECT_THAT(echo({0, 255}).value(), ElementsAre(0, 255));
  EXPECT_EQ(Failure(echo({256}), ErrorCode::kInvalidArgument),
            "rich.echo_bytes: argument 1: 256 does not fit in uint8");
  EXPECT_THAT(Get<std::vector<uint64_t>()>("rich.largest")().value(), ElementsAre(1, UINT64_MAX));
  EXPECT_THAT(Failure(Get<std::vector<int64_t>()>("rich.largest")(), ErrorCode::kInvalidArgument),
              HasSubstr("does not fit in int64"));
}

TEST_F(Values, OnlyThoseWhoAskGetPackedLists) {
  EXPECT_EQ(Get<double(std::vector<std::vector<int>>)>("unpacked.total")({{1, 2}, {}, {4}}).value(), 7);
  EXPECT_EQ(Failure(Get<double(std::vector<std::vector<uint64_t>>)>("unpacked.total")({{UINT64_MAX}}),
                    ErrorCode::kInvalidArgument),
            "unpacked.total: the argument 'rows': 18446744073709551615 does not fit in int64");
  const int16_t numbers[] = {3, 4};
  const lazyplug_value packed{LAZYPLUG_PACKED,
                              LAZYPLUG_ELEMENTS(LAZYPLUG_DTYPE_INT, 16),
                              {.bytes = reinterpret_cast<const char*>(numbers)},
                              2};
  const Value plain = Dynamic("raw.echo", packed).value();
  ASSERT_EQ(plain.raw().kind, LAZYPLUG_LIST);
  EXPECT_EQ(plain.raw().as.items[1].as.integer, 4);
  const Value copied = registry_.FindFunction("raw.echo")->WithPackedLists()({&packed, 1}).value();
  ASSERT_EQ(copied.raw().kind, LAZYPLUG_PACKED);
  EXPECT_NE(copied.raw().as.bytes, packed.as.bytes);
  EXPECT_EQ(std::memcmp(copied.raw().as.bytes, numbers, sizeof numbers), 0);
  EXPECT_THAT(Get<std::vector<double>(std::vector<int>)>("rich.sum_in_c")({1, 2, 4}).value(),
              ElementsAre(1, 3, 7));
}

TEST(OlderHost, GetsNoPackedListFromAnImport) {
  const lazyplug_host host{.size = offsetof(lazyplug_host, get_extension),
                           .bind = [](const lazyplug_context*, const char*, const char*,
                                      const lazyplug_import**, lazyplug_value*) { return 0; },
                           .call =
                               [](const lazyplug_context*, const lazyplug_import*, const lazyplug_value* args,
                                  size_t, lazyplug_value* result) {
                                 const lazyplug_value& row = args[1].as.items[0];
                                 *result =
                                     row.kind == LAZYPLUG_LIST ? row.as.items[args[0].as.integer] : args[0];
                                 return 0;
                               }};
  const lazyplug_context context{sizeof context, &host};
  const Import<int(int, std::vector<std::vector<uint8_t>>)> pick(Context(&context), "other.pick");
  EXPECT_EQ(pick(1, {{7, 8}}).value(), 8);
}

TEST_F(Values, RecordsComeFromAnIndexToo) {
  Write("lazyplug.index", catalog::BuildIndex(dir_.generic_string(), 0, 0)->bytes);
  EXPECT_EQ(Open({.trust_index = true}).Function<Size(int)>("raw.square").value()(1).value().height, 3);
}

TEST_F(Values, MalformedPackedListsAreRefused) {
  alignas(8) const char bytes[16] = {};
  auto refusal = [&](uint32_t elements, int offset, ErrorCode code) {
    return Failure(Dynamic("raw.echo", {LAZYPLUG_PACKED, elements, {.bytes = bytes + offset}, 1}), code);
  };
  EXPECT_THAT(refusal(0, 0, ErrorCode::kInvalidArgument), HasSubstr("no LAZYPLUG_ELEMENTS"));
  EXPECT_THAT(refusal(LAZYPLUG_ELEMENTS(LAZYPLUG_DTYPE_INT, 32), 1, ErrorCode::kInvalidArgument),
              HasSubstr("not aligned to 4"));
  EXPECT_THAT(refusal(LAZYPLUG_ELEMENTS(LAZYPLUG_DTYPE_FLOAT, 32), 0, ErrorCode::kWrongType),
              HasSubstr("must be list[int], not list[float]"));
}

}  // namespace
}  // namespace lazyplug::test
