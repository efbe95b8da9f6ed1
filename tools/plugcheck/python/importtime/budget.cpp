#include "plugcheck/python/importtime/budget.hpp"

#include <cmath>

#include "base/real.hpp"
#include "plugcheck/python/importtime/views.hpp"
#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck::importtime {

const Rule kImportBudgetRule("import-budget", Severity::kError, R"(
An import takes longer than its budget.
Every program that imports it waits that long. Cut the dearest chain; `plugcheck why` lists its sites.

log: import time: 300000 | 300000 | mylib
$ plugcheck importtime log --budget 200ms)");

Budget::Budget(const std::string& text) : text_(text) {
  const std::size_t equals = text.find('=');
  if (equals != std::string::npos) module_ = text.substr(0, equals);
  limit_ = text.substr(equals + 1);
  growth_ = limit_.starts_with('+');
  const char* end = limit_.data() + limit_.size();
  const auto number = lazyplug::base::FromChars(limit_.data() + (growth_ ? 1 : 0), end, amount_);
  std::string_view unit(number.ptr, end);
  if (unit.starts_with(' ')) unit.remove_prefix(1);
  percent_ = growth_ && unit == "%";
  const double scale = unit == "s" ? 1e6 : unit == "ms" ? 1e3 : unit == "us" || percent_ ? 1 : 0;
  if (number.ec != std::errc() || !std::isfinite(amount_) || amount_ < 0 || scale == 0 || equals == 0) {
    throw Failure("--budget " + Quoted(text) +
                  " is not a budget; write a time in us, ms or s (800ms, mylib=1.5s), or the growth allowed "
                  "since --compare (+10%, mylib=+50ms)");
  }
  amount_ *= scale;
}

Microseconds Budget::Cost(const Profile& profile, const std::string& which_log) const {
  if (module_.empty()) {
    if (profile.has_tree) return profile.total;
    throw Failure("--budget " + text_ + ": " + which_log +
                  " has no tree, so its total is unknown; name a module, as in --budget mylib=" + limit_);
  }
  if (const std::optional<ModuleCost> cost = profile.WithSubmodules(module_)) return cost->cumulative;
  throw Failure("--budget " + text_ + ": " + which_log + " has no row for " + Quoted(module_) +
                "; check the name, and that the program imports it");
}

std::optional<Finding> Budget::Check(const std::string& file, const Profile& profile,
                                     const Profile* before) const {
  if (growth_ && before == nullptr) throw Failure("--budget " + text_ + " needs --compare EARLIER_LOG");
  const Microseconds cost = Cost(profile, file);
  const Microseconds earlier = growth_ ? Cost(*before, "the earlier log") : 0;
  const double allowed = std::round(earlier + (percent_ ? earlier * amount_ / 100 : amount_));
  if (cost <= allowed) return std::nullopt;
  return Finding{
      .rule = kImportBudgetRule,
      .message = (module_.empty() ? "the total import time" : "the import time of " + Quoted(module_)) +
                 " is over its budget of " + limit_,
      .location = Location{file, module_.empty() ? 0 : profile.WithSubmodules(module_)->line},
      .help = "it is " + Milliseconds(cost) + " ms" +
              (growth_ ? ", up from " + Milliseconds(earlier) + " ms" : "") +
              "; 'plugcheck why' lists the sites that load a dear module"};
}

}  // namespace plugcheck::importtime
