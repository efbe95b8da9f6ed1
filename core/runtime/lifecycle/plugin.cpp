#include "runtime/lifecycle/plugin.hpp"

#include <algorithm>

#include "backends/failure.hpp"
#include "base/text.hpp"
#include "runtime/lifecycle/init_scope.hpp"

namespace lazyplug::runtime {
namespace {

bool IsIsolated(const catalog::Entry& entry, const std::vector<std::string>& names) {
  const bool can_be = entry.builtin == nullptr && entry.manifest.python.empty();
  return !entry.is_host && std::ranges::any_of(names, [&](const std::string& name) {
    return name == entry.name() || (name == "*" && can_be);
  });
}

}  // namespace

Plugin::Plugin(const catalog::Entry& entry, const Surroundings& around, const Plugin* whole)
    : lazyplug_context{sizeof(lazyplug_context), &around.host, nullptr, nullptr},
      entry_(entry),
      around_(around),
      whole_(whole != nullptr ? *whole : *this),
      isolated_(IsIsolated(entry, around.snapshot.options.isolated)),
      handles_(std::make_shared<Handles>(*this, around.gate)) {
  if (!entry.is_host) return;
  backend_ = around.choose_backend(*this, false);
  phase_ = PluginState::kLoaded;
}

Plugin::Arrival Plugin::Bring(bool afresh) const noexcept {
  Arrival arrival;
  try {
    std::optional<InitScope> scope;
    if (entry_.manifest.python.empty())
      scope.emplace(*this);  // an import holds no claim, so it may reach anything
    arrival.backend = around_.choose_backend(*this, afresh);
    arrival.fault = catalog::CheckFresh(entry_);
    if (!arrival.fault) arrival.fault = arrival.backend->Load(arrival.origin);
    if (arrival.fault && arrival.fault->code == ErrorCode::kLibraryMissing && entry_.whole != nullptr) {
      arrival.fault->remedy = base::Cat(
          "install a build of the plugin that has its ", entry_.device,
          " library, or build it with that device's compiler at hand; or move the tensors to the CPU");
    }
  } catch (...) {
    arrival.fault = backends::InitFault(backends::DescribeCurrentException());
  }
  return arrival;
}

std::optional<base::Fault> Plugin::Start(Arrival& arrival, LoadRecord& record) noexcept {
  const Clock::time_point mapped = Clock::now();
  std::optional<base::Fault> fault = std::move(arrival.fault);
  try {
    const InitScope scope(*this);
    record.library = arrival.origin.file;
    if (entry_.builtin == nullptr) {
      directory_text_ = entry_.manifest.file.substr(0, entry_.manifest.file.rfind('/'));
      directory = directory_text_.c_str();
    }
    backend_ = std::move(arrival.backend);
    if (!fault) fault = backend_->Start(*this);
  } catch (...) {
    fault = backends::InitFault(backends::DescribeCurrentException());
  }
  record.start = arrival.start - around_.snapshot.opened;
  record.mapping = mapped - arrival.start;
  record.init = Clock::now() - mapped;
  generation_ = ForkGeneration();
  return fault;
}

void Plugin::Borrow(const Plugin& provider) const {
  const platform::Lock lock(mutex_);
  if (borrowed_.insert(&provider).second) provider.handles().Pin();
}

void Plugin::ReturnBorrowed() const {
  std::set<const Plugin*> providers;
  {
    const platform::Lock lock(mutex_);
    providers.swap(borrowed_);
  }
  for (const Plugin* provider : providers) provider->handles().Unpin(/*by_host=*/false);
}

void Plugin::Stop() {
  // After a fork it would wait for threads that are gone, or flush what the parent will flush too.
  if (generation_ != ForkGeneration() && !isolated_) return;
  try {
    backend_->Stop(*this);
  } catch (...) {
    around_.snapshot.Log(LogLevel::kError, name(),
                         "its shutdown failed: " + backends::DescribeCurrentException());
  }
}

}  // namespace lazyplug::runtime
