#include "backends/interpreted.hpp"

#include <algorithm>

#include "manifest/records.hpp"
#include "manifest/signature.hpp"

namespace lazyplug::backends {
namespace {

class InterpretedBackend final : public Backend {
 public:
  InterpretedBackend(Interpreter& interpreter, Interpreter::Module module)
      : interpreter_(interpreter), module_(std::move(module)) {}

  std::optional<base::Fault> Load(Origin& origin) override {
    manifest::Records records(module_.manifest);
    for (const Manifest::Function& function : module_.manifest.functions) {
      if (auto signature =
              manifest::ParseSignature(function.signature, manifest::Names::kRequired, nullptr, &records))
        module_.functions.push_back({function.name, std::make_shared<Signature>(*std::move(signature))});
    }
    std::ranges::sort(module_.functions, {}, &Interpreter::Function::name);
    Result<std::shared_ptr<void>> imported = interpreter_.Import(module_);
    origin = OriginNow(module_.file);
    if (!imported) return base::Fault{imported.error().code, imported.error().cause, imported.error().remedy};
    code_ = *std::move(imported);
    return std::nullopt;
  }

  std::optional<base::Fault> Start(lazyplug_context&) override { return std::nullopt; }
  Callee Function(std::string_view name) const override {
    void* user = std::ranges::lower_bound(module_.functions, name, {}, &Interpreter::Function::name)->user;
    return {.dispatch = interpreter_.dispatch(), .user = user, .takes_packed = true, .interpreted = true};
  }
  lazyplug_provider Table(std::string_view, const lazyplug_context&) const override { return {}; }
  void Stop(const lazyplug_context&) override { code_.reset(); }

 private:
  Interpreter& interpreter_;
  Interpreter::Module module_;
  std::shared_ptr<void> code_;
};

}  // namespace

std::unique_ptr<Backend> Interpreted(Interpreter& interpreter, Interpreter::Module module) {
  return std::make_unique<InterpretedBackend>(interpreter, std::move(module));
}

}  // namespace lazyplug::backends
