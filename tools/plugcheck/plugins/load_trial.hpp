// Loads and stops one plugin in a child process.
#pragma once

#include <chrono>
#include <cstdint>
#include <lazyplug/registry.hpp>
#include <optional>
#include <string>
#include <vector>

#include "plugcheck/platform/child.hpp"
#include "plugcheck/plugins/plugin_set.hpp"

namespace plugcheck {

struct LoadCost {
  std::string library;
  std::int64_t mapping_us = 0;
  std::int64_t init_us = 0;
  std::int64_t memory_bytes = 0;
};

// With neither a cost nor an error, the child crashed or hung.
struct LoadTrial {
  std::optional<LoadCost> cost;
  std::optional<lazyplug::Error> error;
  platform::ChildOutcome child;

  // How far it had come: "while loading".
  const char* Stage() const;
};

// There is one in a process. It throws Failure if no registry can be opened.
class LoadTrials {
 public:
  LoadTrials(const PluginSet& set, const Config& config, std::chrono::duration<double> limit);

  // Like the one that each child has. Nothing is loaded in it.
  const lazyplug::Registry& registry() const;

  LoadTrial Run(const std::string& name, const std::vector<std::string>& required);

  // What each child runs.
  static void InChild(const std::vector<std::string>& job, const platform::SendMessage& send);

 private:
  std::vector<std::string> job_;
  std::chrono::duration<double> limit_;
};

}  // namespace plugcheck
