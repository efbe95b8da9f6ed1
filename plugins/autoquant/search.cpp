#include "autoquant/search.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <optional>

#include "common/sqnr.hpp"

namespace bundled::autoquant {
namespace {

// Candidates take turns, so that a busy spell on the machine slows them alike.
constexpr int kRounds = 5;
constexpr int kMostRunsPerRound = 100;

// A candidate that has passed the floor.
struct Finalist {
  size_t trial;
  Layer layer;
  std::vector<double> seconds{};
};

class Searcher {
 public:
  Searcher(Context context, const Problem& problem)
      : context_(context),
        problem_(problem),
        unquantized_(context, kUnquantized, problem.weight, problem.bias, problem.group_size) {
    for (const Tensor& sample : problem.samples) {
      expected_.push_back(unquantized_.Apply(context, sample, std::nullopt));
      outputs_.emplace_back(context.NewTensor(lazyplug::kFloat32, expected_.back().shape()));
    }
  }

  TunedLayer Run() {
    for (const Candidate* candidate : problem_.candidates) Try(*candidate);
    if (finalists_.empty()) Try(kUnquantized);
    for (int round = 0; round < kRounds; ++round) {
      for (Finalist& finalist : finalists_) TimeRound(finalist);
    }
    const Finalist* best = &finalists_.front();
    for (Finalist& finalist : finalists_) {
      const auto median = finalist.seconds.begin() + static_cast<ptrdiff_t>(finalist.seconds.size() / 2);
      std::nth_element(finalist.seconds.begin(), median, finalist.seconds.end());
      trials_[finalist.trial].seconds = *median;
      trials_[finalist.trial].verdict = "slower";
      if (*median <= trials_[best->trial].seconds) best = &finalist;
    }
    trials_[best->trial].verdict = "chosen";
    return {best->layer, std::move(trials_)};
  }

 private:
  void Try(const Candidate& candidate) {
    Trial& trial = trials_.emplace_back(Trial{&candidate});
    if (&candidate == &kUnquantized) {
      trial.sqnr = std::numeric_limits<double>::infinity();
      finalists_.push_back({trials_.size() - 1, unquantized_});
    } else if (!context_.Available(candidate.plugin)) {
      trial.verdict = std::string("skipped: the ") + candidate.plugin + " plugin is absent";
    } else {
      try {
        Layer layer(context_, candidate, problem_.weight, problem_.bias, problem_.group_size);
        trial.sqnr = Accuracy(layer);
        trial.verdict = std::isnan(trial.sqnr)
                            ? "failed: the output on the samples is empty, all zero or not finite"
                            : "under the floor";
        // Written so that a NaN does not pass.
        if (trial.sqnr >= problem_.min_sqnr) finalists_.push_back({trials_.size() - 1, std::move(layer)});
      } catch (const lazyplug::Exception& failure) {
        trial.verdict = std::string("failed: ") + failure.what();
      }
    }
  }

  void ApplyToSamples(const Layer& layer) const {
    for (size_t i = 0; i < outputs_.size(); ++i) layer.Apply(context_, problem_.samples[i], outputs_[i]);
  }

  double Accuracy(const Layer& layer) const {
    ApplyToSamples(layer);
    Energies total;
    for (size_t i = 0; i < outputs_.size(); ++i)
      total += MeasureEnergies(context_, expected_[i], *outputs_[i]);
    return total.Decibels();
  }

  void TimeRound(Finalist& finalist) const {
    using Clock = std::chrono::steady_clock;
    double spent = 0;
    for (int run = 0; run == 0 || (run < kMostRunsPerRound && spent < problem_.budget / kRounds); ++run) {
      const Clock::time_point start = Clock::now();
      ApplyToSamples(finalist.layer);
      spent += finalist.seconds.emplace_back(std::chrono::duration<double>(Clock::now() - start).count());
    }
  }

  Context context_;
  const Problem& problem_;
  Layer unquantized_;
  std::vector<Tensor> expected_;
  std::vector<Out> outputs_;
  std::vector<Trial> trials_;
  std::vector<Finalist> finalists_;
};

}  // namespace

TunedLayer Search(Context context, const Problem& problem) { return Searcher(context, problem).Run(); }

}  // namespace bundled::autoquant
