#include "manifest/version.hpp"

#include <gtest/gtest.h>

namespace lazyplug::manifest {
namespace {

TEST(Version, FollowsTheOrderOfSemanticVersioning) {
  const std::string_view ascending[] = {"1.0.0-2",
                                        "1.0.0-10",
                                        "1.0.0-alpha",
                                        "1.0.0-alpha.1",
                                        "1.0.0-alpha.beta",
                                        "1.0.0-beta",
                                        "1.0.0-beta.2",
                                        "1.0.0-beta.11",
                                        "1.0.0-rc.1",
                                        "1.0.0",
                                        "1.2.0",
                                        "1.10.0",
                                        "18446744073709551615.0.0"};
  for (size_t a = 0; a < std::size(ascending); ++a) {
    for (size_t b = 0; b < std::size(ascending); ++b) {
      EXPECT_TRUE((ParseVersion(ascending[a]).value() <=> ParseVersion(ascending[b]).value()) == (a <=> b))
          << ascending[a] << " and " << ascending[b];
    }
  }
  EXPECT_TRUE(ParseVersion("1.0.0+a.007").value() == ParseVersion("1.0.0+b").value());
}

TEST(Version, RefusesWhatIsMalformed) {
  for (const char* text :
       {"", "1", "1.2", "1.2.3.4", "v1.2.3", "01.2.3", "1.2.-3", "1.2.3-", "1.2.3-a..b", "1.2.3-01", "1.2.3+",
        "1.2.*", " 1.2.3", "1.2.3 ", "1.2.3rc1", "18446744073709551616.0.0"}) {
    EXPECT_FALSE(ParseVersion(text).has_value()) << text;
  }
  for (const char* range :
       {"", " ", "==1", "~=1.2", "!=1", ">=1 <2", "1,", ",1", "1 || 2", ">=*", "1.*.3", "1.2-rc", "latest"}) {
    EXPECT_NE(CheckRange(range), "") << range;
  }
}

TEST(Version, WildcardsListsAndPrereleasesFollowCargo) {
  const std::pair<const char*, const char*> inside[] = {
      {"0.0.0", "*"},           {"1.9.0", "1.*"},
      {"0.2.7", "0.2.x"},       {"1.4.0", " >= 1.2 , < 1.5 "},
      {"1.0.0+b", "=1.0.0+a"},  {"1.0.0-rc.2", ">=1.0.0-rc.1"},
      {"1.1.0", "^1.0.0-rc.1"}, {"1.0.0", "~1.0.0-rc.1"}};
  for (const auto& [version, range] : inside)
    EXPECT_TRUE(InRange(version, range)) << version << " in " << range;
  const std::pair<const char*, const char*> outside[] = {{"2.0.0", "1.*"},
                                                         {"1.3.0", "1.2.*"},
                                                         {"1.5.0", ">=1.2, <1.5"},
                                                         {"1.0.0-rc.1", "*"},
                                                         {"2.0.0-rc.1", "<2"},
                                                         {"1.0.1-rc.2", ">=1.0.0-rc.1"},
                                                         {"1.0.0-rc.1", "^1.0.0-rc.2"},
                                                         {"1.0.0", "=1.0.0-rc.1"}};
  for (const auto& [version, range] : outside)
    EXPECT_FALSE(InRange(version, range)) << version << " in " << range;
}

}  // namespace
}  // namespace lazyplug::manifest
