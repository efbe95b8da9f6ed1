#include "backends/in_process.hpp"

#include <algorithm>

#include "backends/descriptor.hpp"
#include "backends/failure.hpp"
#include "backends/library_choice.hpp"
#include "platform/cpu.hpp"

namespace lazyplug::backends {
namespace {

class InProcessBackend final : public Backend {
 public:
  InProcessBackend(const Manifest& manifest, platform::EntryPoint builtin)
      : manifest_(manifest), entry_point_(builtin) {}

  std::optional<base::Fault> Load(Origin& origin) override {
    const platform::KeptFloatingPoint kept;
    if (entry_point_ == nullptr) {
      origin.file = ChosenLibraryPath(manifest_);
      std::variant<platform::EntryPoint, base::Fault> opened =
          platform::OpenLibrary(origin.file, &origin.stamp);
      if (auto* fault = std::get_if<base::Fault>(&opened)) return std::move(*fault);
      entry_point_ = std::get<platform::EntryPoint>(opened);
    }
    return descriptor_.Read(entry_point_(), manifest_);
  }

  std::optional<base::Fault> Start(lazyplug_context& context) override {
    if (descriptor_.plugin().init == nullptr) return std::nullopt;
    const platform::KeptFloatingPoint kept;  // init may open libraries of its own
    void* state = nullptr;
    lazyplug_value result{};
    const lazyplug_status status = descriptor_.plugin().init(&context, &state, &result);
    if (status != LAZYPLUG_OK) return InitFault(TakeFailure(status, &result).message);
    lazyplug_release(&result);
    context.state = state;
    return std::nullopt;
  }

  Callee Function(std::string_view name) const override { return descriptor_.Function(name); }

  lazyplug_provider Table(std::string_view id, const lazyplug_context& context) const override {
    return {descriptor_.Table(id), context.state, manifest_.name.c_str()};
  }

  void Stop(const lazyplug_context& context) override {
    if (descriptor_.plugin().shutdown != nullptr) descriptor_.plugin().shutdown(&context);
  }

 private:
  const Manifest& manifest_;
  platform::EntryPoint entry_point_;
  Descriptor descriptor_;
};

class HostBackend final : public Backend {
 public:
  explicit HostBackend(const Host& host) : host_(host) {}

  std::optional<base::Fault> Load(Origin&) override { return std::nullopt; }
  std::optional<base::Fault> Start(lazyplug_context&) override { return std::nullopt; }
  Callee Function(std::string_view) const override { return {}; }
  lazyplug_provider Table(std::string_view id, const lazyplug_context&) const override {
    const HostInterface& own = *std::ranges::find(host_.interfaces, id, &HostInterface::id);
    return {own.table, own.state, host_.name.c_str()};
  }
  void Stop(const lazyplug_context&) override {}

 private:
  const Host& host_;
};

}  // namespace

std::unique_ptr<Backend> InProcess(const Manifest& manifest, platform::EntryPoint builtin) {
  return std::make_unique<InProcessBackend>(manifest, builtin);
}

std::unique_ptr<Backend> OfHost(const Host& host) { return std::make_unique<HostBackend>(host); }

}  // namespace lazyplug::backends
