#include "runtime/core.hpp"

#include <algorithm>
#include <cstdio>

#include "base/text.hpp"
#include "catalog/verdicts.hpp"
#include "runtime/environment.hpp"
#include "runtime/pool.hpp"
#include "runtime/services.hpp"
#include "runtime/stopping.hpp"

namespace lazyplug::runtime {
namespace {

std::optional<std::vector<std::string>> OnlyWithHost(const Options& options) {
  std::optional<std::vector<std::string>> only = options.only;
  if (only && options.host) only->push_back(options.host->name);
  return only;
}

}  // namespace

Slot::Slot(Core& owner, const catalog::Entry& plugin)
    : lazyplug_context{sizeof(lazyplug_context), &kHostServices, nullptr, nullptr},
      core(owner),
      entry(plugin),
      phase(plugin.is_host ? PluginState::kLoaded : PluginState::kUnloaded) {}

Core::Core(Options given, const std::vector<std::string>& directories, std::vector<catalog::Entry> preset)
    : options(std::move(given)),
      catalog(directories, std::move(preset),
              options.trust_index ? catalog::IndexUse::kTrust : catalog::IndexUse::kCheck),
      resolver(catalog, options.disabled, OnlyWithHost(options)),
      measure(std::max(options.measure, MeasureOfEnvironment())),
      verdicts(std::make_unique<catalog::Verdicts>(resolver)) {}

Core::~Core() {
  Pool* pool = pool_.load();
  if (pool != nullptr && pool->alive()) delete pool;
}

Slot& Core::SlotOf(const catalog::Entry& entry) {
  return slots.try_emplace(&entry, *this, entry).first->second;
}

std::vector<CallRecord> Core::CallRecords() const {
  std::vector<CallRecord> records;
  for (const auto& [entry, slot] : slots) {
    for (const auto& [name, target] : slot.targets) {
      if (target.calls == 0) continue;
      records.push_back({target.name, target.calls, std::chrono::nanoseconds(target.self_ns),
                         std::chrono::nanoseconds(target.total_ns)});
    }
  }
  std::ranges::sort(records, {}, &CallRecord::function);
  return records;
}

void Core::ClearDirectCalls() {
  for (const lazyplug_import* import : direct_calls) import->direct.store(nullptr);
  direct_calls.clear();
}

void Core::Log(LogLevel level, std::string_view plugin, std::string_view message) const {
  if (options.log) {
    try {
      options.log(level, plugin, message);
    } catch (...) {  // NOLINT(bugprone-empty-catch)
      // It must not unwind into a plugin, and there is no one to tell.
    }
  } else if (level >= LogLevel::kWarning && !plugin.empty()) {
    const char* label = level == LogLevel::kWarning ? ": warning: " : ": error: ";
    std::fputs(base::Cat(plugin, label, message, "\n").c_str(), stderr);
  }
}

unsigned Core::thread_count() {
  if (thread_count_ == 0)
    thread_count_ =
        std::min(options.threads > 0 ? options.threads : DefaultThreadCount(), Pool::kMostThreads);
  return thread_count_;
}

Pool& Core::pool() {
  Pool* pool = pool_.load(std::memory_order_acquire);
  if (pool != nullptr && pool->alive()) return *pool;
  // A pool from before a fork is abandoned: its threads are gone, and its mutex may be held.
  auto fresh = std::make_unique<Pool>(*this, thread_count() - 1);
  return pool_.compare_exchange_strong(pool, fresh.get()) ? *fresh.release() : *pool;
}

Lease::Lease(std::unique_ptr<Core> core) : core_(std::move(core)) { Process::Get().Add(*core_); }

Lease::~Lease() {
  if (!Close(*core_, /*calls_may_run=*/false)) {
    // The process is exiting, or a plugin's frame is on this very stack. The Process keeps the pointer.
    [[maybe_unused]] const Core* abandoned = core_.release();
    return;
  }
  const Lock lock = Process::Acquire();
  Process::Get().Remove(*core_);
}

}  // namespace lazyplug::runtime
