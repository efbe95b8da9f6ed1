#include "runtime/loading.hpp"

#include <unistd.h>

#include <algorithm>
#include <unordered_map>

#include "base/text.hpp"
#include "catalog/verdicts.hpp"
#include "loader/cpu.hpp"
#include "loader/library.hpp"
#include "runtime/descriptor.hpp"
#include "runtime/init_scope.hpp"

namespace lazyplug::runtime {
namespace {

// Keeps the records of a deep chain linear in size.
constexpr size_t kLongestRecordedChain = 32;

// A plugin on the way from the one that was asked for to the one being loaded.
struct Step {
  Slot* slot;
  const std::vector<const catalog::Entry*>* required;
  size_t next_required = 0;
  std::chrono::nanoseconds spent_below{};
};

std::vector<std::string> ChainOfRequest(const Request& request) {
  if (request.caller == nullptr) return {};
  std::vector<std::string> chain = request.caller->chain;
  chain.push_back(request.caller->name());
  return chain;
}

std::string LoadHeadline(const catalog::Entry& entry) {
  return base::Cat("cannot load plugin '", entry.name(), "'");
}

Error FailureOf(const Slot& slot, std::string_view reason, std::span<const std::string> chain) {
  const std::string library = slot.last_load ? slot.core.loads[*slot.last_load].library : "";
  return Describe(LoadHeadline(slot.entry), *slot.failure,
                  {.entry = slot.entry, .library = library, .reason = reason, .chain = chain});
}

// Sets the slot's descriptor, and the record's library.
std::optional<base::Fault> Map(Slot& slot, LoadRecord& record) {
  const catalog::Entry& entry = slot.entry;
  loader::EntryPoint entry_point = entry.builtin;
  if (entry_point == nullptr) {
    if (std::optional<base::Fault> stale = catalog::CheckFresh(entry)) return stale;
    slot.directory_text = entry.manifest.file.substr(0, entry.manifest.file.rfind('/'));
    slot.directory = slot.directory_text.c_str();
    const Manifest::Variant* variant = loader::ChooseVariant(entry.manifest);
    const std::string& library = variant != nullptr ? variant->library : entry.manifest.library;
    record.library = catalog::NominalLibraryPath(entry, library);
    std::variant<loader::EntryPoint, base::Fault> loaded = loader::LoadLibrary(record.library);
    if (auto* fault = std::get_if<base::Fault>(&loaded); fault && fault->code == ErrorCode::kLibraryMissing) {
      record.library = catalog::LibraryPath(entry, library);  // only now, to spare a system call
      loaded = loader::LoadLibrary(record.library);
    }
    if (auto* fault = std::get_if<base::Fault>(&loaded)) return std::move(*fault);
    entry_point = std::get<loader::EntryPoint>(loaded);
  }
  slot.descriptor = entry_point();
  return CompareDescriptor(slot.descriptor, entry.manifest);
}

base::Fault InitFault(std::string_view why) {
  // A nested error has lines of its own, which must not read as ours.
  std::string cause = "its init failed: ";
  for (const char c : why) cause += c == '\n' ? std::string("\n  ") : std::string(1, c);
  return {ErrorCode::kInitFailed, std::move(cause), "remove that cause, then call Retry"};
}

std::optional<base::Fault> Init(Slot& slot) {
  if (slot.descriptor->init == nullptr) return std::nullopt;
  void* state = nullptr;
  lazyplug_value result{};
  const lazyplug_status status = slot.descriptor->init(&slot, &state, &result);
  if (status != LAZYPLUG_OK) return InitFault(TakePluginError(status, &result).message);
  lazyplug_release(&result);
  slot.state = state;
  return std::nullopt;
}

// Runs without the lock.
std::optional<base::Fault> MapAndInit(Slot& slot, Activity& activity, LoadRecord& record) noexcept {
  const Clock::time_point start = Clock::now();
  Clock::time_point mapped = Clock::time_point::max();
  std::optional<base::Fault> fault;
  try {
    const InitScope scope(slot);
    fault = Map(slot, record);
    activity.mapping = false;
    mapped = Clock::now();
    if (!fault) fault = Init(slot);
  } catch (...) {
    fault = InitFault(DescribeCurrentException());
  }
  const Clock::time_point end = Clock::now();
  mapped = std::min(mapped, end);
  record.start = start - slot.core.opened;
  record.mapping = mapped - start;
  record.init = end - mapped;
  return fault;
}

// Loads the last plugin of `path`, all of whose requirements are loaded.
void Attempt(Lock& lock, std::span<Step> path, const Request& request) {
  Slot& slot = *path.back().slot;
  Core& core = slot.core;
  std::vector<std::string> chain = ChainOfRequest(request);
  for (const Step& step : path.last(std::min(path.size(), kLongestRecordedChain + 1)))
    chain.push_back(step.slot->name());
  chain.pop_back();
  if (chain.size() > kLongestRecordedChain) chain.erase(chain.begin(), chain.end() - kLongestRecordedChain);
  slot.chain = chain;
  LoadRecord record{.plugin = slot.name(),
                    .reason = request.reason,
                    .chain = std::move(chain),
                    .required = path.size() > 1,
                    .thread = static_cast<uint64_t>(gettid())};
  {
    Activity activity(core, &slot);
    activity.mapping = true;
    slot.phase = PluginState::kLoading;
    std::optional<base::Fault> fault;
    {
      const Unlocked unlocked(lock);
      fault = MapAndInit(slot, activity, record);
    }
    record.ok = !fault;
    record.cumulative = path.back().spent_below + record.mapping + record.init;
    if (path.size() > 1) path[path.size() - 2].spent_below += record.cumulative;
    slot.failure = std::move(fault);
    slot.generation = Process::Get().generation();
    slot.phase = record.ok ? PluginState::kLoaded : PluginState::kFailed;
    if (record.ok) core.load_order.push_back(&slot);
    slot.last_load = core.loads.size();
    core.loads.push_back(record);
    Process::Get().RenewExitHandler();
  }
  if (core.options.log && record.ok) {
    const Unlocked unlocked(lock);
    for (const manifest::Diagnostic& warning : slot.entry.diagnostics) {
      core.Log(LogLevel::kWarning, "",
               base::Cat(catalog::Place(slot.entry, warning.position), ": ", warning.message));
    }
    core.Log(LogLevel::kDebug, "", base::Cat("loaded '", slot.name(), "' for: ", request.reason));
  }
}

// Visits the plugins that `root` needs and that are not loaded, nearest first, until `visit` returns true.
// Returns the chain to that one, or nothing.
template <class Visit>
std::vector<std::string> SearchUnloaded(Slot& root, const Visit& visit) {
  std::unordered_map<Slot*, Slot*> parents = {{&root, nullptr}};
  std::vector<Slot*> met = {&root};
  for (size_t next = 0; next < met.size(); ++next) {
    Slot* slot = met[next];
    if (slot->phase == PluginState::kLoaded) continue;
    if (visit(*slot)) {
      std::vector<std::string> chain;
      for (; slot != nullptr; slot = parents[slot]) chain.push_back(slot->name());
      std::ranges::reverse(chain);
      return chain;
    }
    for (const catalog::Entry* required : root.core.verdicts->Of(slot->entry).required) {
      Slot* target = &root.core.SlotOf(*required);
      if (parents.emplace(target, slot).second) met.push_back(target);
    }
  }
  return {};
}

}  // namespace

std::optional<Error> CheckUsable(Core& core, const catalog::Entry& entry, const Request& request) {
  const catalog::Obstacle* obstacle = core.verdicts->Of(entry).obstacle;
  if (obstacle == nullptr) return std::nullopt;
  std::vector<std::string> chain = ChainOfRequest(request);
  const catalog::Entry* last = nullptr;
  for (const catalog::Entry* next = &entry; next != nullptr; next = core.verdicts->Of(*last).blocked_by) {
    last = next;
    chain.push_back(last->name());
  }
  return Describe(LoadHeadline(*last), obstacle->fault,
                  {.entry = *last,
                   .position = obstacle->culprit == last ? obstacle->position : Position(),
                   .reason = request.reason,
                   .chain = chain});
}

std::optional<Error> EnsureLoaded(Slot& root, const Request& request) {
  if (std::optional<Error> error = InitScope::Check(root, request.reason)) return error;
  Core& core = root.core;
  Lock lock = Process::Acquire();
  if (std::optional<Error> error = CheckUsable(core, root.entry, request)) return error;

  // Depth first, without recursion. A thread claims a plugin only once all that it requires is loaded, so
  // whoever waits here holds no claim.
  std::vector<Step> path = {{&root, &core.verdicts->Of(root.entry).required}};
  while (!path.empty()) {
    Step& step = path.back();
    const PluginState phase = step.slot->phase;
    if (phase == PluginState::kLoaded) {
      path.pop_back();
    } else if (core.closed) {
      return ClosedError(request.reason);
    } else if (phase == PluginState::kFailed) {
      std::vector<std::string> chain = ChainOfRequest(request);
      for (const Step& waiting : path) chain.push_back(waiting.slot->name());
      return FailureOf(*step.slot, request.reason, chain);
    } else if (step.next_required < step.required->size()) {
      const catalog::Entry& required = *(*step.required)[step.next_required++];
      path.push_back({&core.SlotOf(required), &core.verdicts->Of(required).required});
    } else if (phase == PluginState::kLoading || Process::Get().ForkPending()) {
      Process::Get().Wait(lock);
    } else {
      Attempt(lock, path, request);
    }
  }
  return std::nullopt;
}

PluginStatus StatusOf(Slot& slot) {
  PluginStatus status{.state = slot.phase, .error = CheckUsable(slot.core, slot.entry, {})};
  if (slot.last_load) status.load = slot.core.loads[*slot.last_load];
  if (status.error) {
    status.state = slot.core.resolver.Enabled(slot.name()) ? PluginState::kUnusable : PluginState::kDisabled;
    return status;
  }
  const Slot* failed = nullptr;
  const std::vector<std::string> chain = SearchUnloaded(slot, [&](const Slot& met) {
    return (failed = met.phase == PluginState::kFailed ? &met : nullptr) != nullptr;
  });
  if (failed != nullptr) {
    status.state = PluginState::kFailed;
    status.error = FailureOf(*failed, "", chain);
  }
  return status;
}

void ForgetFailures(Slot& slot) {
  SearchUnloaded(slot, [](Slot& met) {
    if (met.phase == PluginState::kFailed) met.phase = PluginState::kUnloaded;
    return false;
  });
}

}  // namespace lazyplug::runtime
