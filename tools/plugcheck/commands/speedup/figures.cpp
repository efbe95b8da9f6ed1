#include <cstdio>

#include "plugcheck/commands/speedup/speedup.hpp"
#include "plugcheck/support/escape.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck::speedup {

std::string Decimal(double number) {
  char text[32];
  std::snprintf(text, sizeof text, "%.*f", number < 20 ? 1 : 0, number);
  return text;
}

std::string DescribeUse(const Json& use, const char* noun, const char* plural) {
  const double before = use.at("before").at("ms");
  const double after = use.at("after").at("ms");
  const auto side = [&](const char* when) {
    return Decimal(use.at(when).at("ms")) + " ms, " + Count(use.at(when).at("loaded"), noun, plural);
  };
  const std::string heading = use.at("use");
  std::string text =
      (heading.empty() ? "(nothing)" : Printable(heading)) + "\n  before: " + side("before") + "\n";
  if (use.at("after") == use.at("before")) return text;
  return text + "  after:  " + side("after") +
         (Gains(before, after) ? " (" + Decimal(before / after) + " times sooner)" : "") + "\n";
}

}  // namespace plugcheck::speedup
