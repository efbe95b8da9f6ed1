// Finding the fastest candidate that is accurate enough. Nothing is cached: a verdict holds for one layer.
#pragma once

#include <limits>
#include <string>
#include <vector>

#include "autoquant/layer.hpp"

namespace bundled::autoquant {

struct Problem {
  Tensor weight;
  OptionalTensor bias;
  std::vector<Tensor> samples;
  std::vector<const Candidate*> candidates;
  double min_sqnr;
  int64_t group_size;
  double budget;  // seconds of timing per candidate
};

// What was not measured is NaN.
struct Trial {
  const Candidate* candidate;
  double sqnr = std::numeric_limits<double>::quiet_NaN();
  double seconds = std::numeric_limits<double>::quiet_NaN();
  std::string verdict{};
};

struct TunedLayer {
  static constexpr char kHandleName[] = "autoquant.Layer";
  static constexpr char kHandleCall[] = "forward";

  Layer layer;
  std::vector<Trial> trials;
};

TunedLayer Search(Context context, const Problem& problem);

}  // namespace bundled::autoquant
