#include "runtime/lifecycle/plugin.hpp"

#include <algorithm>

#include "backends/failure.hpp"
#include "backends/in_process.hpp"
#include "base/text.hpp"
#include "runtime/lifecycle/init_scope.hpp"

namespace lazyplug::runtime {
namespace {

// The one place that knows which backends there are.
std::unique_ptr<backends::Backend> ChooseBackend(const catalog::Entry& entry, const Options& options) {
  return entry.is_host ? backends::OfHost(*options.host) : backends::InProcess(entry.manifest, entry.builtin);
}

}  // namespace

Plugin::Plugin(const catalog::Entry& entry, const Surroundings& around, const Plugin* whole)
    : lazyplug_context{sizeof(lazyplug_context), &around.host, nullptr, nullptr},
      entry_(entry),
      around_(around),
      whole_(whole != nullptr ? *whole : *this),
      handles_(std::make_shared<Handles>(*this, around.gate)) {
  if (!entry.is_host) return;
  backend_ = ChooseBackend(entry, around.snapshot.options);
  phase_ = PluginState::kLoaded;
}

std::optional<base::Fault> Plugin::Start(Activity& load, LoadRecord& record,
                                         backends::Origin& origin) noexcept {
  const Clock::time_point start = Clock::now();
  Clock::time_point mapped = Clock::time_point::max();
  std::optional<base::Fault> fault;
  try {
    const InitScope scope(*this);
    if (entry_.builtin == nullptr) {
      directory_text_ = entry_.manifest.file.substr(0, entry_.manifest.file.rfind('/'));
      directory = directory_text_.c_str();
    }
    backend_ = ChooseBackend(entry_, around_.snapshot.options);
    fault = catalog::CheckFresh(entry_);
    if (!fault) fault = backend_->Load(origin);
    record.library = origin.file;
    if (fault && fault->code == ErrorCode::kLibraryMissing && entry_.whole != nullptr) {
      fault->remedy = base::Cat(
          "install a build of the plugin that has its ", entry_.device,
          " library, or build it with that device's compiler at hand; or move the tensors to the CPU");
    }
    load.mapping = false;
    mapped = Clock::now();
    if (!fault) fault = backend_->Start(*this);
  } catch (...) {
    fault = backends::InitFault(backends::DescribeCurrentException());
  }
  const Clock::time_point end = Clock::now();
  mapped = std::min(mapped, end);
  record.start = start - around_.snapshot.opened;
  record.mapping = mapped - start;
  record.init = end - mapped;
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
  if (generation_ != ForkGeneration()) return;
  try {
    backend_->Stop(*this);
  } catch (...) {
    around_.snapshot.Log(LogLevel::kError, name(),
                         "its shutdown failed: " + backends::DescribeCurrentException());
  }
}

}  // namespace lazyplug::runtime
