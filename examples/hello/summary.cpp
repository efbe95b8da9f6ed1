#include <lazyplug/plugin.hpp>
#include <numeric>
#include <stdexcept>

namespace {

double Mean(const std::vector<double>& values) {
  if (values.empty()) throw std::invalid_argument("there are no values");
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

// One per registry.
class Summary {
 public:
  explicit Summary(lazyplug::Context context)
      : step_(context.Config<double>("step")), nearest_(context, "rounding.nearest") {}

  // The first call loads `rounding`.
  lazyplug::Result<double> RoughMean(const std::vector<double>& values) const {
    return nearest_(Mean(values), step_);
  }

 private:
  double step_;
  lazyplug::Import<double(double, double)> nearest_;
};

}  // namespace

LAZYPLUG_PLUGIN(summary, "1.0.0", plugin) {
  plugin.Export<Mean>("mean");
  plugin.State<Summary>();
  plugin.Export<&Summary::RoughMean>("rough_mean");
}
