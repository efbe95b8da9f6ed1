// The functions of manifests/autoquant.toml.

#include <algorithm>
#include <charconv>
#include <cmath>
#include <lazyplug/plugin.hpp>

#include "autoquant/search.hpp"
#include "common/linear_layer.hpp"

namespace bundled::autoquant {
namespace {

using Names = std::vector<std::string>;

std::vector<const Candidate*> ChosenCandidates(const std::optional<Names>& names) {
  std::vector<const Candidate*> chosen;
  if (!names) {
    for (const Candidate& candidate : kCandidates) chosen.push_back(&candidate);
    return chosen;
  }
  if (names->empty()) Refuse({"candidates is empty; leave it out to try them all"});
  for (const std::string& name : *names) {
    const Candidate* candidate = &FindCandidate(name);
    if (std::ranges::find(chosen, candidate) == chosen.end()) chosen.push_back(candidate);
  }
  return chosen;
}

std::string Figure(double value, int decimals) {
  if (std::isnan(value)) return "-";
  char digits[64];
  return {digits, std::to_chars(digits, std::end(digits), value, std::chars_format::fixed, decimals).ptr};
}

std::string FormatTrials(const std::vector<Trial>& trials) {
  std::string table;
  const auto add_row = [&](std::string name, const std::string& sqnr, const std::string& time,
                           const std::string& verdict) {
    name.resize(18, ' ');
    table += name;
    for (const std::string* cell : {&sqnr, &time})
      table.append(cell->size() < 10 ? 11 - cell->size() : 1, ' ').append(*cell);
    table.append("  ").append(verdict);
  };
  add_row("candidate", "SQNR (dB)", "time (ms)", "verdict");
  for (const Trial& trial : trials) {
    table += '\n';
    add_row(trial.candidate->name, Figure(trial.sqnr, 1), Figure(trial.seconds * 1e3, 4), trial.verdict);
  }
  return table;
}

std::tuple<Handle, std::string> Tune(Context context, const Tensor& weight,
                                     const std::variant<Tensor, std::vector<Tensor>>& samples,
                                     const OptionalTensor& bias, double min_sqnr,
                                     const std::optional<Names>& candidates, int64_t group_size,
                                     double budget) {
  RequireFloats(weight, "weight");
  const auto* only = std::get_if<Tensor>(&samples);
  const Problem problem{.weight = weight,
                        .bias = CopyBias(context, weight, bias),
                        .samples = only != nullptr ? std::vector{*only} : std::get<1>(samples),
                        .candidates = ChosenCandidates(candidates),
                        .min_sqnr = min_sqnr,
                        .group_size = group_size,
                        .budget = budget};
  if (problem.samples.empty()) Refuse({"samples is empty, so there is nothing to measure"});
  for (const Tensor& sample : problem.samples) CheckActivations(sample, "a sample", weight.shape()[1]);
  if (std::isnan(min_sqnr)) Refuse({"min_sqnr must be a number; minus infinity sets no floor"});
  if (!(budget >= 0)) Refuse({"budget must be at least 0 seconds, not ", budget});

  const Handle tuned = context.NewHandle<TunedLayer>(Search(context, problem));
  return {tuned, FormatTrials(tuned.As<TunedLayer>().trials)};
}

Tensor Forward(Context context, const Handle& layer, const Tensor& x, const Out& out) {
  return layer.As<TunedLayer>().layer.Apply(context, x, out);
}

std::vector<Tensor> Save(Context context, const Handle& layer) {
  return layer.As<TunedLayer>().layer.Save(context);
}

std::tuple<Names, std::vector<double>, std::vector<double>, Names> Trials(const Handle& layer) {
  decltype(Trials(layer)) columns;
  auto& [names, sqnrs, seconds, verdicts] = columns;
  for (const Trial& trial : layer.As<TunedLayer>().trials) {
    names.emplace_back(trial.candidate->name);
    sqnrs.push_back(trial.sqnr);
    seconds.push_back(trial.seconds);
    verdicts.push_back(trial.verdict);
  }
  return columns;
}

}  // namespace
}  // namespace bundled::autoquant

LAZYPLUG_PLUGIN(autoquant, "1.1.0", plugin) {
  using namespace bundled::autoquant;
  plugin.State<Imports>();
  plugin.Export<Tune>("tune");
  plugin.Export<Forward>("forward");
  plugin.Export<Trials>("trials");
  plugin.Export<Save>("save");
}
