// The libraries that a plugin's library links.
#include "core/backends/dependencies.hpp"

namespace lazyplug::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

TEST_F(Dependencies, AMissingOneIsNamedAndThenFoundBesideThePlugin) {
  const Registry registry = Open();
  EXPECT_THAT(Failure(Answer(registry, "needs_library"), ErrorCode::kLibraryDependencyMissing),
              HasSubstr(helper_ + ", which was not found"));
  PutHelper("elsewhere");
  registry.Retry("needs_library").value();
  EXPECT_EQ(Answer(registry, "needs_library").value(), 42);
  EXPECT_THAT(Mapped(), Contains(helper_));
}

TEST_F(Dependencies, SoIsOneThatADependencyNeeds) {
  PutHelper("layered");
  EXPECT_THAT(Refusal(ErrorCode::kLibraryDependencyMissing), HasSubstr(ground_ + ", which was not found"));
  Put(ground_, "layered/" + Library("ground"));
  EXPECT_EQ(Answer(Open(), "needs_library").value(), 42);
}

TEST_F(Dependencies, ADamagedOneIsBlamed) {
  for (const std::string& content : {std::string(), std::string(5000, 'x')}) {
    Write(helper_, content);
    EXPECT_THAT(Refusal(ErrorCode::kLoadFailed), HasSubstr("DIR/" + helper_));
  }
}

TEST_F(Dependencies, NoneIsTakenFromTheWorkingDirectory) {
  PutHelper("elsewhere", "work/");
  const ScopedDirectory here(dir_ / "work");
  EXPECT_THAT(Refusal(ErrorCode::kLibraryDependencyMissing), HasSubstr(helper_));
  PutHelper("elsewhere");
  EXPECT_EQ(Answer(Open(), "needs_library").value(), 42);
  EXPECT_FALSE(Mapped().contains("work/" + helper_));
}

TEST_F(Dependencies, AWorkerFindsAndMissesTheSame) {
  PutHelper("elsewhere", "work/");
  const ScopedDirectory here(dir_ / "work");
  const Registry registry = Open({.isolated = {"*"}});
  EXPECT_THAT(Failure(Answer(registry, "needs_library"), ErrorCode::kLibraryDependencyMissing),
              HasSubstr(helper_));
  PutHelper("elsewhere");
  registry.Retry("needs_library").value();
  EXPECT_EQ(Answer(registry, "needs_library").value(), 42);
}

TEST_F(Dependencies, ALaterGenerationFindsANewOneBesideIt) {
  PutHelper("elsewhere");
  const Registry registry = Open();
  EXPECT_EQ(Answer(registry, "needs_library").value(), 42);
  const std::string newer = Replace(helper_, "help", "next");
  WriteEdited(Library("needs_library"), Replace(Renamed(Library("needs_library")), helper_, newer));
  EXPECT_THAT(Failure(registry.Reload("needs_library"), ErrorCode::kLibraryDependencyMissing),
              HasSubstr(newer));
  WriteEdited(newer, Replace(Renamed("elsewhere/" + Library("helper")), helper_, newer));
  registry.Reload("needs_library").value();
  EXPECT_THAT(Mapped(), Contains(newer));
}

}  // namespace
}  // namespace lazyplug::test
