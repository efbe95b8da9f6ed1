#include "plugcheck/plugins/load_trial.hpp"

#include <algorithm>
#include <iterator>
#include <sstream>

#include "base/text.hpp"
#include "platform/path.hpp"
#include "plugcheck/platform/memory_use.hpp"
#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck {
namespace {

// The child's messages are "ready" once what the plugin requires is loaded, and then either "loaded
// MAPPING_US INIT_US BYTES LIBRARY" and "stopped", or "error CODE CHAIN..." and one each for the plugin,
// file, cause and remedy.
constexpr std::size_t kMessagesOfError = 6;

// A child's job is a list of words. After these come the directories.
enum JobWord { kPlugin, kRequired, kHostName, kHostVersion, kFirstDirectory };

// Opening touches no library, so it is done once, and a forked child inherits it.
const lazyplug::Registry& RegistryFor(const std::vector<std::string>& job) {
  static const auto* const registry = [&] {
    lazyplug::Options options{.default_paths = false};
    for (std::size_t i = kFirstDirectory; i < job.size(); ++i)
      options.paths.push_back(lazyplug::platform::PathFromText(job[i]));
    if (!job[kHostName].empty()) options.host = lazyplug::Host{job[kHostName], job[kHostVersion]};
    auto opened = lazyplug::Registry::Open(std::move(options));
    if (!opened) throw Failure(opened.error().message);
    return new lazyplug::Registry(*std::move(opened));
  }();
  return *registry;
}

std::vector<std::string> WordsOf(std::istream& text) {
  return {std::istream_iterator<std::string>(text), std::istream_iterator<std::string>()};
}

}  // namespace

const char* LoadTrial::Stage() const {
  constexpr const char* kStages[] = {"while what it requires was loading", "while loading",
                                     "while shutting down", "in a static destructor, at exit"};
  return kStages[std::min<std::size_t>(child.messages.size(), 3)];
}

LoadTrials::LoadTrials(const PluginSet& set, const Config& config, std::chrono::duration<double> limit)
    : job_(kFirstDirectory), limit_(limit) {
  if (config.host) {
    job_[kHostName] = config.host->name;
    job_[kHostVersion] = config.host->version;
  }
  std::ranges::copy(set.catalog().directories(), std::back_inserter(job_));
  RegistryFor(job_);
}

const lazyplug::Registry& LoadTrials::registry() const { return RegistryFor(job_); }

LoadTrial LoadTrials::Run(const std::string& name, const std::vector<std::string>& required) {
  job_[kPlugin] = name;
  job_[kRequired] = Join(required, " ");
  LoadTrial trial = {.child = platform::RunInChild(InChild, job_, limit_)};
  const std::vector<std::string>& messages = trial.child.messages;
  std::istringstream result(messages.size() > 1 ? messages[1] : "");
  std::string word;
  result >> word;
  if (messages.size() == kMessagesOfError) {
    int code = 0;
    result >> code;
    trial.error = {.code = static_cast<lazyplug::ErrorCode>(code),
                   .plugin = messages[2],
                   .file = messages[3],
                   .cause = messages[4],
                   .remedy = messages[5],
                   .chain = WordsOf(result)};
  } else if (messages.size() == 3 && !trial.child.timed_out && trial.child.ending.crash.empty()) {
    LoadCost& cost = trial.cost.emplace();
    result >> cost.mapping_us >> cost.init_us >> cost.memory_bytes >> std::ws;
    cost.library.assign(std::istreambuf_iterator(result), {});
  }
  return trial;
}

void LoadTrials::InChild(const std::vector<std::string>& job, const platform::SendMessage& send) {
  using lazyplug::base::Cat;
  const lazyplug::Registry& registry = RegistryFor(job);
  const std::string& name = job[kPlugin];
  std::istringstream required(job[kRequired]);
  lazyplug::Result<void> result = registry.Preload(WordsOf(required));
  const platform::MemoryUse before;
  send("ready");
  if (result) result = registry.Preload({name});
  if (!result) {
    const lazyplug::Error& error = result.error();
    send(Cat("error ", static_cast<int>(error.code), " ", Join(error.chain, " ")));
    for (const std::string& field : {error.plugin, error.file, error.cause, error.remedy}) send(field);
    return;
  }
  const std::int64_t bytes = platform::MemoryUse().GrowthSince(before);
  const lazyplug::LoadRecord record = *registry.Status(name)->load;
  send(Cat("loaded ", record.mapping.count() / 1000, " ", record.init.count() / 1000, " ", bytes, " ",
           record.library));
  registry.Close();
  send("stopped");
}

}  // namespace plugcheck
