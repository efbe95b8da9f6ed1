// Wine loads a DLL that calls a missing function, so windows_test.cpp has these in another way.
#include "core/backends/dependencies.hpp"

namespace lazyplug::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

TEST_F(Dependencies, AMissingFunctionIsNamed) {
  PutHelper("outdated");
  EXPECT_THAT(Refusal(ErrorCode::kUndefinedSymbol), HasSubstr("helper_init"));
}

TEST_F(Dependencies, SoIsOneThatADependencyCalls) {
  PutHelper("layered");
  Put(ground_, "outdated/" + Library("helper"));
  EXPECT_THAT(Refusal(ErrorCode::kUndefinedSymbol), AllOf(HasSubstr(helper_), HasSubstr("ground_init")));
}

}  // namespace
}  // namespace lazyplug::test
